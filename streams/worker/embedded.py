"""The service by itself: HTTP in, SQLite for state, and files for output."""

import asyncio
from contextlib import suppress
from time import monotonic

from clickprint.models.sessions.progress import Progress
from clickprint.streams.monitoring.health import Health
from clickprint.streams.outputs.records import STREAMS, Records
from clickprint.streams.stores.base import Fenced, StoreHeld, StoreUnavailable
from clickprint.streams.worker.packs import Batch, Pack, SourceRange, Sources
from clickprint.streams.worker.service import Overloaded, Service, Unavailable

MOST_WAITING = 250_000
"""Events that may wait for a step. Past that, requests are turned away."""

_TICK_SECONDS = 0.1
_BACKLOG_SECONDS = 0.5  # After a step this long, requests have been kept waiting.
_SOURCE = "http"


class EmbeddedService(Service):
    """A request is answered when its step is committed. Requests that came meanwhile share the next step."""

    async def prepare(self) -> None:
        if self.store.claim(0) is None:
            raise StoreHeld(self.store)
        self._waiting: list[tuple[Batch, asyncio.Future[None]]] = []
        self._arrived = asyncio.Event()
        self._health, self._began, self._progress = Health(), 0.0, Progress()
        unsent = await self.on_engine(self._commit, [])
        await self.on_engine(self._publish, {stream: [] for stream in STREAMS} | (unsent or {}))

    def problem(self) -> str | None:
        return self._health.problem

    async def take(self, batch: Batch) -> None:
        if self._waiting and len(batch) + sum(len(waiting) for waiting, _ in self._waiting) > MOST_WAITING:
            raise Overloaded("Too many events are waiting. Try again in a second.")
        self._waiting.append((batch, done := asyncio.get_running_loop().create_future()))
        self._arrived.set()
        await done

    async def run(self) -> None:
        try:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_TICK_SECONDS):
                        await self._arrived.wait()
                await self._step()
        finally:
            await self.on_engine(self.engine.release)

    async def _step(self) -> None:
        taken, self._waiting = self._waiting, []
        self._arrived.clear()
        try:
            records = await self.on_engine(self._commit, [batch for batch, _ in taken])
            for _, done in taken:
                if not done.done():
                    done.set_result(None)
            if records:
                # A stop must not cancel this while it waits for the engine's thread.
                await asyncio.shield(self.on_engine(self._publish, records))
        except (StoreUnavailable, Fenced) as error:
            for _, done in taken:
                if not done.done():
                    done.set_exception(Unavailable(str(error)))
            self._health.report(error)
            await asyncio.sleep(1)
        else:
            self._health.clear()

    def _commit(self, batches: list[Batch]) -> Records | None:
        if (partition := self.engine.claim(0)) is None:
            raise Fenced
        wall = self.clock()
        source, progress, ranges = partition.checkpoint.clock.sources.get(_SOURCE), self._progress, []
        progress.time = source.progress if source else 0
        drained, self._began = wall if monotonic() - self._began < _BACKLOG_SECONDS else 0, monotonic()
        for batch in batches or [Batch()]:
            progress.read(batch.pageviews, wall)
            ranges.append(SourceRange(_SOURCE, batch, wall, progress.time if batch.pageviews else 0, drained))
        return self.engine.step(0, [Pack(Sources(wall, [_SOURCE]), ranges)])

    def _publish(self, records: Records) -> None:
        partition = self.engine.partitions[0]
        assert partition.files is not None
        partition.files.append(records)
        partition.published()
