"""One partition while a worker holds it: packs go in, and each step comes out as one commit."""

from collections.abc import Iterable
from time import monotonic

from msgspec import msgpack
from msgspec.structs import replace

from clickprint.models.pipeline.commands import Command, Forget
from clickprint.models.pipeline.driver import Pipeline
from clickprint.models.pipeline.step import Outputs
from clickprint.models.records import Rejected
from clickprint.models.state import Entry, Writes
from clickprint.models.time import SECOND
from clickprint.streams.config.settings import Settings
from clickprint.streams.outputs.erasure import Eraser
from clickprint.streams.outputs.files import OutputFiles
from clickprint.streams.outputs.records import Records, encode
from clickprint.streams.stores.base import PartitionReader
from clickprint.streams.stores.checkpoint import Checkpoint
from clickprint.streams.stores.mailbox import Mailbox
from clickprint.streams.stores.recent import note_input
from clickprint.streams.stores.session_log import SessionLog
from clickprint.streams.worker.neighbours import Neighbours
from clickprint.streams.worker.packs import Batch, Pack, SourceRange
from clickprint.streams.worker.repartitioned import not_yet_counted

_FEWEST_CLOSES = 1000  # Sessions that a step may close, however few events it took.
_QUIET_SECONDS = 2  # An idle partition commits this often, which renews its hold.
_SWEEP_EVERY = 2 * SECOND
_ERASING_SHARE = 0.005  # Of the time. Users expire less often if rewriting the output files would take more.

_decode_outbox = msgpack.Decoder(Records).decode


class Partition:
    """`unsent` holds outputs that are committed but not known to be published. A state folder has `files`."""

    def __init__(
        self,
        state: PartitionReader,
        partitions: int,
        checkpoint: Checkpoint,
        pipeline: Pipeline,
        settings: Settings,
    ) -> None:
        self.number, self.partitions, self.checkpoint, self.pipeline = state.partition, partitions, checkpoint, pipeline
        self.settings, self._neighbours = settings, Neighbours(state.store, state.partition, partitions)
        pipeline.accounts.cached_bytes //= partitions
        pipeline.logins.partitions = self._neighbours if partitions > 1 else None
        [outbox] = state.fetch("outbox", ["outbox"])
        self.unsent: Records = _decode_outbox(outbox) if outbox else {}
        self.erased: list[str] = []
        self.committed = 0.0
        self._rejected: list[Rejected] = []
        self._log = SessionLog(state, settings.retention)
        self._mailbox = Mailbox(state, partitions, pipeline.across)
        self._moved = False
        self._swept = 0
        self._next_user_expiry = 0.0
        folder = settings.state
        self.files = OutputFiles(folder, settings.output_megabytes, settings.retention) if folder else None
        self._pieces: dict[str, SourceRange] = {}

    def take(self, packs: Iterable[Pack], wall: int) -> None:
        """Run what is new in the packs through the pipeline, and move event time on. `wall` is the wall clock."""
        checkpoint, pipeline = self.checkpoint, self.pipeline
        pipeline.step.wall = wall
        self._mailbox.exchange(wall)
        for pack in packs:
            if pack.sources.listed > checkpoint.listed:
                checkpoint.listed = pack.sources.listed
                checkpoint.clock.expect(pack.sources.names, pack.sources.optional)
            for part in pack.ranges:
                if (part.pieces == 1 or self._completes(part)) and (batch := self._unseen(part)) is not None:
                    self._apply(batch)
                    checkpoint.clock.report(part.source, part.progress, part.wall, part.drained)
        pipeline.advance(checkpoint.clock.advance(wall), max(_FEWEST_CLOSES, pipeline.step.out.counts["accepted"]))
        if abs(wall - self._swept) > _SWEEP_EVERY:
            self._swept = wall
            self.erased += pipeline.erasure.expire(users=monotonic() >= self._next_user_expiry)
            if self.files:
                self.files.expire()

    def execute(self, command: Command) -> None:
        """Carry out a command as part of the current step."""
        if isinstance(command, Forget):
            self._mailbox.recall()
        self.erased += self.pipeline.apply(command, self._neighbours.owns)
        if isinstance(command, Forget):
            self._log.erase(command.key)

    def finish(self, force: bool = False) -> tuple[Outputs, Writes] | None:
        """End the step, and give what to commit. None if only the clock has moved, and not for long."""
        checkpoint, pipeline, (out, writes) = self.checkpoint, self.pipeline, self.pipeline.drain()
        writes |= self._mailbox.drain(pipeline.step.wall)
        for rejected in self._rejected:
            out.counts["rejected:" + rejected.reason] += 1
        records = encode(out, self._rejected, self.settings)
        self._rejected = []
        writes["identifications"] = self._log.drain(out, records.get("identifications", ()), pipeline.step.wall)
        quiet = monotonic() - self.committed < _QUIET_SECONDS
        if quiet and not (force or self._moved or records or self.unsent or any(writes.values())):
            return None
        self._moved = False
        for stream, some in records.items():
            self.unsent[stream] = self.unsent.get(stream, []) + some
        if self.files and self.erased:
            self._erase_outputs(self.files)
        writes["outbox"] = {"outbox": Entry(msgpack.encode(self.unsent)) if self.unsent else None}
        for finding in out.findings if self.settings.webhook else ():
            key = f"{pipeline.step.wall:016x}-{finding.id}-{finding.revision:06d}"
            writes.setdefault("deliveries", {})[key] = Entry(msgpack.encode(finding), pipeline.step.wall)
        writes.setdefault("head", {})
        if out.identifications and (calibration := pipeline.scorer.calibration()):
            checkpoint.calibrated, writes["head"]["calibration"] = pipeline.step.wall, Entry(calibration)
        note_input(checkpoint.recent, out.counts, pipeline.step.wall)
        checkpoint.count(out.counts)
        checkpoint.open_sessions, checkpoint.open_findings = len(pipeline.sessions.open), len(pipeline.findings.open)
        checkpoint.updated = pipeline.step.wall
        writes["head"]["head"] = Entry(msgpack.encode(checkpoint))
        return out, writes

    def published(self) -> None:
        """Note that `unsent` has been published, so that the next commit empties the outbox."""
        self.unsent, self._moved = {}, True

    def _erase_outputs(self, files: OutputFiles) -> None:
        """This comes before the commit, so that no crash can leave an erased user in the files."""
        started, eraser = monotonic(), Eraser(self.erased)
        files.erase(eraser)
        for stream, records in self.unsent.items():
            self.unsent[stream] = [
                replace(record, value=value) for record in records for value in eraser.clean(stream, [record.value])
            ]
        self._next_user_expiry = monotonic() + (monotonic() - started) / _ERASING_SHARE

    def _completes(self, part: SourceRange) -> bool:
        """Gather a range's pieces, and give the last one the whole batch. If one is missed, the range leaves a gap."""
        before = self._pieces.pop(part.source, None)
        if part.piece:
            if not before or (before.run, before.start, before.piece + 1) != (part.run, part.start, part.piece):
                return False
            before.batch.extend(part.batch)
            part.batch = before.batch
        if part.piece + 1 < part.pieces:
            self._pieces[part.source] = part
        return part.piece + 1 == part.pieces

    def _unseen(self, part: SourceRange) -> Batch | None:
        """What is new in a range. None if it is stale, or if it starts past the next offset."""
        checkpoint, source = self.checkpoint, part.source
        cursor = checkpoint.cursors.get(source)
        if cursor is None or part.start > cursor:
            if not part.origin:
                self._moved |= checkpoint.gaps.get(source) != part.run
                checkpoint.gaps[source] = part.run
                return None
        elif part.end < cursor:
            return None
        self._moved |= part.end != cursor or bool(part.batch)
        checkpoint.cursors[source] = part.end
        batch = part.batch.between(cursor, part.end) if cursor and cursor > part.start else part.batch
        if restored := checkpoint.restored.get(source):
            for cursors in restored:
                batch = not_yet_counted(batch, source, cursors)
            if part.end >= max(map(max, restored)):
                del checkpoint.restored[source]
        return batch

    def _apply(self, batch: Batch) -> None:
        if batch.pageviews or batch.rejected or batch.skipped:
            self.checkpoint.last_event = self.pipeline.step.wall
            self._rejected += [rejected for _, rejected in batch.rejected]
            self.pipeline.step.out.counts["skipped:input"] += len(batch.skipped)
        if batch.pageviews or batch.claims:
            self.pipeline.add(batch.pageviews, batch.claims)
        for _, reason, count in batch.unlisted:
            self.pipeline.step.out.counts["rejected:" + reason] += count
        for _, command in batch.commands:
            self.execute(command)
