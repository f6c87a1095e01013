"""TLS and SASL on a broker that denies by default, and Redis with TLS and a password."""

import json
import re
import shlex

import pytest

from deploy.local.kafka import Kafka, run_tool
from deploy.local.redis import Redis
from tests.chaos.audit import FAREWELL
from tests.conftest import launcher
from tests.workers import Worker, clickprint, consume, eventually, produce, write_lines

PASSWORDS = {"kafka": "kafka-s3cret", "redis": "redis-s3cret", "token": "token-s3cret"}


@pytest.fixture(scope="module")
def servers(tmp_path_factory, certificates):
    with launcher(tmp_path_factory) as launch:
        users, config = {"svc": PASSWORDS["kafka"]}, {"auto.create.topics.enable": "false"}
        kafka = launch(Kafka, tls=certificates, users=users, config=config)
        for line in clickprint("topics", kafka_user="svc", partitions=2).stdout.splitlines():
            tool, _, *arguments = shlex.split(line)
            run_tool(tool.removeprefix("kafka-").removesuffix(".sh"), kafka.admin_address, *arguments)
        for_send = "--allow-principal", "User:svc", "--operation", "Write", "--topic", "pageviews"
        run_tool("acls", kafka.admin_address, "--add", *for_send)
        yield kafka, launch(Redis, tls=certificates, password=PASSWORDS["redis"])


@pytest.fixture
def secured(servers, certificates):
    kafka, redis = servers
    login = {"kafka_user": "svc", "kafka_password": PASSWORDS["kafka"], "kafka_ca": certificates.ca}
    return {"kafka": kafka.address, "redis": redis.url, "partitions": 2, "token": PASSWORDS["token"], **login}


def test_it_runs_with_the_printed_rights_alone(servers, secured, tmp_path):
    events = [{"timestamp": "2026-03-02T09:15:00Z", "url": "a.example", "user": user} for user in ("ann", "bob")]
    with Worker(tmp_path, **secured, kafka_mechanism="SCRAM-SHA-512") as worker:
        clickprint("send", write_lines(tmp_path / "log.jsonl", events[:1]), **secured, kafka_mechanism="SCRAM-SHA-256")
        eventually(lambda: worker.metric("events_total") == 1)
        assert worker.stop() == 0
        worker.settings["kafka_mechanism"] = "PLAIN"
        worker.start().post([events[1], FAREWELL])
        eventually(lambda: worker.metric("sessions_total") == 2)
        assert worker.stop() == 0
    assert {record["user"] for record in consume(servers[0].admin_address, "clickprint.identifications")} == {
        "ann",
        "bob",
    }
    assert "s3cret" not in worker.log.read_text()


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"kafka_password": "wrong-s3cret"}, "SASL"),
        ({"kafka_ca": ""}, "TLS"),
        ({"topic_prefix": "other", "take_over": True}, "clickprint topics"),
        ({"group": "other"}, "clickprint topics"),
    ],
)
def test_a_missing_right_is_named(secured, wrong, cause):
    done = clickprint("serve", check=False, **secured | wrong, port=0)
    assert (done.returncode, cause in done.stderr.splitlines()[-1]) == (1, True), done.stderr
    assert "s3cret" not in done.stderr
    assert "Traceback" not in done.stderr


def test_a_wrong_redis_password_is_named(secured):
    done = clickprint("serve", check=False, **secured | {"redis": secured["redis"].replace("redis-s3", "wrong-s3")})
    assert (done.returncode, "password" in done.stderr, "s3cret" in done.stderr) == (1, True, False)


def test_json_logs_of_both_processes_give_an_outages_cause_and_nothing_private(servers, secured, tmp_path):
    kafka, redis = servers
    event = {"timestamp": "2026-03-02T09:15:00Z", "url": "https://private.example/a?key=s3cret", "user": "lovelace"}

    def lines():
        return [json.loads(line) for line in worker.log.read_text().split("\n")[:-1]]

    def logged(logger, text):
        return {line["pid"] for line in lines() if line["logger"].startswith(logger) and text in line["message"]}

    with Worker(tmp_path, **secured, log_json=True, log_level="debug") as worker:
        produce(kafka.admin_address, "pageviews", [event, b"not a record: https://a.example/?key=s3cret"])
        produce(kafka.admin_address, "clickprint.packed", [event])
        eventually(lambda: worker.metric("rejected_events_total"))
        redis.stop()
        eventually(lambda: logged("clickprint", "Cannot use Redis"))
        redis.start()
        eventually(lambda: logged("clickprint", "Working again"))
        kafka.stop()
        try:
            eventually(lambda: len(logged("aiokafka", "Connect call failed")) == 2)
            eventually(lambda: logged("clickprint", "Cannot use Kafka: "))
            worker.stop()
        finally:
            kafka.start()
    assert logged("clickprint", "Claimed partition") == {worker.process.pid}
    assert len(logged("clickprint", "Intake reads pageviews/0") - {worker.process.pid}) == 1
    assert not re.search("s3cret|lovelace|private", worker.log.read_text())


def test_the_last_line_is_json_too(secured):
    done = clickprint("serve", check=False, **secured | {"kafka_password": "wrong-s3cret"}, log_json=True, port=0)
    *_, last = map(json.loads, done.stderr.splitlines())
    assert (done.returncode, last["level"], "SASL" in last["message"]) == (1, "critical", True)
    assert "s3cret" not in done.stderr
