"""Topic ids, which tell a topic from an earlier one of the same name.

They came with version 10 of Kafka's Metadata request (Kafka 2.8), and aiokafka stops at version 5.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.types import Boolean, CompactArray, CompactString, Int16, Int32, Int64, Schema, TaggedFields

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
    response = await client.send(client.get_random_node(), _Request(names))
    return {
        name: TopicState(f"{high % 2**64:016x}{low % 2**64:016x}", len(partitions))
        for error, name, high, low, _, partitions, *_ in response.topics
        if not error
    }
