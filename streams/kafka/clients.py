"""Connecting to Kafka, and saying in a sentence why that failed."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from aiokafka.errors import (
    GroupAuthorizationFailedError,
    KafkaConnectionError,
    KafkaError,
    TopicAuthorizationFailedError,
)

from clickprint.models.errors import ClickprintError
from clickprint.streams.config.settings import Settings

REQUEST_SECONDS = 20
DENIALS = (GroupAuthorizationFailedError, TopicAuthorizationFailedError)


def tls_context(settings: Settings) -> ssl.SSLContext | None:
    """The TLS context that the settings ask for, if any. Raises ClickprintError for a bad certificate file."""
    if not (settings.kafka_tls or settings.kafka_ca or settings.kafka_certificate):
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
    return {
        "bootstrap_servers": brokers,
        "client_id": "clickprint",
        "request_timeout_ms": REQUEST_SECONDS * 1000,
        "metadata_max_age_ms": 5000,
        "security_protocol": ("SASL_" if settings.kafka_user else "") + ("SSL" if context else "PLAINTEXT"),
        "ssl_context": context,
        "sasl_mechanism": settings.kafka_mechanism,
        "sasl_plain_username": settings.kafka_user,
        "sasl_plain_password": settings.kafka_password,
    }


@contextmanager
def explained(settings: Settings) -> Iterator[None]:
    """Turn what the Kafka client raises into one sentence."""
    try:
        yield
    except KafkaConnectionError:
        raise ClickprintError(
            f"Cannot connect to Kafka at {settings.kafka}: check the address, and any TLS or SASL flags it needs."
        ) from None
    except DENIALS as error:
        raise ClickprintError(
            f"Kafka at {settings.kafka} denied access ({error!r}): `clickprint topics` prints the rights needed."
        ) from None
    except (KafkaError, TimeoutError) as error:
        raise ClickprintError(f"Kafka at {settings.kafka} answered with {error!r}.") from None
