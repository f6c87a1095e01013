"""Managed Kafka: a real broker, behind a relay that takes away what some providers lack, and a local OAuth server."""

import json
import re
import time
from base64 import b64encode, urlsafe_b64decode, urlsafe_b64encode
from urllib.parse import parse_qs, urlsplit

import pytest
from confluent_kafka.admin import AdminClient, ConfigResource

from clickprint.models.errors import ClickprintError
from clickprint.streams.config.servers import COMPRESSIONS
from clickprint.streams.config.settings import Settings
from clickprint.streams.kafka.clients import connection
from deploy.local.kafka import Kafka
from deploy.local.server import HOST, free_port
from tests.conftest import launcher
from tests.json_server import json_server
from tests.relay import relay
from tests.streams.kafka.test_kafka import T0, event
from tests.workers import Worker, clickprint, consume, eventually, produce, write_lines

# In the answer to ApiVersions: Produce's key and range, two more entries, and Metadata's key and lowest version.
UP_TO_METADATA = re.compile(rb"(\0\0.{4}\0\x01.{4}\0\x02.{4}\0\x03\0\0)..", re.DOTALL)


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    """It has a listener for the relay at `relayed`, and one that asks for OAUTHBEARER with unsigned tokens."""
    relayed, oauth = free_port(), f"{HOST}:{free_port()}"
    kafka = Kafka(tmp_path_factory.mktemp("managed"))
    module = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule"
    kafka.config["listeners"] += f",OAUTH://{oauth}"
    kafka.config["listener.security.protocol.map"] += ",OAUTH:SASL_PLAINTEXT"
    kafka.config |= {
        "advertised.listeners": f"CLIENT://{HOST}:{relayed},ADMIN://{kafka.admin_address},OAUTH://{oauth}",
        "sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.oauth.oauthbearer.sasl.jaas.config": (
            f'{module} required unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="kafka";'
        ),
        "listener.name.oauth.oauthbearer.connections.max.reauth.ms": 3_600_000,  # So a connection ends with its token.
    }
    kafka.relayed, kafka.oauth = relayed, oauth
    with launcher(tmp_path_factory) as launch:
        yield launch(lambda _: kafka)


def test_a_broker_without_topic_ids_works_also_once_it_has_them(broker, on_kafka, tmp_path):
    settings, old = on_kafka | {"kafka": f"{HOST}:{broker.relayed}", "partitions": 1}, [True]

    def to_client(data):
        return UP_TO_METADATA.sub(rb"\g<1>" + b"\0\7", data, 1) if old[0] else data

    with relay(broker.port, broker.relayed, to_client=to_client):
        for count, old[0] in (3, True), (2, False):
            with Worker(tmp_path, **settings) as worker:
                produce(broker.admin_address, settings["topic"], [event("ann", T0 + count)] * count)
                assert eventually(lambda: worker.metric("events_total")) == count
                assert worker.stop() == 0
            assert "no topic ids" in worker.log.read_text()


def test_a_topic_setting_that_is_refused_is_left_out(broker, on_kafka, tmp_path):
    settings = on_kafka | {"kafka": f"{HOST}:{broker.relayed}", "partitions": 1}
    spoil = relay(broker.port, broker.relayed, to_server=lambda data: data.replace(b"segment.ms", b"segment.no"))
    with spoil, Worker(tmp_path, **settings) as worker:
        assert f"Kafka refused segment.ms for {settings['topic']}.packed" in worker.log.read_text()
    admin = AdminClient({"bootstrap.servers": broker.admin_address})
    [config] = admin.describe_configs([ConfigResource("topic", f"{settings['topic']}.packed")]).values()
    assert config.result()["retention.ms"].value == "3600000"


@pytest.mark.parametrize("codec", COMPRESSIONS)
def test_compression(broker, codec, unique_name, tmp_path):
    log = write_lines(tmp_path / "log.jsonl", [event("ann", T0 + second) for second in range(100)])
    clickprint("send", log, kafka=broker.admin_address, topic=unique_name, kafka_compression=codec)
    assert len(consume(broker.admin_address, unique_name)) == 100
    [batch] = filter(None, (path.read_bytes() for path in broker.folder.glob(f"data/{unique_name}-*/*.log")))
    assert batch[22] & 7 == COMPRESSIONS.index(codec)  # A batch's attributes, which number the codecs in this order.


@pytest.fixture
def oauth(broker, on_kafka):
    """A worker's settings, and the token server. Its tokens last `life` seconds."""

    def answer(request):
        if request.headers["authorization"] != "Basic " + b64encode(b"svc:s3cret").decode():
            return 401, {"error": "invalid_client"}
        asked = parse_qs(request.body.decode())
        assert asked["grant_type"] == ["client_credentials"]
        claims = {"sub": "svc", "scope": asked["scope"], "iat": time.time() - 1, "exp": time.time() + server.life}
        parts = (
            urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in ({"alg": "none"}, claims)
        )
        return 200, {"access_token": ".".join(parts) + ".", "token_type": "Bearer", "expires_in": server.life}

    with json_server(answer) as server:
        server.life = 3600
        login = {"kafka_user": "svc", "kafka_password": "s3cret", "kafka_token_url": server.url, "kafka_scope": "kafka"}
        yield on_kafka | login | {"kafka": broker.oauth, "kafka_mechanism": "OAUTHBEARER", "partitions": 1}, server


def test_oauth_goes_on_past_the_life_of_its_tokens(broker, oauth, tmp_path):
    settings, server = oauth
    server.life = 6
    with Worker(tmp_path, **settings, kafka_extensions="logicalCluster=a,identityPoolId=b") as worker:
        worker.post([event("ann", T0)])
        eventually(lambda: worker.metric("events_total") == 1)
        time.sleep(server.life + 1)
        produce(broker.admin_address, settings["topic"], [event("ann", T0 + 1)])
        eventually(lambda: worker.metric("events_total") == 2)
    assert len(server.requests) > 2  # One for each of the worker's processes, and then more.
    assert not re.search("s3cret|eyJ", worker.log.read_text())


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"kafka_password": "wrong-s3cret"}, "invalid_client"),
        ({"kafka_scope": "other"}, "SASL"),
        ({"kafka_token_url": ""}, "needs --kafka-token-url"),
        ({"kafka_extensions": "a"}, "NAME=VALUE"),
    ],
)
def test_a_failure_of_oauth_is_named(oauth, wrong, cause):
    done = clickprint("serve", check=False, **oauth[0] | wrong, port=0)
    assert (done.returncode, cause in done.stderr.splitlines()[-1]) == (1, True), done.stderr
    assert "s3cret" not in done.stderr


def test_the_secret_is_not_sent_in_plain_text():
    login = {"kafka_user": "svc", "kafka_password": "s3cret", "kafka_token_url": "http://127.0.0.2/token"}
    with pytest.raises(ClickprintError, match="https://"):
        connection(Settings(kafka=f"{HOST}:1", kafka_mechanism="OAUTHBEARER", **login))


def test_msk_gets_a_token_signed_for_its_region(monkeypatch, tmp_path):
    """Nothing connects: the keys are made up, and AWS's library is kept from looking for others."""
    for name in "AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE":
        monkeypatch.setenv(name, str(tmp_path / "none"))
    for name in "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN":
        monkeypatch.setenv(name, "made-up")
    with pytest.raises(ClickprintError, match="Set AWS_REGION"):
        connection(Settings(kafka=f"{HOST}:9098", kafka_mechanism="AWS_MSK_IAM"))
    given = connection(Settings(kafka="b-1.x.c2.kafka.eu-west-3.amazonaws.com:9098", kafka_mechanism="AWS_MSK_IAM"))
    assert (given["security_protocol"], given["sasl_mechanism"]) == ("SASL_SSL", "OAUTHBEARER")
    signed = parse_qs(urlsplit(urlsafe_b64decode(given["sasl_oauth_token_provider"].current() + "==").decode()).query)
    assert signed["Action"] == ["kafka-cluster:Connect"]
    assert re.fullmatch(r"made-up/\d{8}/eu-west-3/kafka-cluster/aws4_request", signed["X-Amz-Credential"][0])
