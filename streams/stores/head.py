"""A partition's bookkeeping, written with each of its steps."""

from collections.abc import Mapping

from msgspec import Struct, field, msgpack

from clickprint.models.event_time import EventTime
from clickprint.streams.stores.base import Store


class Head(Struct):
    cursors: dict[str, int] = {}  # For each source, the next offset that is needed.
    gaps: dict[str, str] = {}  # For each source, the last run of intake that skipped past that offset.
    clock: EventTime = field(default_factory=EventTime)
    listed: int = 0  # When the clock's list of sources was made.
    totals: dict[str, int] = {}  # The sum of every step's counts.
    open_sessions: int = 0
    open_findings: int = 0
    updated: int = 0  # These three are on the wall clock.
    last_event: int = 0
    calibrated: int = 0

    def count(self, counts: Mapping[str, int]) -> None:
        for name, count in counts.items():
            self.totals[name] = self.totals.get(name, 0) + count


_decode = msgpack.Decoder(Head).decode


def read_head(store: Store, partition: int) -> Head:
    [value] = store.fetch(partition, "head", ["head"])
    return _decode(value) if value else Head()


def read_heads(store: Store, partitions: int) -> list[Head]:
    return [read_head(store, partition) for partition in range(partitions)]


def read_calibration(store: Store, partitions: int) -> bytes | None:
    """Each worker calibrates for itself, and one that starts takes the latest."""
    heads = read_heads(store, partitions)
    return store.fetch(max(range(partitions), key=lambda at: heads[at].calibrated), "head", ["calibration"])[0]
