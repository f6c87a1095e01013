"""A worker on Kafka and Redis: the Faust agent around the engine, and intake beside it."""

import asyncio
from collections.abc import Iterable
from itertools import accumulate
from time import monotonic

import msgspec

from clickprint.models.errors import ClickprintError
from clickprint.streams.kafka.agent import make_app
from clickprint.streams.kafka.clients import explained
from clickprint.streams.kafka.deployment import Deployment
from clickprint.streams.kafka.intake.consumer import Status
from clickprint.streams.kafka.intake.process import run_intake
from clickprint.streams.kafka.producer import FAILURES, Producer
from clickprint.streams.kafka.topics import check_access, ensure_topics, topics
from clickprint.streams.monitoring.health import Health
from clickprint.streams.monitoring.logs import REPEAT_SECONDS, log
from clickprint.streams.monitoring.redaction import describe_error
from clickprint.streams.outputs.records import Record, Records
from clickprint.streams.stores.base import LEASE_SECONDS, Fenced, StoreUnavailable
from clickprint.streams.worker.packs import Batch, decode_pack, encode_batch
from clickprint.streams.worker.service import Overloaded, Service, Unavailable

MOST_POSTED = 5000
"""Requests that may wait in the `posted` topic, as known up to a second ago. Past that, more are turned away."""

_STEP_BYTES = 4_000_000  # Of packs. A step of short sessions then stays well within the hold on its partition.
_STALLED_SECONDS = 30  # Longer than it takes to replace a killed worker's intake.


class KafkaService(Service):
    """Takes packs from Kafka, commits each step to Redis, and then publishes its outputs."""

    async def prepare(self) -> None:
        self._topics = topics(self.settings, self.layout.partitions)
        self._deployment = Deployment(self.settings, self.store, self.layout)
        await self._deployment.check()
        await ensure_topics(self.settings, self._topics.values())
        self.layout = self._deployment.join(await check_access(self.settings, self._topics["packed"]))
        if not self.layout.topic_ids:
            log.warning("Kafka gave no topic ids, so a topic that is deleted and made again cannot be told apart.")
        self._producer = Producer(self.settings, self.store)
        self._intake = Status()
        self._assigned: set[int] | None = None
        self._health, self._store_health = Health(), Health()
        self._rebalanced = False
        self._posted, self._quiet_until = 0, 0.0
        self._fatal: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def problem(self) -> str | None:
        if problem := self._health.problem or self._store_health.problem or self._intake.problem:
            return problem
        if self._assigned is None:
            return "The worker is waiting for Kafka to assign its partitions."
        if self._assigned - set(self.engine.partitions):
            return "The worker is loading its partitions, or waiting for another process to let go of them."
        if self._committing(_STALLED_SECONDS) < len(self._assigned):
            return f"A partition has had nothing from any worker's intake for {_STALLED_SECONDS} seconds."
        return None

    async def take(self, batch: Batch) -> None:
        name, stored = self._topics["posted"].name, self._intake.posted
        if batch.pageviews and stored and self._posted - stored > MOST_POSTED:
            raise Overloaded("Too many events are waiting. Try again in a second.")
        try:
            self._posted = await self._producer.send(name, 0, [Record(None, part) for part in encode_batch(batch)])
        except FAILURES as error:
            raise Unavailable(f"Cannot write to Kafka at {self.settings.kafka}: {describe_error(error)}.") from None

    async def run(self) -> None:
        await self.on_engine(self.engine.load)
        app = make_app(self.settings, self._deployment, self._process, self._assign)
        jobs = run_intake(self.settings, self.layout, self._on_intake), self._watch(), self._show_gauges()
        tasks = [asyncio.ensure_future(job) for job in jobs]
        try:
            with explained(self.settings):
                await app.start()
                while not app.should_stop:
                    first = asyncio.FIRST_COMPLETED
                    for ended in (await asyncio.wait([*tasks, self._fatal], timeout=0.5, return_when=first))[0]:
                        ended.result()
                raise app.crash_reason or ClickprintError("The Faust application has stopped.")
        finally:
            for task in tasks:
                task.cancel()
            await self._assign(None)
            await asyncio.gather(*tasks, app.stop(), return_exceptions=True)
            await self._producer.close()

    async def _watch(self) -> None:
        """Look at the store even when no pack arrives, and at the group after each rebalance."""
        while True:
            await asyncio.sleep(1)
            try:
                await asyncio.to_thread(self._deployment.watch_store)
                if self._assigned == set():  # It has no steps, but answers requests.
                    await self.on_engine(self.engine.load)
            except StoreUnavailable as error:
                self._store_health.report(error)
                self.metrics.store_up.set(0)
                continue
            if self._store_health.problem:
                self._store_health.clear()
                self.metrics.store_up.set(1)
            if self._rebalanced:
                self._rebalanced = False
                await self._deployment.watch_group()

    async def _show_gauges(self) -> None:
        """On a timer, so that they also tell the truth when no pack arrives."""
        while True:
            await asyncio.sleep(1)
            self.engine.show_gauges()
            self.metrics.partitions.set(self._committing(LEASE_SECONDS))

    def _committing(self, seconds: float) -> int:
        """The number of partitions with a commit in the last `seconds`. Even an idle one commits every few."""
        return sum(monotonic() - one.committed < seconds for one in self.engine.partitions.copy().values())

    def _on_intake(self, status: Status) -> None:
        self.metrics.consumer_lag.set(status.lag)
        self.metrics.rewinds.inc(max(0, status.rewinds - self._intake.rewinds))
        if status.alarm != self._intake.alarm:
            self.input_stats.alarm = status.alarm
        self._intake = status

    async def _assign(self, partitions: Iterable[int] | None) -> None:
        self._assigned = None if partitions is None else set(partitions)
        if self._assigned is None:
            await self.on_engine(self.engine.release)
        else:
            self._rebalanced = True
            log.info("Assigned partitions: %s", ", ".join(map(str, sorted(self._assigned))) or "none")

    async def _process(self, packs: dict[int, list[bytes]]) -> None:
        """Packs that cannot be applied now are dropped: the gap that they leave makes intake send them again."""
        sending = []
        try:
            while packs:
                for number, values in packs.items():
                    if records := await self.on_engine(self._step, number, _take_a_step(values)):
                        sending.append(asyncio.ensure_future(self._publish(number, records)))
                await asyncio.gather(*sending)
                packs = {number: values for number, values in packs.items() if values}
        except (*FAILURES, StoreUnavailable, Fenced) as error:
            self._health.report(error)
            await asyncio.gather(*sending, return_exceptions=True)
            await asyncio.sleep(0.5)
        except Exception as error:
            self._fatal.set_exception(error)
            raise
        else:
            self._health.clear()

    def _step(self, number: int, values: list[bytes]) -> Records | None:
        if number not in (self._assigned or ()) or number >= self.layout.partitions:
            return None
        packs = []
        for value in values:
            try:
                packs.append(decode_pack(value))
            except (msgspec.DecodeError, TypeError) as error:  # It covers no range, so intake sends that again.
                self.metrics.unreadable_packs.inc()
                if monotonic() > self._quiet_until:
                    self._quiet_until = monotonic() + REPEAT_SECONDS
                    log.error("A record in %s is no pack: %s.", self._topics["packed"].name, describe_error(error))
        return self.engine.step(number, packs)

    async def _publish(self, number: int, records: Records) -> None:
        partition = self.engine.partitions.get(number)
        if partition is None or monotonic() - partition.committed > LEASE_SECONDS / 2:
            return  # After a freeze, the next commit must first show that the partition is still ours.
        sends = [self._producer.send(self._topics[stream].name, number, some) for stream, some in records.items()]
        await asyncio.gather(*sends)
        partition.published()


def _take_a_step(values: list[bytes]) -> list[bytes]:
    """Remove and return as many of the first packs as make one step."""
    count = max(sum(size <= _STEP_BYTES for size in accumulate(len(value or b"") for value in values)), 1)
    taken, values[:] = values[:count], values[count:]
    return taken
