"""One partition while a worker holds it: packs go in, and each step comes out as one commit."""

from collections.abc import Iterable
from time import monotonic

from msgspec import msgpack

from clickprint.models.ids import partition_of
from clickprint.models.pipeline.commands import Command
from clickprint.models.pipeline.driver import Pipeline
from clickprint.models.pipeline.step import Outputs
from clickprint.models.records import Rejected
from clickprint.models.state import Entry, Writes
from clickprint.models.time import SECOND
from clickprint.streams.config.settings import Settings
from clickprint.streams.inputs.parser import Parser
from clickprint.streams.outputs.records import Records, encode, reject_late
from clickprint.streams.stores.base import PartitionReader
from clickprint.streams.stores.checkpoint import Checkpoint
from clickprint.streams.worker.packs import Load, Pack, Section

_FEWEST_CLOSES = 1000  # Sessions that a step may close, however few events it took.
_QUIET_SECONDS = 2  # An idle partition commits this often, which renews its hold.
_SWEEP_EVERY = 2 * SECOND

_decode_outbox = msgpack.Decoder(Records).decode


class Partition:
    """`unsent` holds outputs that are committed but not known to be published."""

    def __init__(
        self,
        state: PartitionReader,
        partitions: int,
        checkpoint: Checkpoint,
        pipeline: Pipeline,
        parser: Parser,
        settings: Settings,
    ) -> None:
        self.number, self.partitions, self.checkpoint, self.pipeline = state.partition, partitions, checkpoint, pipeline
        self.parser, self.settings = parser, settings
        [outbox] = state.fetch("outbox", ["outbox"])
        self.unsent: Records = _decode_outbox(outbox) if outbox else {}
        self.erased: list[str] = []
        self.committed = 0.0
        self._rejected: list[Rejected] = []
        self._moved = False
        self._swept = 0

    def take(self, packs: Iterable[Pack], wall: int) -> None:
        checkpoint, pipeline = self.checkpoint, self.pipeline
        pipeline.step.wall = wall
        for pack in packs:
            if pack.sources.listed > checkpoint.listed:
                checkpoint.listed = pack.sources.listed
                checkpoint.clock.expect(pack.sources.names, pack.sources.optional)
            for section in pack.sections:
                if (load := self._unseen(section)) is not None:
                    self._apply(load, section.source.partition("#")[0])
                    checkpoint.clock.report(section.source, section.progress, section.wall, section.drained)
        pipeline.advance(checkpoint.clock.advance(wall), max(_FEWEST_CLOSES, pipeline.step.out.counts["accepted"]))
        if abs(wall - self._swept) > _SWEEP_EVERY:
            self._swept = wall
            self.erased += pipeline.erasure.expire()

    def control(self, control: Command) -> None:
        self.erased += self.pipeline.apply(control, self._owns)

    def finish(self, force: bool = False) -> tuple[Outputs, Writes] | None:
        """End the step, and give what to commit. None if only the clock has moved, and not for long."""
        checkpoint, pipeline, (out, writes) = self.checkpoint, self.pipeline, self.pipeline.drain()
        for rejected in self._rejected:
            out.counts["rejected:" + rejected.reason] += 1
        records = encode(out, self._rejected, self.settings)
        self._rejected = []
        quiet = monotonic() - self.committed < _QUIET_SECONDS
        if quiet and not (force or self._moved or records or self.unsent or any(writes.values())):
            return None
        self._moved = False
        for stream, some in records.items():
            self.unsent[stream] = self.unsent.get(stream, []) + some
        writes["outbox"] = {"outbox": Entry(msgpack.encode(self.unsent)) if self.unsent else None}
        for finding in out.findings if self.settings.webhook else ():
            key = f"{pipeline.step.wall:016x}-{finding.id}-{finding.revision:06d}"
            writes.setdefault("deliveries", {})[key] = Entry(msgpack.encode(finding), pipeline.step.wall)
        writes["head"] = {}
        if out.identifications and (calibration := pipeline.scorer.calibration()):
            checkpoint.calibrated, writes["head"]["calibration"] = pipeline.step.wall, Entry(calibration)
        checkpoint.count(out.counts)
        checkpoint.open_sessions, checkpoint.open_findings = len(pipeline.sessions.open), len(pipeline.findings.open)
        checkpoint.updated = pipeline.step.wall
        writes["head"]["head"] = Entry(msgpack.encode(checkpoint))
        return out, writes

    def published(self) -> None:
        self.unsent, self._moved = {}, True

    def _unseen(self, section: Section) -> Load | None:
        """What is new in a section. None if it is stale, or if it starts past the next offset."""
        checkpoint, source = self.checkpoint, section.source
        cursor = checkpoint.cursors.get(source)
        if cursor is None or section.start > cursor:
            if not section.origin:
                self._moved |= checkpoint.gaps.get(source) != section.run
                checkpoint.gaps[source] = section.run
                return None
        elif section.end < cursor:
            return None
        self._moved |= section.end != cursor or bool(section.load)
        checkpoint.cursors[source] = section.end
        return section.load.between(cursor, section.end) if cursor and cursor > section.start else section.load

    def _apply(self, load: Load, source: str) -> None:
        if load.pageviews or load.rejected or load.skipped:
            self.checkpoint.last_event = self.pipeline.step.wall
            self._rejected += [rejected for _, rejected in load.rejected]
            self._rejected += reject_late(self.pipeline.add(load.pageviews), source, self.parser)
            self.pipeline.step.out.counts["skipped:input"] += len(load.skipped)
        for _, control in load.controls:
            self.control(control)

    def _owns(self, key: str) -> bool:
        return partition_of(key, self.partitions) == self.number
