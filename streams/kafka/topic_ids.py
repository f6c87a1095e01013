"""Topic ids, which tell a topic from an earlier one of the same name.

They came with version 10 of Kafka's Metadata request (Kafka 2.8), and aiokafka stops at version 5. Where a broker
lacks it, every topic has the id zero, so one that is deleted and made again is taken for the old one.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.protocol.types import Boolean, CompactArray, CompactString, Int16, Int32, Int64, Schema, TaggedFields

NO_ID = "0" * 32

in_use = True
"""Turned off in a process whose store's cursors have no ids. If ids came with an upgrade of the broker, every topic
would look new, and be read again."""

_TEXT, _NODES, _END = CompactString("utf-8"), CompactArray(Int32), ("tags", TaggedFields)
_ID = ("id_high", Int64), ("id_low", Int64)
_PARTITION = ("error", Int16), ("index", Int32), ("leader", Int32), ("epoch", Int32)
_PARTITIONS = CompactArray(*_PARTITION, ("replicas", _NODES), ("in_sync", _NODES), ("offline", _NODES), _END)


class TopicState(NamedTuple):
    """A topic's id and its number of partitions."""

    id: str
    partitions: int


class _Response(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 3, 10
    SCHEMA = Schema(
        ("throttle_ms", Int32),
        ("brokers", CompactArray(("id", Int32), ("host", _TEXT), ("port", Int32), ("rack", _TEXT), _END)),
        ("cluster", _TEXT),
        ("controller", Int32),
        (
            "topics",
            CompactArray(
                ("error", Int16),
                ("name", _TEXT),
                *_ID,
                ("internal", Boolean),
                ("partitions", _PARTITIONS),
                ("rights", Int32),
                _END,
            ),
        ),
        ("rights", Int32),
        _END,
    )


class _RequestV10(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION, RESPONSE_TYPE, FLEXIBLE_VERSION = 3, 10, _Response, True
    SCHEMA = Schema(
        ("topics", CompactArray(*_ID, ("name", _TEXT), _END)),
        ("create_topics", Boolean),
        ("cluster_rights", Boolean),
        ("topic_rights", Boolean),
        _END,
    )


class _Request(Request[_RequestV10]):  # type: ignore[misc]
    API_KEY = 3

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    def build(self, request_struct_class: type[_RequestV10]) -> _RequestV10:
        return request_struct_class([(0, 0, name, {}) for name in self.names], False, False, False, {})


async def describe(client: Any, names: Sequence[str]) -> dict[str, TopicState]:
    """The topics among these that exist, asked of a broker and not of a cache. `client` is an AIOKafkaClient."""
    if not in_use:
        return await describe_without_ids(client, names)
    response = await client.send(client.get_random_node(), _Request(names))
    return {
        name: TopicState(f"{high % 2**64:016x}{low % 2**64:016x}", len(partitions))
        for error, name, high, low, _, partitions, *_ in response.topics
        if not error
    }


async def has_topic_ids(client: Any, name: str) -> bool:
    """Whether the broker gives ids, as far as it shows for this topic."""
    try:
        return all(topic.id != NO_ID for topic in (await describe(client, [name])).values())
    except NotImplementedError:  # aiokafka's word for a version of a request that the broker lacks.
        return False


async def describe_without_ids(client: Any, names: Sequence[str]) -> dict[str, TopicState]:
    """As `describe`, on any broker."""
    request = MetadataRequest(list(names), allow_auto_topic_creation=False)
    response = await client.send(client.get_random_node(), request)
    return {name: TopicState(NO_ID, len(partitions)) for error, name, *_, partitions in response.topics if not error}
