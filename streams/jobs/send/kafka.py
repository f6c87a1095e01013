"""Kafka as the destination of `send`: one event a record, keyed by user, else client."""

import asyncio
import logging
from collections import defaultdict

from aiokafka.partitioner import murmur2

from clickprint.models.errors import ClickprintError
from clickprint.models.records import Pageview
from clickprint.streams.inputs.cache import BoundedCache
from clickprint.streams.inputs.item_key import key_check
from clickprint.streams.jobs.send.sender import encoded
from clickprint.streams.kafka.clients import REQUEST_SECONDS, explained
from clickprint.streams.kafka.producer import Producer
from clickprint.streams.kafka.topics import ensure_topics, topics
from clickprint.streams.outputs.records import Record


class ToKafka(Producer):
    """The input topic as the destination of `send`."""

    skipped = rejected = 0

    async def open(self) -> None:
        """Connect, and make the topic if it is missing. Raises ClickprintError if Kafka refuses."""
        logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # A failure gets a sentence of ours.
        await ensure_topics(self._settings, [topics(self._settings)["input"]])
        with explained(self._settings):
            count = len(await (await self._started()).partitions_for(self._settings.topic))
        # As Java's producer chooses, so that a user's events stay together whoever sends them.
        self._partitions: BoundedCache[str, int] = BoundedCache(
            lambda key: (murmur2(key.encode()) & 0x7FFFFFFF) % count, 1 << 17
        )

    async def write(self, pageviews: list[Pageview]) -> None:
        """Return once every partition has its share, so that none falls behind. Raises ClickprintError on failure."""
        by_partition: defaultdict[int, list[Record]] = defaultdict(list)
        for pageview, value in zip(pageviews, encoded(pageviews, key_check(self._settings.item_key)), strict=True):
            key = pageview.user or pageview.client or ""
            by_partition[self._partitions[key]].append(Record(key, value))
        sends = [self.send(self._settings.topic, partition, records) for partition, records in by_partition.items()]
        with explained(self._settings):
            for outcome in await asyncio.gather(*sends, return_exceptions=True):
                if isinstance(outcome, TimeoutError):
                    raise ClickprintError(
                        f"Kafka at {self._settings.kafka} did not answer for {REQUEST_SECONDS} seconds."
                    )
                if isinstance(outcome, BaseException):
                    raise outcome
