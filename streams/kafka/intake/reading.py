"""Taking records from Kafka a little at a time, so that no backlog can fill the memory or hold up a round."""

from collections.abc import Mapping
from time import monotonic

from aiokafka import AIOKafkaConsumer, TopicPartition

from clickprint.streams.inputs.limits import KIB, MIB
from clickprint.streams.kafka.intake.cursor import SourceCursor
from clickprint.streams.kafka.intake.decode import BatchDecoder
from clickprint.streams.worker.packs import Batch

_RECORDS_A_CALL = 128
FETCH_BYTES = 4 * MIB
_CHUNK_BYTES = 512 * KIB
_DECODE_SECONDS = 0.25


async def fetch(consumer: AIOKafkaConsumer, cursors: Mapping[TopicPartition, SourceCursor], wait: float) -> bool:
    """Add a few megabytes of records to the cursors' `waiting`, waiting up to `wait` seconds. Return whether any came.

    aiokafka unpacks what it has fetched only as far as it is asked to, which is why each call asks for few records.
    """
    total = 0
    while total < FETCH_BYTES:
        fetched = await consumer.getmany(timeout_ms=0 if total else int(wait * 1000), max_records=_RECORDS_A_CALL)
        if not fetched:
            break
        for partition, records in fetched.items():
            size = sum([len(record.value or b"") for record in records])
            total += size + len(records)
            if cursor := cursors.get(partition):
                cursor.waiting += [records] if size <= _CHUNK_BYTES else [[record] for record in records]
    return total > 0


def decode_waiting(
    decoder: BatchDecoder, cursors: Mapping[TopicPartition, SourceCursor], wall: int
) -> dict[TopicPartition, Batch]:
    """A batch for each cursor, of as many waiting records as can be decoded in a moment."""
    batches, deadline = {partition: Batch() for partition in cursors}, monotonic() + _DECODE_SECONDS
    for partition, cursor in cursors.items():
        while cursor.waiting and monotonic() < deadline:
            batches[partition].extend(decoder.decode(partition, cursor.waiting.popleft(), wall))
    return batches
