import asyncio
import ssl

import pytest
import redis
from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, TopicAuthorizationFailedError

from deploy.local.kafka import Kafka, run_tool
from deploy.local.programs import UnavailableError, find_program
from deploy.local.redis import Redis


def produce(address, topic, value, **options):
    async def send():
        producer = AIOKafkaProducer(bootstrap_servers=address, **options)
        try:
            await producer.start()
            await producer.send_and_wait(topic, value)
        finally:
            await producer.stop()

    asyncio.run(send())


def consume(address, topic, count):
    arguments = ["--topic", topic, "--from-beginning", "--max-messages", str(count), "--timeout-ms", "60000"]
    return run_tool("console-consumer", address, *arguments).split()


@pytest.mark.parametrize(
    ("name", "package"), [("mvn", "maven"), ("nginx", "nginx-light"), ("rsyslogd", "rsyslog"), ("squid", "squid")]
)
def test_a_missing_program_is_named_with_how_to_install_it(monkeypatch, tmp_path, name, package):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UnavailableError, match=f"{name} is not installed.*apt-get install {package}"):
        find_program(name)


def test_redis_keeps_its_data_when_killed_and_is_silent_while_paused(launch):
    server = launch(Redis)
    with redis.Redis.from_url(server.url, socket_timeout=0.5, retry=None) as client:
        client.set("key", "value")
        server.pause()
        with pytest.raises(redis.TimeoutError):
            client.get("key")
    server.kill()
    server.start()
    with redis.Redis.from_url(server.url) as client:
        assert client.get("key") == b"value"


def test_redis_with_tls_asks_for_its_password(launch, certificates):
    server = launch(Redis, tls=certificates, password="s3cret/")
    with redis.Redis.from_url(server.url) as client:
        assert client.ping()
    with (
        redis.Redis.from_url(server.url.replace("s3cret", "wrong")) as client,
        pytest.raises(redis.AuthenticationError),
    ):
        client.ping()


def test_a_secured_kafka_denies_by_default_and_keeps_its_data_when_killed(launch, certificates):
    broker = launch(Kafka, tls=certificates, users={"ada": "s3cret"})
    login = {
        "security_protocol": broker.security_protocol,
        "ssl_context": ssl.create_default_context(cafile=certificates.ca),
        "sasl_plain_username": "ada",
        "sasl_plain_password": "s3cret",
    }
    run_tool("console-producer", broker.admin_address, "--topic", "notes", stdin="first\n")
    with pytest.raises(TopicAuthorizationFailedError):
        produce(broker.address, "notes", b"denied", **login)

    run_tool("acls", broker.admin_address, "--add", "--allow-principal", "User:ada", "--producer", "--topic", "notes")
    mechanisms = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]
    for mechanism in mechanisms:
        produce(broker.address, "notes", mechanism.encode(), sasl_mechanism=mechanism, **login)
    with pytest.raises(KafkaError):  # Only now is the password all that stands in the way.
        produce(broker.address, "notes", b"stranger", **login | {"sasl_plain_password": "wrong"})
    broker.kill()
    broker.start()
    assert consume(broker.admin_address, "notes", 4) == ["first", *mechanisms]
