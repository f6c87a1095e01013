"""The topics and rights that the service needs, and making the topics that are missing."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.client import AIOKafkaClient, CoordinationType
from aiokafka.errors import (
    GroupCoordinatorNotAvailableError,
    InvalidConfigurationError,
    InvalidRequestError,
    PolicyViolationError,
    TopicAlreadyExistsError,
    for_code,
)

from clickprint.models.errors import ClickprintError
from clickprint.streams.config.servers import DEFAULT_PARTITIONS
from clickprint.streams.config.settings import Settings
from clickprint.streams.kafka.clients import REQUEST_SECONDS, administrator, connection, explained
from clickprint.streams.kafka.topic_ids import describe_without_ids, has_topic_ids
from clickprint.streams.monitoring.logs import log

_HOUR_MS = 3_600_000
_REFUSED_SETTING = InvalidConfigurationError, InvalidRequestError, PolicyViolationError


class Topic(NamedTuple):
    """A topic that the service needs, and its rights on it."""

    name: str
    partitions: int
    rights: tuple[str, ...]
    hours: int | None = None  # Retention, where the broker's default is not left in place.

    @property
    def config(self) -> dict[str, str]:
        """The Kafka settings with which to create it."""
        if self.hours is None:
            return {}
        # Kafka deletes only closed segments, so they must close in time too.
        return {"retention.ms": str(self.hours * _HOUR_MS), "segment.ms": str(self.hours * _HOUR_MS // 4)}


def topics(settings: Settings, partitions: int = DEFAULT_PARTITIONS) -> dict[str, Topic]:
    """By role. Only `packed` must have exactly the store's partitions."""
    roles = {
        "feedback": (1, ("Read",), None),
        "posted": (1, ("Read", "Write"), 7 * 24),
        "packed": (partitions, ("Read", "Write"), 1),
        "identifications": (partitions, ("Write",), None),
        "alerts": (partitions, ("Write",), None),
        "interests": (partitions, ("Write",), None),
        "rejected": (1, ("Write",), None),
        "audit": (1, ("Write",), None),
    }
    prefix = settings.topic_prefix.removesuffix(".")
    ours = {role: Topic(f"{prefix}.{role}", *rest) for role, rest in roles.items()}
    return {"input": Topic(settings.topic, partitions, ("Read",)), **ours}


def groups(settings: Settings) -> tuple[str, str]:
    """The consumer groups of intake and of the agents."""
    return settings.group, f"{settings.group}.agents"


async def ensure_topics(settings: Settings, wanted: Iterable[Topic]) -> None:
    """Create the topics that are missing. Raises ClickprintError if Kafka is out of reach or refuses."""
    with explained(settings):
        async with administrator(settings) as admin:
            existing = set(await admin.list_topics())
            replicas = settings.replicas or min(3, len((await admin.describe_cluster())["brokers"]))
            await asyncio.gather(*(_create(admin, topic, replicas) for topic in wanted if topic.name not in existing))


async def _create(admin: AIOKafkaAdminClient, topic: Topic, replicas: int) -> None:
    """Where a provider refuses the topic's settings, they are left out one by one, from the last."""
    config = topic.config
    while True:
        request = NewTopic(topic.name, topic.partitions, replicas, topic_configs=config)
        [(_, code, *message)] = (await admin.create_topics([request])).topic_errors
        if not (config and for_code(code) in _REFUSED_SETTING):
            break
        config.popitem()
    if code and for_code(code) is not TopicAlreadyExistsError:
        cause = (message[0] if any(message) else for_code(code).message).rstrip(".")
        raise ClickprintError(
            f"Cannot see or create the topic {topic.name}: {cause}. "
            "`clickprint topics` prints the topics and rights that are needed."
        )
    if left_out := [name for name in topic.config if name not in config]:
        log.warning("Kafka refused %s for %s, so the broker's default applies.", " and ".join(left_out), topic.name)


async def check_access(settings: Settings, packed: Topic) -> bool:
    """Raise ClickprintError for what a consumer would wait on for ever. Return whether Kafka has topic ids."""
    client = AIOKafkaClient(**connection(settings))
    try:
        with explained(settings):
            await client.bootstrap()
            for group in groups(settings):
                with suppress(GroupCoordinatorNotAvailableError):  # The right is checked first.
                    await client.coordinator_lookup(CoordinationType.GROUP, group)
            async with asyncio.timeout(REQUEST_SECONDS):
                while not (found := await describe_without_ids(client, [packed.name])):
                    await asyncio.sleep(0.1)
            topic_ids = await has_topic_ids(client, packed.name)
    finally:
        await client.close()
    if (count := found[packed.name].partitions) != packed.partitions:
        raise ClickprintError(
            f"The topic {packed.name} has {count} partitions, and the store has {packed.partitions}. "
            "Stop the workers and delete that topic, which holds only copies."
        )
    return topic_ids
