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
from clickprint.streams.kafka.topics import topics
from clickprint.streams.monitoring.health import log
from clickprint.streams.worker.packs import Load, decode_load


class Loader:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.parser = settings, make_parser(settings, make_tagger(settings))
        self.tally = InputStats(lambda warning: log.error("%s", warning))
        self._posted = topics(settings)["posted"].name

    def load(self, partition: TopicPartition, records: Sequence[ConsumerRecord], wall: int) -> Load:
        load, name = Load(), f"{partition.topic}/{partition.partition}"
        if records and partition.topic == self.settings.topic:
            offsets = [record.offset for record in records]
            parsed = self.parser.records([record.value for record in records], offsets, name, wall)
            self.tally.add(parsed)
            return Load.of(parsed, offsets)
        read = _read_posted if partition.topic == self._posted else self._read_feedback
        for record in records:
            try:
                load.extend(read(record.value or b""), record.offset)
            except ClickprintError as error:
                load.rejected.append((record.offset, Rejected("bad_control", str(error), name, record.offset, "")))
        return load

    def _read_feedback(self, value: bytes) -> Load:
        feedback = read_feedback(value)
        return Load(controls=[(0, replace(feedback, user=feedback.user and user_named(feedback.user, self.settings)))])


def _read_posted(value: bytes) -> Load:
    try:
        return decode_load(value)
    except ValueError:
        raise ClickprintError("Only clickprint may write to this topic.") from None
