"""Delivers queued alerts at least once, beside the pipeline. Each finding has one task, which keeps its order."""

import asyncio
import random
from typing import TYPE_CHECKING

from aiohttp import ClientSession

from clickprint.models.findings.records import Finding
from clickprint.models.time import DAY, MINUTE, SECOND
from clickprint.streams.monitoring.logs import log
from clickprint.streams.webhook.endpoint import Endpoint, Failure
from clickprint.streams.webhook.queue import Backlog, Delivery, retry_until_available

if TYPE_CHECKING:
    from clickprint.streams.worker.service import Service

GIVE_UP_AFTER = 3 * DAY
LONGEST_WAIT = 5 * MINUTE
AT_ONCE = 16

_POLL_SECONDS = 0.2


class Webhook:
    """Sends the queued alerts of the partitions that a service holds."""

    def __init__(self, service: "Service") -> None:
        self._service, self._endpoint = service, Endpoint(service.settings)
        self._backlogs: dict[int, Backlog] = {}
        self._sending: dict[str, asyncio.Task[None]] = {}
        self._slots = asyncio.Semaphore(AT_ONCE)
        self._paused_until = 0
        self._gone = False  # After a 410, Standard Webhooks says to stop sending.

    async def run(self) -> None:
        """Work until cancelled. What was not delivered by then stays in the store."""
        async with self._endpoint.connect() as session:
            try:
                while True:
                    await self._poll(session)
                    await asyncio.sleep(_POLL_SECONDS)
            finally:
                for task in self._sending.values():
                    task.cancel()
                await asyncio.gather(*self._sending.values(), return_exceptions=True)

    async def _poll(self, session: ClientSession) -> None:
        service = self._service
        # Finished tasks are dropped only here, before the store is read. Otherwise a read from just before an alert
        # was postponed would start it again at once.
        for finding_id in [finding_id for finding_id, task in self._sending.items() if task.done()]:
            self._sending.pop(finding_id).result()
        counts = await retry_until_available(self._count, service.held_partitions())
        service.metrics.pending_deliveries.set(sum(counts.values()))
        self._backlogs = {
            partition: self._backlogs.get(partition) or Backlog(service.store, partition)
            for partition, count in counts.items()
            if count
        }
        for backlog in filter(self._may_send, self._backlogs.values()):
            for finding_id in await backlog.due(service.clock()):
                if finding_id not in self._sending:
                    self._sending[finding_id] = asyncio.create_task(self._send(session, backlog, finding_id))

    def _count(self, partitions: list[int]) -> dict[int, int]:
        return {partition: self._service.store.count(partition, "deliveries") for partition in partitions}

    def _may_send(self, backlog: Backlog) -> bool:
        service = self._service
        ours = backlog.partition in service.held_partitions()
        return ours and not (service.settings.shadow or self._gone) and service.clock() >= self._paused_until

    async def _send(self, session: ClientSession, backlog: Backlog, finding_id: str) -> None:
        """Send a finding's revisions in order, until one fails."""
        async with self._slots:
            while (delivery := backlog.first(finding_id)) and self._may_send(backlog):
                finding = await backlog.read(delivery)
                failure = await self._attempt(session, finding) if finding and self._wanted(finding) else None
                if failure and (retry := self._retry_time(finding_id, delivery, failure)):
                    await backlog.postpone(finding_id, retry)
                    return
                await backlog.remove(finding_id, delivery)

    def _wanted(self, finding: Finding) -> bool:
        """That a finding expired matters to a SIEM, and is noise to people in a channel."""
        return finding.status != "expired" or self._endpoint.format != "slack"

    async def _attempt(self, session: ClientSession, finding: Finding) -> Failure | None:
        service = self._service
        with service.metrics.delivery_seconds.time():
            failure = await self._endpoint.post(session, finding)
        service.metrics.deliveries.labels("failed" if failure else "delivered").inc()
        if self._gone:
            return failure  # It was already under way, and must not replace the cause that is shown.
        if failure and failure.gone:
            self._gone = True
            log.error("%s", failure.cause)
        elif failure and failure.cause != service.delivery_problem:
            log.warning("%s Alerts are kept and tried again.", failure.cause)
        elif service.delivery_problem and not failure:
            log.info("The webhook's receiver takes alerts again.")
        service.delivery_problem = failure.cause if failure else None
        if failure and failure.pause:
            self._paused_until = max(self._paused_until, service.clock() + failure.pause)
        return failure

    def _retry_time(self, finding_id: str, delivery: Delivery, failure: Failure) -> int | None:
        now = self._service.clock()
        if failure.gone or now - delivery.queued < GIVE_UP_AFTER:
            return now + max(backoff(now - delivery.queued), failure.pause)
        self._service.metrics.deliveries.labels("abandoned").inc()
        log.error("Gave up on the alert %s-%d. %s", finding_id, delivery.revision, failure.cause)
        return None


def backoff(age: int) -> int:
    """The wait before retrying an alert of this age. Growing with the age makes it exponential without a counter."""
    return int(min(max(age, SECOND), LONGEST_WAIT) * random.uniform(0.5, 1))
