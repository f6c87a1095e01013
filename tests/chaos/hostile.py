"""Kafka records that are small on the broker, and large once they are unpacked or parsed."""

import json

from tests.workers import produce

EMPTY_EVENTS = 100_000
MIB = 1 << 20


def empty_batch():
    """A Segment batch of 300 kB, whose every event is rejected."""
    return b'{"batch":[' + b",".join([b"{}"] * EMPTY_EVENTS) + b"]}"


def page_call(user, time):
    return {"type": "page", "userId": user, "timestamp": time, "properties": {"url": "a.example"}}


def wide_batch(user, time, events):
    """A Segment batch whose events share one long user agent, so that they outgrow a pack."""
    batch = {"batch": [page_call(user, time)] * events, "context": {"userAgent": "x" * 500}}
    return json.dumps(batch, separators=(",", ":")).encode()


def send_padded(address, topic, events, size=400_000):
    """Events that are padded to a size, and so compressed that one fetch brings thousands."""
    config = {"compression.type": "zstd", "message.max.bytes": max(2 * size, MIB)}
    for first in range(0, len(events), 500):
        values = [json.dumps(event).encode().ljust(size) for event in events[first : first + 500]]
        produce(address, topic, values, **config)
