"""The alerts that wait for the webhook, in a partition's `deliveries` table. An entry's stamp is when it is due.

A key is `QUEUED-FINDING-REVISION`. The keys are also kept here by finding, because a revision that is due
may have an earlier one that is not.
"""

import asyncio
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from clickprint.models.findings.records import Finding
from clickprint.models.findings.tracker import decode_finding
from clickprint.streams.stores.base import Store, StoreUnavailable

T = TypeVar("T")

_WINDOW = 256
_ALL = 1 << 62


class Delivery(NamedTuple):
    """One queued alert: its revision, when it was queued, and its key in the store."""

    revision: int
    queued: int
    key: str


class Backlog:
    """One partition's queue. Its calls wait out an outage of the store."""

    def __init__(self, store: Store, partition: int) -> None:
        self._store, self.partition = store, partition
        self._waiting: dict[str, set[Delivery]] = {}
        self._listed = False

    async def due(self, now: int) -> list[str]:
        """The ids of some findings with a revision that is due, the longest overdue first."""
        if not self._listed:
            self._note(await retry_until_available(self._store.oldest, self.partition, "deliveries", _ALL, _ALL))
            self._listed = True
        return self._note(await retry_until_available(self._store.oldest, self.partition, "deliveries", now, _WINDOW))

    def first(self, finding_id: str) -> Delivery | None:
        """The finding's earliest revision that waits, if any."""
        return min(self._waiting.get(finding_id, ()), default=None)

    async def read(self, delivery: Delivery) -> Finding | None:
        """The queued revision, or None if it has gone, as when its user was erased."""
        (value,) = await retry_until_available(self._store.fetch, self.partition, "deliveries", [delivery.key])
        return decode_finding(value) if value else None

    async def remove(self, finding_id: str, delivery: Delivery) -> None:
        """Take a revision out of the queue, once it is delivered or given up."""
        await retry_until_available(self._store.amend, self.partition, "deliveries", delivery.key, None)
        self._waiting[finding_id].remove(delivery)
        if not self._waiting[finding_id]:
            del self._waiting[finding_id]

    async def postpone(self, finding_id: str, until: int) -> None:
        """Put off all the finding's revisions until this time on the wall clock."""
        for delivery in list(self._waiting[finding_id]):
            await retry_until_available(self._store.postpone, self.partition, "deliveries", delivery.key, until)

    def _note(self, keys: list[str]) -> list[str]:
        findings: dict[str, None] = {}
        for key in keys:
            queued, finding_id, revision = key.split("-")
            findings[finding_id] = None
            self._waiting.setdefault(finding_id, set()).add(Delivery(int(revision), int(queued, 16), key))
        return list(findings)


async def retry_until_available(call: Callable[..., T], *arguments: object) -> T:
    """Call the store on a thread until it answers. Giving up would send a delivered alert again and again."""
    while True:
        try:
            return await asyncio.to_thread(call, *arguments)
        except StoreUnavailable:
            await asyncio.sleep(1)
