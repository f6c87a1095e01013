"""What the records of each source topic hold."""

from collections.abc import Sequence
from operator import attrgetter

from aiokafka import ConsumerRecord, TopicPartition
from msgspec.structs import replace

from clickprint.models.errors import ClickprintError
from clickprint.models.records import Rejected
from clickprint.streams.config.build import make_parser, make_tagger, user_named
from clickprint.streams.config.settings import Settings
from clickprint.streams.inputs.feedback import read_feedback
from clickprint.streams.inputs.limits import KIB, MIB
from clickprint.streams.inputs.parser import FUTURE, Parsed
from clickprint.streams.inputs.stats import InputStats
from clickprint.streams.kafka.intake.unpacking import BATCH_BYTES, UNREADABLE
from clickprint.streams.kafka.schema_registry import SchemaRegistry
from clickprint.streams.kafka.topics import topics
from clickprint.streams.monitoring.logs import log
from clickprint.streams.worker.packs import POSTED_BYTES, Batch, decode_batch

FEEDBACK_BYTES = 64 * KIB

_SENT, _TIME = attrgetter("timestamp"), attrgetter("time")
_UNREADABLE = (
    f"The compressed batch that ends at this offset is damaged, or over {BATCH_BYTES // MIB} MiB once unpacked. "
    "None of its records was read."
)
_FUTURE = "The timestamp is over ten minutes after the record's own in Kafka: check its clock, or --timezone."


class BatchDecoder:
    """Decodes the records of the input, `posted` and feedback topics."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.parser = settings, make_parser(settings, make_tagger(settings))
        self.input_stats = InputStats(lambda warning: log.error("%s", warning))
        self._posted = topics(settings)["posted"].name
        self._registry = SchemaRegistry(settings)

    def decode(self, partition: TopicPartition, records: Sequence[ConsumerRecord], wall: int) -> Batch:
        """Some records of one partition, read at `wall`, as a batch. A bad record is rejected, and raises nothing."""
        batch, name = Batch(), f"{partition.topic}/{partition.partition}"
        if partition.topic == self.settings.topic:
            return self._decode_input(records, name, wall)
        read = _read_posted if partition.topic == self._posted else self._read_feedback
        for record in records:
            try:
                batch.extend(read(record.value or b""), record.offset)
            except ClickprintError as error:
                batch.rejected.append((record.offset, Rejected("bad_control", str(error), name, record.offset, "")))
        return batch

    def _decode_input(self, records: Sequence[ConsumerRecord], name: str, wall: int) -> Batch:
        readable = [record for record in records if record.value is not UNREADABLE]
        values, offsets, refused = self._registry.unframe(readable, name)
        unreadable = [record.offset for record in records if record.value is UNREADABLE]
        refused += [Rejected("too_large", _UNREADABLE, name, offset, "") for offset in unreadable]
        parsed = self.parser.records(values, offsets, name, wall)
        parsed.rejected += refused
        self._reject_future(parsed, readable, name)
        self.input_stats.add(parsed)
        return Batch.of(parsed, offsets)

    def _reject_future(self, parsed: Parsed, records: Sequence[ConsumerRecord], name: str) -> None:
        """In a backlog the wall clock tells nothing about a fast clock, but the time when its record was sent does."""
        # Kafka's timestamps are in milliseconds, and -1 stands for none.
        earliest = min(map(_SENT, records), default=0) * 1000
        if max(map(_TIME, parsed.pageviews), default=0) <= earliest + FUTURE:
            return
        latest = {record.offset: record.timestamp * 1000 + FUTURE for record in records if record.timestamp > 0}
        if ahead := [one for one in parsed.pageviews if one.time > latest.get(one.offset, one.time)]:
            parsed.pageviews = [one for one in parsed.pageviews if one.time <= latest.get(one.offset, one.time)]
            for one in ahead:
                parsed.rejected.append(Rejected("future", _FUTURE, name, one.offset, self.parser.excerpt(one)))

    def _read_feedback(self, value: bytes) -> Batch:
        if len(value) > FEEDBACK_BYTES:
            raise ClickprintError(f"The record is longer than the limit of {FEEDBACK_BYTES:,} bytes.")
        feedback = read_feedback(value)
        return Batch(commands=[(0, replace(feedback, user=feedback.user and user_named(feedback.user, self.settings)))])


def _read_posted(value: bytes) -> Batch:
    try:
        if len(value) <= POSTED_BYTES:
            return decode_batch(value)
    except ValueError:
        pass
    raise ClickprintError("This release cannot read the record. Only clickprint may write to this topic.")
