"""Where intake stands in one source partition, and where it must start again."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from secrets import token_hex

from aiokafka import ConsumerRecord

from clickprint.models.errors import ClickprintError
from clickprint.models.sessions.progress import Progress
from clickprint.models.time import HOUR
from clickprint.streams.kafka.intake.relay import Report, Summary
from clickprint.streams.stores.checkpoint import Checkpoint
from clickprint.streams.worker.packs import Batch, SourceRange

_MOST_AHEAD = 400_000  # Records of one source partition that may be on their way to the store.


@dataclass
class SourceCursor:
    """`source` names the topic, its partition and the topic's id. `next` is the first offset that is not yet packed."""

    source: str
    first: int
    next: int
    progress: Progress
    origin: bool
    starts: list[int]  # For each packed partition, where the last range that held anything ended.
    active: int = 0  # When pageviews were last read, on the wall clock.
    drained: int = 0
    run: str = field(default_factory=lambda: token_hex(4))
    waiting: deque[list[ConsumerRecord]] = field(default_factory=deque)  # Fetched, and not yet decoded.

    @classmethod
    def resume(
        cls, source: str, checkpoints: Sequence[Checkpoint], oldest: int, end: int, skip_lost: bool
    ) -> "SourceCursor":
        """Start at what the furthest-behind partition of the store needs. The others trim what they have."""
        cursors = [checkpoint.cursors[source] for checkpoint in checkpoints if source in checkpoint.cursors]
        needed, name = min(cursors, default=oldest), source.partition("#")[0]
        if needed < oldest and not skip_lost:
            raise ClickprintError(
                f"Kafka no longer has the records from offset {needed} to {oldest - 1} of {name}, which the store "
                "still needs. Restore a newer copy of Redis, or start once with --skip-lost to go on without them."
            )
        if needed > end:
            raise ClickprintError(
                f"The store has read {name} up to offset {needed}, but Kafka's copy ends at {end}: Kafka has lost "
                "records, and new ones would be taken for repeats. Delete the topic and make it again."
            )
        origin = needed < oldest or len(cursors) < len(checkpoints)
        start = oldest if origin else needed
        reached = [
            checkpoint.clock.sources[source].progress if source in checkpoint.clock.sources else 0
            for checkpoint in checkpoints
        ]
        return cls(source, start, start, Progress(min(reached)), origin, [start] * len(checkpoints))

    def pack(self, batch: Batch, end: int, home: int, wall: int, drained: int) -> list[SourceRange]:
        """Move on to `end`, past this batch, and return each packed partition's range; or none, if it is empty."""
        self.progress.read(batch.pageviews, wall)
        self.next, self.active, self.drained = end, wall if batch.pageviews else self.active, drained
        if not batch:
            return []
        report = self.report(wall)
        ranges = [report.range(*share) for share in enumerate(batch.shares(len(self.starts), home))]
        self.starts = [end if one.batch else one.start for one in ranges]
        return ranges

    def report(self, wall: int) -> Report:
        """Where it stands, for partitions that have had all the ranges that held anything."""
        times = self.active or wall, self.progress.time if self.active else 0, self.drained
        return Report(self.source, self.run, self.starts, self.next, self.first if self.origin else None, *times)

    def stored(self, summary: Summary) -> int:
        """The offset up to which every partition of the store has this source."""
        return max(self.first, summary.cursors.get(self.source, 0))

    def has_room(self, summary: Summary) -> bool:
        """A source that is far ahead in event time only piles up open sessions, so it waits once there are many."""
        crowded = summary.crowded is not None and self.progress.time > summary.crowded + HOUR
        return not crowded and self.next - self.stored(summary) < _MOST_AHEAD

    def broken(self, summary: Summary) -> bool:
        """Whether a partition has missed a pack of this run, or the store has gone back to before it."""
        return self.run in summary.broken_runs
