"""Telling every partition how far every source has been read, with traffic that grows as workers plus partitions.

An intake sends packs only to the partitions that it has events for. The others must still hear that there were none,
or their offsets and event time would stand still. So one intake, the *relay*, speaks for all, four times a second:

    each intake -> its reports, in the store -> the relay -> one pack for each partition
    each partition's checkpoint              -> the relay -> one summary, in the store -> each intake

A report is written after Kafka has acknowledged the packs that it tells of, so the relay's pack comes after those. What
it says stays true, and so it does no harm if it is late, repeated or lost. Every call blocks on the store.
"""

from collections.abc import Sequence
from secrets import token_hex

from msgspec import Struct, msgpack

from clickprint.models.state import Entry
from clickprint.models.time import SECOND
from clickprint.streams.stores.base import Store
from clickprint.streams.stores.checkpoint import Checkpoint, read_checkpoints
from clickprint.streams.worker.packs import Batch, SourceRange

_FRESH_FOR = 3 * SECOND
_MANY_OPEN = 50_000  # Open sessions in one partition of the store.
_SUMMARY = "summary"
_NOTHING = Batch()


class Report(Struct, array_like=True):
    """Says that a source has nothing for a partition from that partition's offset in `starts` up to `end`.

    `origin` is the offset before which nothing can be had, if the run began there. `wall` is when `progress` was read,
    or the present if there is none. The rest is as in a SourceRange.
    """

    source: str
    run: str
    starts: list[int]
    end: int
    origin: int | None
    wall: int
    progress: int
    drained: int

    def range(self, partition: int, batch: Batch = _NOTHING) -> SourceRange:
        """One partition's range, which holds this batch."""
        start = self.starts[partition]
        times = self.wall, self.progress, self.drained
        return SourceRange(self.source, batch, *times, start, self.end, self.run, start == self.origin)


class Summary(Struct, array_like=True):
    """What intake needs of all checkpoints, as of `wall`."""

    wall: int
    cursors: dict[str, int]  # For each source, the offset up to which every partition has it.
    broken_runs: set[str]  # Those in which a partition has met a gap.
    crowded: int | None  # The earliest event time of a partition that has many open sessions.
    changes: int

    @classmethod
    def of(cls, checkpoints: Sequence[Checkpoint], wall: int) -> "Summary":
        """The summary of every partition's checkpoint."""
        return cls(
            wall,
            {source: min(one.cursors.get(source, 0) for one in checkpoints) for source in checkpoints[0].cursors},
            {run for one in checkpoints for run in one.gaps.values()},
            min((one.clock.now for one in checkpoints if one.open_sessions > _MANY_OPEN), default=None),
            sum(one.changes for one in checkpoints),
        )


_decode_summary, _decode_reports = msgpack.Decoder(Summary).decode, msgpack.Decoder(tuple[int, list[Report]]).decode


class ProgressTable:
    """One intake's use of the table `progress`, in partition 0."""

    def __init__(self, store: Store, partitions: int) -> None:
        self._store, self._partitions, self._key = store, partitions, token_hex(8)

    def summary(self, wall: int, relay: bool) -> Summary:
        """The relay makes and posts it. Any other intake takes that, or makes its own while there is no relay."""
        if not relay:
            [value] = self._store.fetch(0, "progress", [_SUMMARY])
            if value and abs(wall - (posted := _decode_summary(value)).wall) < _FRESH_FOR:
                return posted
        summary = Summary.of(read_checkpoints(self._store, self._partitions), wall)
        if relay:
            self._store.amend(0, "progress", _SUMMARY, Entry(msgpack.encode(summary)))
        return summary

    def post(self, reports: list[Report], wall: int) -> None:
        """Leave this intake's reports for the relay."""
        self._store.amend(0, "progress", self._key, Entry(msgpack.encode((wall, reports))))

    def collect(self, own: list[Report], wall: int) -> list[Report]:
        """For the relay: the latest report on each source. Those of intakes that have fallen silent are deleted."""
        fresh = []
        for key, value in list(self._store.scan(0, "progress")):
            if key != _SUMMARY:
                posted, reports = _decode_reports(value)
                if abs(wall - posted) < _FRESH_FOR:
                    fresh.append((posted, reports))
                else:
                    self._store.amend(0, "progress", key, None)
        in_order = [report for _, reports in sorted(fresh, key=lambda one: one[0]) for report in reports]
        return list({report.source: report for report in (*in_order, *own)}.values())
