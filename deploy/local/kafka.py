"""Apache Kafka as one KRaft node, and its Java command-line tools."""

import subprocess
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from deploy.local.certificates import Certificates
from deploy.local.programs import classpath, find_java
from deploy.local.server import HOST, START_TIMEOUT, Server, free_port

POM = Path(__file__).with_name("pom.xml")

# A small heap, one collector thread and the quick compiler only: the broker shares its cores with what it serves.
LIGHT_JVM = ("-Xms128m", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")
LOGGING = (
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
)

TOOLS = {
    "acls": "org.apache.kafka.tools.AclCommand",
    "configs": "kafka.admin.ConfigCommand",
    "console-consumer": "org.apache.kafka.tools.consumer.ConsoleConsumer",
    "console-producer": "org.apache.kafka.tools.ConsoleProducer",
    "consumer-groups": "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
    "delete-records": "org.apache.kafka.tools.DeleteRecordsCommand",
    "topics": "org.apache.kafka.tools.TopicCommand",
}

ONE_SMALL_NODE = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "ADMIN",
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "group.coordinator.append.linger.ms": 0,
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "num.network.threads": 2,
    "num.io.threads": 2,
    "background.threads": 2,
    "log.cleaner.dedupe.buffer.size": 4 << 20,
    "log.index.size.max.bytes": 1 << 20,
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 4000,  # How long a killed broker waits before it may register again.
}

SCRAM_MECHANISMS = ("SCRAM-SHA-256", "SCRAM-SHA-512")


def java(main_class: str, *arguments: str, jvm: Sequence[str] = LIGHT_JVM) -> list[str]:
    """The command line that runs a class, or a Java source file, with Kafka's libraries."""
    return [find_java(), *jvm, *LOGGING, "-cp", classpath(POM), main_class, *arguments]


def run_tool(name: str, address: str, *arguments: str, stdin: str = "") -> str:
    """Run one of TOOLS, as `kafka-NAME.sh --bootstrap-server ADDRESS` would, and return what it printed."""
    return _run(java(TOOLS[name], "--bootstrap-server", address, *arguments), stdin)


def _run(command: list[str], stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=START_TIMEOUT)
    if done.returncode:
        raise RuntimeError(f"A Kafka tool failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


class Kafka(Server):
    """`config` holds server.properties settings, and is read again at each start.

    Clients connect to `address`. It speaks TLS with `tls`. With `users`, a mapping of names to
    passwords, it asks for SASL (PLAIN or SCRAM) and denies all that no ACL allows. `admin_address`
    is always plain text and may do anything, so that topics and ACLs can be set up.
    """

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        *,
        config: Mapping[str, object] = {},
        tls: Certificates | None = None,
        users: Mapping[str, str] = {},
        jvm: Sequence[str] = LIGHT_JVM,
    ) -> None:
        super().__init__(folder, port)
        self.admin_address = f"{HOST}:{free_port()}"
        self.users = users
        self.jvm = jvm
        self.security_protocol = ("SASL_" if users else "") + ("SSL" if tls else "PLAINTEXT")
        controller = f"{HOST}:{free_port()}"
        self.config: dict[str, object] = {
            **ONE_SMALL_NODE,
            "log.dirs": self.folder / "data",
            "controller.quorum.voters": f"1@{controller}",
            "listeners": f"CLIENT://{self.address},ADMIN://{self.admin_address},CONTROLLER://{controller}",
            "listener.security.protocol.map": f"CLIENT:{self.security_protocol},ADMIN:PLAINTEXT,CONTROLLER:PLAINTEXT",
            **(_tls_config(tls) if tls else {}),
            **(_sasl_config(users) if users else {}),
            **config,
        }

    def prepare(self) -> list[str]:
        properties = self.folder / "server.properties"
        properties.write_text("".join(f"{name}={value}\n" for name, value in self.config.items()))
        if not (self.folder / "data" / "meta.properties").exists():
            logins = [
                f"--add-scram={mechanism}=[name={name},password={password}]"
                for name, password in self.users.items()
                for mechanism in SCRAM_MECHANISMS
            ]
            cluster = f"--cluster-id={uuid.uuid4().hex[:22]}"
            _run(java("kafka.tools.StorageTool", "format", cluster, f"--config={properties}", *logins))
        return java("kafka.Kafka", str(properties), jvm=self.jvm)

    def is_ready(self, log: str) -> bool:
        return "Kafka Server started" in log


def _tls_config(tls: Certificates) -> dict[str, object]:
    return {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": tls.key_and_certificate,
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": tls.ca,
    }


def _sasl_config(users: Mapping[str, str]) -> dict[str, object]:
    passwords = " ".join(f'user_{name}="{password}"' for name, password in users.items())
    plain = f"org.apache.kafka.common.security.plain.PlainLoginModule required {passwords};"
    scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
    modules = {"PLAIN": plain} | dict.fromkeys(SCRAM_MECHANISMS, scram)
    return {
        "sasl.enabled.mechanisms": ",".join(modules),
        **{f"listener.name.client.{name.lower()}.sasl.jaas.config": module for name, module in modules.items()},
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
    }
