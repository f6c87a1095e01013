"""Intake: reads the sources in bulk, validates, and sends each packed partition its share.

The store is the one record of how far each source is read. Intake starts from there, and goes back there
after a rebalance, a failed send, or a gap that an agent reports. Kafka's committed offsets only follow the store,
for tools that show lag.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from time import monotonic
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.client import AIOKafkaClient
from aiokafka.errors import NoOffsetForPartitionError
from msgspec.structs import replace

from clickprint.models.errors import ClickprintError
from clickprint.models.records import Rejected
from clickprint.streams.feedback import read_feedback
from clickprint.streams.kafka.clients import connection
from clickprint.streams.kafka.reading import Reading
from clickprint.streams.kafka.sender import FAILURES, Sender
from clickprint.streams.kafka.topic_ids import TopicState, describe
from clickprint.streams.kafka.topics import groups, topics
from clickprint.streams.outputs import Record
from clickprint.streams.packs import Load, Section, Sources, decode_load, encode_pack
from clickprint.streams.service import Service, Trouble
from clickprint.streams.stores.base import StoreUnavailable
from clickprint.streams.stores.head import Head

_LOOK_SECONDS = 0.25  # How often the topics, their ends and the store's cursors are looked up.
_ROUND_SECONDS = 0.04  # Each round costs every partition a commit, so they come no faster than this.
_FETCH_WAIT_MS = 50


class Intake(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, service: Service, sender: Sender) -> None:
        self.service, self.sender, self.settings = service, sender, service.settings
        self.names = {role: topic.name for role, topic in topics(self.settings).items()}
        self.subscribed = [self.names[role] for role in ("input", "posted", "feedback")]
        self.trouble = Trouble("Intake has not joined its consumer group yet.")
        self.topics: dict[str, TopicState] = {}
        self.heads: list[Head] = []
        self._readings: dict[TopicPartition, Reading] = {}
        self._ends: dict[TopicPartition, int] = {}
        self._committed: dict[TopicPartition, int] = {}
        self._sources = Sources(0, [])
        self._assigned = False
        self._looked = 0.0

    def on_partitions_revoked(self, revoked: object) -> None:
        self._assigned, self._readings = False, {}

    def on_partitions_assigned(self, assigned: object) -> None:
        self._assigned, self._readings, self._committed, self._looked = True, {}, {}, 0.0

    def source(self, topic: str, partition: int) -> str | None:
        return f"{topic}/{partition}#{self.topics[topic].id}" if topic in self.topics else None

    async def run(self) -> None:
        self._consumer = AIOKafkaConsumer(
            **connection(self.settings),
            group_id=groups(self.settings)[0],
            enable_auto_commit=False,
            auto_offset_reset="none",
            isolation_level="read_committed",
            session_timeout_ms=10_000,
            heartbeat_interval_ms=1000,
            max_poll_interval_ms=24 * 3_600_000,
            fetch_max_wait_ms=_FETCH_WAIT_MS,
        )
        self._client = AIOKafkaClient(**connection(self.settings))  # Its requests do not queue behind a fetch.
        try:
            await self._client.bootstrap()
            self._consumer.subscribe(self.subscribed, listener=self)
            await self._consumer.start()
            while True:
                started = monotonic()
                try:
                    await self._round()
                except (*FAILURES, StoreUnavailable) as error:
                    self.trouble.report(error)
                    self._readings, self._looked = {}, 0.0
                    await asyncio.sleep(0.5)
                await asyncio.sleep(started + _ROUND_SECONDS - monotonic())
        finally:
            await self._consumer.stop()
            await self._client.close()

    async def _round(self) -> None:
        if not self._assigned:
            return
        if monotonic() - self._looked > _LOOK_SECONDS:
            await self._look()
        readings, consumer = self._readings, self._consumer
        try:
            fetched = await consumer.getmany(timeout_ms=int(_LOOK_SECONDS * 1000))
        except NoOffsetForPartitionError:
            return  # A new assignment, which the next look resumes.
        if readings is not self._readings:
            return
        positions = {partition: await consumer.position(partition) for partition in readings}
        if fetched and await describe(self._client, self.subscribed) != self.topics:
            self._readings, self._looked = {}, 0.0  # The records may be those of a new topic of the same name.
            return
        count, wall = self.service.layout.partitions, self.service.clock()
        shares: list[list[Section]] = [[] for _ in range(count)]
        for partition, reading in readings.items():
            load, end = self._parse(partition, fetched.get(partition, ()), wall), positions[partition]
            reading.progress = load.mark_old(reading.progress, wall)
            progress = reading.progress if load.pageviews else 0
            drained = self._sources.listed if end >= self._ends.get(partition, end + 1) else 0
            covers = reading.next, end, reading.run, reading.origin
            for sections, share in zip(shares, load.shares(count, partition.partition % count), strict=True):
                sections.append(Section(reading.source, share, wall, progress, drained, *covers))
            reading.next, reading.origin = end, False
        if readings:
            packs = [[Record(None, pack) for pack in encode_pack(self._sources, sections)] for sections in shares]
            await asyncio.gather(*(self.sender.send(self.names["packed"], *lane) for lane in enumerate(packs)))
        self.trouble.clear()

    async def _look(self) -> None:
        """Take the ends of the sources, and resume each partition that has no sound reading."""
        consumer, readings, wall = self._consumer, self._readings, self.service.clock()
        self.topics = await describe(self._client, self.subscribed)
        self.heads = heads = await asyncio.to_thread(self.service.reader.heads)
        sources = {
            partition: source
            for partition in consumer.assignment()
            if (source := self.source(*partition)) and partition.partition < self.topics[partition.topic].partitions
        }
        stable = await consumer.end_offsets(list(sources)) if sources else {}
        if readings is not self._readings or not self._assigned:
            return
        # The high watermark also covers open transactions. It is unknown until the first fetch.
        self._ends = {
            one: max(end, high) for one, end in stable.items() if (high := consumer.highwater(one)) is not None
        }
        self._sources = Sources(wall, self._sources_of("input"), self._sources_of("posted"))
        for partition, reading in list(readings.items()):
            if reading.source != sources.get(partition) or reading.broken(heads):
                del readings[partition]
                self.service.metrics.rewinds.inc()
        if missing := [partition for partition in sources if partition not in readings]:
            oldest = await consumer.beginning_offsets(missing)
            if readings is not self._readings or not self._assigned:
                return
            if await describe(self._client, self.subscribed) != self.topics:
                return
            for partition in missing:
                bounds = oldest[partition], stable[partition]
                readings[partition] = Reading.resume(sources[partition], heads, *bounds, self.settings.skip_lost)
                consumer.seek(partition, readings[partition].next)
        stored = {partition: reading.stored(heads) for partition, reading in readings.items()}
        for partition in consumer.assignment():
            room = partition in readings and readings[partition].has_room(heads)
            (consumer.resume if room else consumer.pause)(partition)
        lag = (stable[one] - offset for one, offset in stored.items() if one.topic == self.names["input"])
        self.service.metrics.consumer_lag.set(sum(lag))
        if stored != self._committed:
            with suppress(*FAILURES):
                await consumer.commit(stored)
                self._committed = stored
        self._looked = monotonic()

    def _sources_of(self, role: str) -> list[str]:
        topic = self.topics.get(name := self.names[role])
        return [source for number in range(topic.partitions if topic else 0) if (source := self.source(name, number))]

    def _parse(self, partition: TopicPartition, records: Sequence[Any], wall: int) -> Load:
        load, name = Load(), f"{partition.topic}/{partition.partition}"
        if records and partition.topic == self.names["input"]:
            offsets = [record.offset for record in records]
            parsed = self.service.parser.records([record.value for record in records], offsets, name, wall)
            self.service.tally.add(parsed)
            return Load.of(parsed, offsets)
        for record in records:
            try:
                if partition.topic == self.names["posted"]:
                    load.extend(decode_load(record.value), record.offset)
                else:
                    feedback = read_feedback(record.value or b"")
                    user = feedback.user and self.service.user_named(feedback.user)
                    load.controls.append((record.offset, replace(feedback, user=user)))
            except (ClickprintError, ValueError, TypeError) as error:
                detail = (
                    str(error) if isinstance(error, ClickprintError) else "Only clickprint may write to this topic."
                )
                load.rejected.append((record.offset, Rejected("bad_control", detail, name, record.offset, "")))
        return load
