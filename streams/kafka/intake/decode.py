"""What the records of each source topic hold."""

from collections.abc import Sequence

from aiokafka import ConsumerRecord, TopicPartition
from msgspec.structs import replace

from clickprint.models.errors import ClickprintError
from clickprint.models.records import Rejected
from clickprint.streams.config.build import make_parser, make_tagger, user_named
from clickprint.streams.config.settings import Settings
from clickprint.streams.inputs.feedback import read_feedback
from clickprint.streams.inputs.tally import InputStats
from clickprint.streams.kafka.schema_registry import SchemaRegistry
from clickprint.streams.kafka.topics import topics
from clickprint.streams.monitoring.logs import log
from clickprint.streams.worker.packs import Batch, decode_batch


class BatchDecoder:
    """Decodes the records of the input, `posted` and feedback topics."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.parser = settings, make_parser(settings, make_tagger(settings))
        self.input_stats = InputStats(lambda warning: log.error("%s", warning))
        self._posted = topics(settings)["posted"].name
        self._registry = SchemaRegistry(settings)

    def decode(self, partition: TopicPartition, records: Sequence[ConsumerRecord], wall: int) -> Batch:
        """One partition's records, read at `wall`, as a batch. A bad record is rejected, and raises nothing."""
        batch, name = Batch(), f"{partition.topic}/{partition.partition}"
        if records and partition.topic == self.settings.topic:
            values, offsets, unreadable = self._registry.unframe(records, name)
            parsed = self.parser.records(values, offsets, name, wall)
            parsed.rejected += unreadable
            self.input_stats.add(parsed)
            return Batch.of(parsed, offsets)
        read = _read_posted if partition.topic == self._posted else self._read_feedback
        for record in records:
            try:
                batch.extend(read(record.value or b""), record.offset)
            except ClickprintError as error:
                batch.rejected.append((record.offset, Rejected("bad_control", str(error), name, record.offset, "")))
        return batch

    def _read_feedback(self, value: bytes) -> Batch:
        feedback = read_feedback(value)
        return Batch(commands=[(0, replace(feedback, user=feedback.user and user_named(feedback.user, self.settings)))])


def _read_posted(value: bytes) -> Batch:
    try:
        return decode_batch(value)
    except ValueError:
        raise ClickprintError("Only clickprint may write to this topic.") from None
