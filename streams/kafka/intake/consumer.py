"""Intake: reads the sources in bulk, validates, and sends each packed partition its share.

The store is the one record of how far each source is read. Intake starts from there, and goes back there
after a rebalance, a failed send, or a gap that an agent reports. Kafka's committed offsets only follow the store,
for tools that show lag.
"""

import asyncio
from contextlib import suppress
from time import monotonic

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.client import AIOKafkaClient
from aiokafka.errors import NoOffsetForPartitionError
from msgspec import Struct
from msgspec.structs import replace

from clickprint.streams.clock import wall_clock
from clickprint.streams.config.settings import Settings
from clickprint.streams.kafka.clients import connection
from clickprint.streams.kafka.intake.cursor import SourceCursor
from clickprint.streams.kafka.intake.decode import BatchDecoder
from clickprint.streams.kafka.intake.reading import FETCH_BYTES, decode_waiting, fetch
from clickprint.streams.kafka.intake.relay import ProgressTable
from clickprint.streams.kafka.intake.unpacking import limit_unpacking
from clickprint.streams.kafka.producer import FAILURES, Producer
from clickprint.streams.kafka.topic_ids import TopicState, describe
from clickprint.streams.kafka.topics import groups, topics
from clickprint.streams.monitoring.health import Health
from clickprint.streams.monitoring.logs import log
from clickprint.streams.outputs.records import Record
from clickprint.streams.stores.base import Store, StoreUnavailable
from clickprint.streams.stores.checkpoint import read_checkpoints
from clickprint.streams.worker.packs import SourceRange, Sources, encode_pack

_REFRESH_SECONDS = 0.25  # How often the topics, their ends and the store's cursors are looked up.
_REPORT_SECONDS = 0.2  # The least time between reports. An idle round takes a little longer.
_ROUND_SECONDS = 0.04  # A round costs each partition with events a commit, so they come no faster than this.
_FETCH_WAIT_MS = 50


class Status(Struct):
    """`posted` is how far the store has the `posted` topic, and `alarm` says that most records are rejected."""

    problem: str | None = "Intake has not joined its consumer group yet."
    alarm: str | None = None
    lag: int = 0
    rewinds: int = 0
    posted: int = 0
    fatal: str | None = None


class Intake(ConsumerRebalanceListener):  # type: ignore[misc]
    """Packs the source partitions that Kafka assigns to it, for a store with this many `partitions`."""

    def __init__(self, settings: Settings, store: Store, partitions: int) -> None:
        self.settings, self.store, self.partitions = settings, store, partitions
        self._producer, self.decoder = Producer(settings, store), BatchDecoder(settings)
        self.names = {role: topic.name for role, topic in topics(settings).items()}
        self.subscribed = [self.names[role] for role in ("input", "posted", "feedback")]
        self.topics: dict[str, TopicState] = {}
        self._status = Status()
        self._health = Health(self._status.problem)
        self._cursors: dict[TopicPartition, SourceCursor] = {}
        self._ends: dict[TopicPartition, int] = {}
        self._committed: dict[TopicPartition, int] = {}
        self._sources = Sources(0, [])
        self._assigned = False
        self._progress = ProgressTable(store, partitions)
        self._refreshed = self._reported = 0.0

    def on_partitions_revoked(self, revoked: object) -> None:
        self._assigned, self._cursors = False, {}

    def on_partitions_assigned(self, assigned: object) -> None:
        self._assigned, self._cursors, self._committed, self._refreshed = True, {}, {}, 0.0

    def status(self) -> Status:
        """How intake is doing now."""
        return replace(self._status, problem=self._health.problem, alarm=self.decoder.input_stats.alarm)

    async def run(self) -> None:
        """Read and pack until cancelled. Outages are waited out; lost records raise ClickprintError."""
        limit_unpacking()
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
            max_partition_fetch_bytes=FETCH_BYTES,  # The default of 1 MB a round would cap a partition's rate.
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
                    self._health.report(error)
                    self._cursors, self._refreshed = {}, 0.0
                    await asyncio.sleep(0.5)
                await asyncio.sleep(started + _ROUND_SECONDS - monotonic())
        finally:
            await self._consumer.stop()
            await self._client.close()
            await self._producer.close()

    async def _round(self) -> None:
        if not self._assigned:
            return
        if monotonic() - self._refreshed > _REFRESH_SECONDS:
            await self._refresh()
        cursors, consumer = self._cursors, self._consumer
        try:
            behind = any(cursor.waiting for cursor in cursors.values())
            fetched = not behind and await fetch(consumer, cursors, _REFRESH_SECONDS)
        except NoOffsetForPartitionError:
            return  # A new assignment, which the next refresh resumes.
        if cursors is not self._cursors:
            return
        positions = {partition: await consumer.position(partition) for partition in cursors}
        if fetched and await describe(self._client, self.subscribed) != self.topics:
            self._cursors, self._refreshed = {}, 0.0  # The records may be those of a new topic of the same name.
            return
        count, wall, packed = self.partitions, wall_clock(), {}
        for partition, batch in decode_waiting(self.decoder, cursors, wall).items():
            cursor = cursors[partition]
            end = cursor.waiting[0][0].offset if cursor.waiting else positions[partition]
            drained = self._sources.listed if end >= self._ends.get(partition, end + 1) else 0
            packed[cursor.source] = cursor.pack(batch, end, partition.partition % count, wall, drained)
        reports = [cursor.report(wall) for cursor in cursors.values()]
        due = monotonic() - self._reported > _REPORT_SECONDS
        if relaying := due and self._is_relay():
            reports = await asyncio.to_thread(self._progress.collect, reports, wall)
        sends = []
        for number in range(count):
            if relaying or any(ranges[number].batch for ranges in packed.values() if ranges):
                ranges = [own[number] if (own := packed.get(one.source)) else one.range(number) for one in reports]
                sends.append(self._send(number, ranges))
        await asyncio.gather(*sends)
        if due:
            self._reported = monotonic()
            if reports and not relaying:
                await asyncio.to_thread(self._progress.post, reports, wall)
        self._health.clear()

    async def _send(self, number: int, ranges: list[SourceRange]) -> None:
        packs = [Record(None, pack) for pack in encode_pack(self._sources, ranges)]
        await self._producer.send(self.names["packed"], number, packs)

    def _is_relay(self) -> bool:
        """Kafka chooses: it is the intake that reads the first partition of `posted`."""
        return TopicPartition(self.names["posted"], 0) in self._consumer.assignment()

    async def _refresh(self) -> None:
        """Take the ends of the sources, and resume each partition that has no valid cursor."""
        consumer, cursors, wall = self._consumer, self._cursors, wall_clock()
        self.topics = await describe(self._client, self.subscribed)
        summary = await asyncio.to_thread(self._progress.summary, wall, self._is_relay())
        sources = {
            partition: source
            for partition in consumer.assignment()
            if (source := self._source(*partition)) and partition.partition < self.topics[partition.topic].partitions
        }
        stable = await consumer.end_offsets(list(sources)) if sources else {}
        if cursors is not self._cursors or not self._assigned:
            return
        # The high watermark also covers open transactions. It is unknown until the first fetch.
        self._ends = {
            one: max(end, high) for one, end in stable.items() if (high := consumer.highwater(one)) is not None
        }
        self._sources = Sources(wall, self._sources_of("input"), self._sources_of("posted"), summary.changes)
        for partition, cursor in list(cursors.items()):
            if cursor.source != sources.get(partition) or cursor.broken(summary):
                del cursors[partition]
                self._status.rewinds += 1
        if missing := [partition for partition in sources if partition not in cursors]:
            checkpoints = await asyncio.to_thread(read_checkpoints, self.store, self.partitions)
            stable |= await consumer.end_offsets(missing)  # After the checkpoints, which must not lie past it.
            oldest = await consumer.beginning_offsets(missing)
            if cursors is not self._cursors or not self._assigned:
                return
            if await describe(self._client, self.subscribed) != self.topics:
                return
            for partition in missing:
                bounds = oldest[partition], stable[partition]
                cursors[partition] = SourceCursor.resume(
                    sources[partition], checkpoints, *bounds, self.settings.skip_lost
                )
                consumer.seek(partition, cursors[partition].next)
                log.debug("Intake reads %s/%d from offset %d.", *partition, cursors[partition].next)
        stored = {partition: cursor.stored(summary) for partition, cursor in cursors.items()}
        for partition in consumer.assignment():
            room = partition in cursors and cursors[partition].has_room(summary)
            (consumer.resume if room else consumer.pause)(partition)
        lag = (stable[one] - offset for one, offset in stored.items() if one.topic == self.names["input"])
        posted = self._source(self.names["posted"], 0) or ""
        self._status.lag, self._status.posted = sum(lag), summary.cursors.get(posted, 0)
        if stored != self._committed:
            with suppress(*FAILURES):
                await consumer.commit(stored)
                self._committed = stored
        self._refreshed = monotonic()

    def _sources_of(self, role: str) -> list[str]:
        topic = self.topics.get(name := self.names[role])
        return [source for number in range(topic.partitions if topic else 0) if (source := self._source(name, number))]

    def _source(self, topic: str, partition: int) -> str | None:
        return f"{topic}/{partition}#{self.topics[topic].id}" if topic in self.topics else None
