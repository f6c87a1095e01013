"""Requests with events that were refused whole, as for their size or their token.

They never reach the pipeline, so each worker counts its own, and shares the count through the store. It writes at most
twice a second, however many requests it refuses.
"""

import asyncio
from collections import Counter
from contextlib import suppress
from secrets import token_hex

from aiohttp import web
from msgspec import Struct, msgpack

from clickprint.models.state import Entry
from clickprint.models.time import DAY
from clickprint.streams.stores.base import Store, StoreUnavailable

KEPT_FOR = DAY
"""A worker's count starts again, or goes, after this long without a refusal."""

_SHARE_SECONDS = 0.5


class Refused(Struct, frozen=True):
    """`counts` by status, and the time, status and cause of the latest."""

    counts: dict[int, int] = {}
    time: int = 0
    status: int = 0
    cause: str = ""


class Refusals:
    """Counts one worker's refusals, and reads the other workers' counts from the store."""

    def __init__(self, store: Store) -> None:
        self._store, self._key = store, token_hex(8)
        self._own = self._shared = Refused()

    def note(self, status: int, cause: str, now: int) -> None:
        """Count a refusal."""
        counts = self._own.counts if self._own.time + KEPT_FOR > now else {}
        self._own = Refused(counts | {status: counts.get(status, 0) + 1}, now, status, cause)

    async def share(self) -> None:
        """Keep this worker's count in the store, until cancelled."""
        while True:
            await asyncio.sleep(_SHARE_SECONDS)
            if (own := self._own) is not self._shared:
                with suppress(StoreUnavailable):
                    await asyncio.to_thread(self._write, own)
                    self._shared = own

    def of_all_workers(self, now: int) -> Refused:
        """The sum of the counts that are kept, with the latest refusal. It blocks on the store."""
        stored = {key: msgpack.decode(value, type=Refused) for key, value in self._store.scan(0, "refusals")}
        kept = [one for one in (stored | {self._key: self._own}).values() if one.time + KEPT_FOR > now]
        latest = max(kept, key=lambda one: one.time, default=Refused())
        counts = sum((Counter(one.counts) for one in kept), Counter[int]())
        return Refused(dict(counts), latest.time, latest.status, latest.cause)

    def _write(self, own: Refused) -> None:
        self._store.amend(0, "refusals", self._key, Entry(msgpack.encode(own), own.time))
        for key in self._store.oldest(0, "refusals", own.time - KEPT_FOR, 100):
            self._store.amend(0, "refusals", key, None)


REFUSALS = web.AppKey("refusals", Refusals)
