"""Where intake stands in one source partition, and where it must start again."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from secrets import token_hex

from clickprint.models.errors import ClickprintError
from clickprint.models.records import HOUR
from clickprint.streams.stores.head import Head

_MOST_AHEAD = 200_000  # Records of one source partition that may be on their way to the store.
_MANY_OPEN = 50_000  # Open sessions in one partition of the store.


@dataclass
class Reading:
    """`source` names the topic, its partition and the topic's id. `next` is the first offset that is not yet packed."""

    source: str
    first: int
    next: int
    progress: int
    origin: bool
    run: str = field(default_factory=lambda: token_hex(4))

    @classmethod
    def resume(cls, source: str, heads: Sequence[Head], oldest: int, end: int, skip_lost: bool) -> "Reading":
        """Start at what the furthest-behind partition of the store needs. The others trim what they have."""
        cursors = [head.cursors[source] for head in heads if source in head.cursors]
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
        origin = needed < oldest or len(cursors) < len(heads)
        start = oldest if origin else needed
        reached = [head.clock.sources[source].progress if source in head.clock.sources else 0 for head in heads]
        return cls(source, start, start, min(reached), origin)

    def stored(self, heads: Sequence[Head]) -> int:
        """The offset up to which every partition of the store has this source."""
        return max(self.first, min(head.cursors.get(self.source, 0) for head in heads))

    def has_room(self, heads: Sequence[Head]) -> bool:
        """A source that is far ahead in event time only piles up open sessions, so it waits once there are many."""
        crowded = any(head.open_sessions > _MANY_OPEN and self.progress > head.clock.now + HOUR for head in heads)
        return not crowded and self.next - self.stored(heads) < _MOST_AHEAD

    def broken(self, heads: Sequence[Head]) -> bool:
        """Whether a partition has missed a pack of this run, or the store has gone back to before it."""
        return any(head.gaps.get(self.source) == self.run for head in heads)
