"""A partition's bookkeeping, written with each of its steps."""

from collections.abc import Mapping

from msgspec import Struct, field, msgpack

from clickprint.models.sessions.watermark import Watermark
from clickprint.streams.stores.base import Store
from clickprint.streams.stores.recent import Tally


class Checkpoint(Struct):
    """How far a partition has read each source, its event time and its totals. It is stored under `head`."""

    cursors: dict[str, int] = {}  # For each source, the next offset that is needed.
    gaps: dict[str, str] = {}  # For each source, the last run of intake that skipped past that offset.
    clock: Watermark = field(default_factory=Watermark)
    listed: int = 0  # When the clock's list of sources was made.
    totals: dict[str, int] = {}  # The sum of every step's counts.
    open_sessions: int = 0
    open_findings: int = 0
    updated: int = 0  # These three are on the wall clock.
    last_event: int = 0
    calibrated: int = 0
    # For each source, the cursors of a backup's partitions, if they were another number.
    restored: dict[str, list[list[int]]] = {}
    recent: list[Tally] = []
    changes: int = 0  # How many steps have changed a history or the weights.

    def count(self, counts: Mapping[str, int]) -> None:
        """Add a step's counts to the totals."""
        for name, count in counts.items():
            self.totals[name] = self.totals.get(name, 0) + count


_decode = msgpack.Decoder(Checkpoint).decode


def read_checkpoint(store: Store, partition: int) -> Checkpoint:
    """A partition's checkpoint, which is empty before its first commit."""
    [value] = store.fetch(partition, "head", ["head"])
    return _decode(value) if value else Checkpoint()


def read_checkpoints(store: Store, partitions: int) -> list[Checkpoint]:
    """The checkpoint of each of this many partitions."""
    stored = store.fetch_each("head", {partition: ["head"] for partition in range(partitions)})
    return [_decode(value) if value else Checkpoint() for [value] in stored.values()]


def read_calibration(store: Store, partitions: int) -> bytes | None:
    """Each worker calibrates for itself, and one that starts takes the latest."""
    checkpoints = read_checkpoints(store, partitions)
    return store.fetch(max(range(partitions), key=lambda at: checkpoints[at].calibrated), "head", ["calibration"])[0]
