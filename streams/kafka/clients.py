"""Connecting to Kafka, and saying in a sentence why that failed."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import (
    GroupAuthorizationFailedError,
    KafkaConnectionError,
    KafkaError,
    NodeNotReadyError,
    TopicAuthorizationFailedError,
)

from clickprint.models.errors import ClickprintError
from clickprint.streams.config.settings import Settings
from clickprint.streams.kafka.tokens import tokens_for

REQUEST_SECONDS = 20
DENIALS = (GroupAuthorizationFailedError, TopicAuthorizationFailedError)


def tls_context(settings: Settings) -> ssl.SSLContext | None:
    """The TLS context that the settings ask for, if any. Raises ClickprintError for a bad certificate file."""
    only_tls = settings.kafka_mechanism == "AWS_MSK_IAM"
    if not (settings.kafka_tls or settings.kafka_ca or settings.kafka_certificate or only_tls):
        return None
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca)
        if settings.kafka_certificate:
            context.load_cert_chain(settings.kafka_certificate)
    except ssl.SSLError as error:
        raise ClickprintError(f"Cannot load --kafka-ca or --kafka-certificate: {error.reason or error}.") from None
    return context


def connection(settings: Settings) -> dict[str, Any]:
    """The keyword arguments that every aiokafka client takes."""
    brokers, context = (settings.kafka or "").split(","), tls_context(settings)
    if not all(broker.rpartition(":")[2].isdigit() and "/" not in broker and "@" not in broker for broker in brokers):
        raise ClickprintError("--kafka takes HOST:PORT, or several separated by commas.")
    if bool(settings.kafka_user) != bool(settings.kafka_password):
        raise ClickprintError("--kafka-user and --kafka-password go together.")
    tokens = tokens_for(settings)
    return {
        "bootstrap_servers": brokers,
        "client_id": "clickprint",
        "request_timeout_ms": REQUEST_SECONDS * 1000,
        "metadata_max_age_ms": 5000,
        "security_protocol": ("SASL_" if settings.kafka_user or tokens else "") + ("SSL" if context else "PLAINTEXT"),
        "ssl_context": context,
        "sasl_mechanism": "OAUTHBEARER" if tokens else settings.kafka_mechanism,
        "sasl_oauth_token_provider": tokens,
        "sasl_plain_username": settings.kafka_user,
        "sasl_plain_password": settings.kafka_password,
    }


@asynccontextmanager
async def administrator(settings: Settings) -> AsyncIterator[AIOKafkaAdminClient]:
    """A connected admin client. Raises ClickprintError if a token is needed and cannot be had."""
    admin = AIOKafkaAdminClient(**connection(settings))
    try:
        if tokens := tokens_for(settings):
            await asyncio.to_thread(tokens.current)  # Inside the client, the cause would be lost.
        await admin.start()
        yield admin
    finally:
        await admin.close()


@contextmanager
def explained(settings: Settings) -> Iterator[None]:
    """Turn what the Kafka client raises into one sentence."""
    try:
        yield
    except (KafkaConnectionError, NodeNotReadyError):  # The second is how a refused token shows.
        raise ClickprintError(
            f"Cannot connect to Kafka at {settings.kafka}: check the address, and any TLS or SASL flags it needs."
        ) from None
    except DENIALS as error:
        raise ClickprintError(
            f"Kafka at {settings.kafka} denied access ({error!r}): `clickprint topics` prints the rights needed."
        ) from None
    except NotImplementedError:  # aiokafka's word for a version of a request that the broker lacks.
        raise ClickprintError(
            f"Kafka at {settings.kafka} lacks a version of its protocol that is needed. Use Kafka 2.1 or later."
        ) from None
    except (KafkaError, TimeoutError) as error:
        raise ClickprintError(f"Kafka at {settings.kafka} answered with {error!r}.") from None
