"""Writing to Kafka in batches, with a new producer after any failure."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError

from clickprint.streams.config.settings import Settings
from clickprint.streams.kafka.clients import REQUEST_SECONDS, connection
from clickprint.streams.kafka.signature import Signature
from clickprint.streams.kafka.topics import topics
from clickprint.streams.outputs.records import Record
from clickprint.streams.stores.base import Store
from clickprint.streams.worker.packs import RECORD_BYTES

FAILURES = (KafkaError, TimeoutError, OSError)


class Producer:
    """Connects on first use. A failed `send` raises one of FAILURES.

    Given the `store`, it signs the records of `packed` and `posted` with a header that names the deployment.
    """

    def __init__(self, settings: Settings, store: Store | None = None) -> None:
        self._settings = settings
        signed = [topics(settings)[role].name for role in ("packed", "posted")]
        self._headers = {name: [Signature.of(store).header()] for name in signed} if store else {}
        self._producer: AIOKafkaProducer | None = None
        self._starting = asyncio.Lock()

    async def send(self, topic: str, lane: int, records: Iterable[Record]) -> int:
        """Write in order to the partition for `lane`. Return the last batch's offset once all replicas have it."""
        producer = None
        try:
            async with asyncio.timeout(REQUEST_SECONDS):  # An idempotent producer would retry for ever.
                producer = await self._started()
                partition, offset = lane % len(await producer.partitions_for(topic)), 0
                for batch in _batches(producer, records, self._headers.get(topic, [])):
                    offset = (await (await producer.send_batch(batch, topic, partition=partition))).offset
                return offset
        except FAILURES:
            if producer is self._producer:
                await self.close()
            raise

    async def close(self) -> None:
        """Disconnect, waiting at most a second for what is unsent."""
        if producer := self._producer:
            self._producer = None
            with suppress(*FAILURES):
                async with asyncio.timeout(1):
                    await producer.stop()
            await producer.client.close()

    async def _started(self) -> AIOKafkaProducer:
        async with self._starting:
            if self._producer is None:
                compression = self._settings.kafka_compression
                producer = AIOKafkaProducer(
                    **connection(self._settings),
                    enable_idempotence=True,
                    compression_type=None if compression == "none" else compression,
                    max_batch_size=RECORD_BYTES,
                )
                try:
                    await producer.start()
                except BaseException:
                    await producer.client.close()
                    raise
                self._producer = producer
            return self._producer


def _batches(
    producer: AIOKafkaProducer, records: Iterable[Record], common: list[tuple[str, bytes]]
) -> Iterable[object]:
    batch = producer.create_batch()
    for record in records:
        key, headers = record.key.encode() if record.key else None, [*record.headers, *common]
        while batch.append(timestamp=None, key=key, value=record.value, headers=headers) is None:
            yield batch
            batch = producer.create_batch()
    yield batch
