"""Settings for the store and for Kafka."""
# ruff: noqa: E501, RUF009

from dataclasses import dataclass
from pathlib import Path

import click

from clickprint.streams.config.flags import Listed, WebAddress
from clickprint.streams.config.setting import COUNT, FILE, setting

DEFAULT_PARTITIONS = 8
MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM")
# The default is snappy, since aiokafka runs lz4 at its slowest level.
COMPRESSIONS = ("none", "gzip", "snappy", "lz4", "zstd")


# fmt: off
@dataclass(frozen=True)
class ServerSettings:
    state: Path | None = setting("store", None, click.Path(file_okay=False, path_type=Path), "Keep state in this folder.")
    redis: str | None = setting("store", None, str, "Keep state in this Redis (redis://, rediss://, redis+sentinel:// or redis+cluster://).", "URL", secret=True)
    partitions: int | None = setting("store", None, COUNT, f"A new Redis store's partitions, and so the most workers: {DEFAULT_PARTITIONS} if not set.", "N")
    named_users: int = setting("store", 25_000, click.IntRange(2), "How many of the most recently active users a worker holds in memory, and so can name.", "N")

    kafka: str | None = setting("kafka", None, str, "Kafka brokers, separated by commas.", "HOST:PORT")
    topic: str = setting("kafka", "pageviews", str, "The input topic.", "NAME")
    replicas: int | None = setting("kafka", None, COUNT, "Replicas of new topics: up to 3 if not set.", "N")
    kafka_tls: bool = setting("kafka", False, bool, "Connect by TLS.")
    kafka_ca: Path | None = setting("kafka", None, FILE, "Connect by TLS, and trust this PEM certificate.")
    kafka_certificate: Path | None = setting("kafka", None, FILE, "A PEM client certificate, with its key.")
    kafka_user: str | None = setting("kafka", None, str, "Log in by SASL as this user, or OAuth client id.", "NAME")
    kafka_password: str | None = setting("kafka", None, str, "The SASL password, or OAuth client secret.", secret=True)
    kafka_mechanism: str = setting("kafka", "SCRAM-SHA-512", click.Choice(MECHANISMS, False), "The SASL mechanism.")
    kafka_token_url: str | None = setting("kafka", None, WebAddress(), "For OAUTHBEARER: the OAuth server's token endpoint.")
    kafka_scope: str | None = setting("kafka", None, str, "For OAUTHBEARER: the scope to ask for.", "SCOPE")
    kafka_extensions: tuple[str, ...] = setting("kafka", (), Listed(), "For OAUTHBEARER: SASL extensions.", "NAME=VALUE")
    kafka_compression: str = setting("kafka", "snappy", click.Choice(COMPRESSIONS, False), "The compression of what is written.")

    topic_prefix: str = setting("service", "clickprint", str, "What the other topics' names start with.", "NAME")
    group: str = setting("service", "clickprint", str, "The consumer group.", "NAME")
    schema_registry: str | None = setting("service", None, str, "The Schema Registry of Avro input, with any login.", "URL", secret=True)
    skip_lost: bool = setting("service", False, bool, "Go on when Kafka has dropped records that were never read.")
    take_over: bool = setting("service", False, bool, "Use a store or topics that another deployment, now stopped, has used.")
    # fmt: on
