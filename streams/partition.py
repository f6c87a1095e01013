"""One partition while a worker holds it: packs go in, and each step comes out as one commit."""

from collections.abc import Iterable
from time import monotonic

from msgspec import msgpack

from clickprint.models import controls
from clickprint.models.core import Core, Outputs
from clickprint.models.keys import partition_of
from clickprint.models.records import SECOND, Control, Feedback, Mute, Rejected
from clickprint.models.tables import Entry, Writes
from clickprint.streams.inputs.parser import Parser
from clickprint.streams.outputs import Records, encode, reject_late
from clickprint.streams.packs import Load, Pack, Section
from clickprint.streams.settings import Settings
from clickprint.streams.stores.base import PartitionShelf
from clickprint.streams.stores.head import Head

_FEWEST_CLOSES = 1000  # Sessions that a step may close, however few events it took.
_QUIET_SECONDS = 2  # An idle partition commits this often, which renews its hold.
_SWEEP_EVERY = 2 * SECOND

_decode_outbox = msgpack.Decoder(Records).decode


class Partition:
    """`unsent` holds outputs that are committed but not known to be published."""

    def __init__(
        self, shelf: PartitionShelf, partitions: int, head: Head, core: Core, parser: Parser, settings: Settings
    ) -> None:
        self.number, self.partitions, self.head, self.core = shelf.partition, partitions, head, core
        self.parser, self.settings = parser, settings
        [outbox] = shelf.fetch("outbox", ["outbox"])
        self.unsent: Records = _decode_outbox(outbox) if outbox else {}
        self.erased: list[str] = []
        self.committed = 0.0
        self._rejected: list[Rejected] = []
        self._moved = False
        self._swept = 0

    def take(self, packs: Iterable[Pack], wall: int) -> None:
        head, core = self.head, self.core
        core.wall = wall
        for pack in packs:
            if pack.sources.listed > head.listed:
                head.listed = pack.sources.listed
                head.clock.expect(pack.sources.names, pack.sources.optional)
            for section in pack.sections:
                if (load := self._unseen(section)) is not None:
                    self._apply(load, section.source.partition("#")[0])
                    head.clock.report(section.source, section.progress, section.wall, section.drained)
        core.advance(head.clock.advance(wall), max(_FEWEST_CLOSES, core.out.counts["accepted"]))
        if abs(wall - self._swept) > _SWEEP_EVERY:
            self._swept = wall
            self.erased += controls.expire(core)

    def control(self, control: Control) -> None:
        if isinstance(control, Feedback):
            controls.give_feedback(self.core, control)
        elif isinstance(control, Mute):
            controls.mute(self.core, control, self._owns)
        else:
            self.erased += controls.forget(self.core, control, self._owns)

    def finish(self, force: bool = False) -> tuple[Outputs, Writes] | None:
        """End the step, and give what to commit. None if only the clock has moved, and not for long."""
        head, core, (out, writes) = self.head, self.core, self.core.drain()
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
            key = f"{core.wall:016x}-{finding.id}-{finding.revision:06d}"
            writes.setdefault("deliveries", {})[key] = Entry(msgpack.encode(finding), core.wall)
        writes["head"] = {}
        if out.identifications and (calibration := core.identifier.calibration()):
            head.calibrated, writes["head"]["calibration"] = core.wall, Entry(calibration)
        head.count(out.counts)
        head.open_sessions, head.open_findings = len(core.sessions.open), len(core.findings.open)
        head.updated = core.wall
        writes["head"]["head"] = Entry(msgpack.encode(head))
        return out, writes

    def published(self) -> None:
        self.unsent, self._moved = {}, True

    def _unseen(self, section: Section) -> Load | None:
        """What is new in a section. None if it is stale, or if it starts past the next offset."""
        head, source = self.head, section.source
        cursor = head.cursors.get(source)
        if cursor is None or section.start > cursor:
            if not section.origin:
                self._moved |= head.gaps.get(source) != section.run
                head.gaps[source] = section.run
                return None
        elif section.end < cursor:
            return None
        self._moved |= section.end != cursor or bool(section.load)
        head.cursors[source] = section.end
        return section.load.between(cursor, section.end) if cursor and cursor > section.start else section.load

    def _apply(self, load: Load, source: str) -> None:
        if load.pageviews or load.rejected or load.skipped:
            self.head.last_event = self.core.wall
            self._rejected += [rejected for _, rejected in load.rejected]
            self._rejected += reject_late(self.core.add(load.pageviews), source, self.parser)
            self.core.out.counts["skipped:input"] += len(load.skipped)
        for _, control in load.controls:
            self.control(control)

    def _owns(self, key: str) -> bool:
        return partition_of(key, self.partitions) == self.number
