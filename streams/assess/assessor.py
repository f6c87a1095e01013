"""Answers a worker's `assess` requests quickly, however busy its engine is.

Nothing here waits for the engine. Requests have their own threads and their own connection to the store, and they read
what was last committed, so a worker can answer for a partition that it does not hold.

What is left to wait for is Python's global lock. A thread gives it up at each system call, some dozens of times for a
request, and gets it back from a busy engine only after the switch interval, by default 5 ms. So the interval is
shortened: a little while the worker listens, which lets the event loop notice a request, and much while one is under
way. Left that short, it would cost the engine throughput.
"""

import asyncio
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from clickprint.models.alerting.records import Decision
from clickprint.models.ids import partition_of
from clickprint.models.records import Pageview
from clickprint.streams.assess.decision import SKIPPED, decide
from clickprint.streams.assess.question import QuestionParser
from clickprint.streams.stores.base import PartitionReader
from clickprint.streams.stores.histories import read_history
from clickprint.streams.stores.schema import open_store
from clickprint.streams.worker.service import Overloaded, Service, Unavailable

MOST_WAITING = 256
"""Requests under way. Past that an answer would come too late to be of use, so more are turned away."""

_THREADS = 4  # So that round trips to a distant store overlap.
_SWITCH_SECONDS, _SWITCH_SECONDS_WHILE_ASKED = 0.0003, 0.00005


class Assessor:
    """Decides on requests in a pool of threads. Use it from the service's event loop, and close it afterwards."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._parser = QuestionParser(service.settings.input_options(), service.tagger)
        self._store = open_store(service.settings)  # On SQLite, the service's connection is locked during a commit.
        self._threads = ThreadPoolExecutor(_THREADS, "assess")
        self._waiting, self._usual_switch = 0, sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)

    async def assess(self, data: bytes) -> Decision:
        """Decide on the pageview in a request's body.

        Raises Overloaded, Unavailable or StoreUnavailable if it cannot do so now, and ClickprintError for a bad body.
        """
        decision = SKIPPED
        if pageview := self._parser.read(data, self._service.clock()):
            with self._under_way():
                decision = await asyncio.get_running_loop().run_in_executor(self._threads, self._decide, pageview)
        self._service.metrics.decisions.labels(decision.decision).inc()
        return decision

    def close(self) -> None:
        """Give up the threads and the connection. Requests that are still waiting get no answer."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._store.close()
        sys.setswitchinterval(self._usual_switch)

    @contextmanager
    def _under_way(self) -> Iterator[None]:
        if self._waiting >= MOST_WAITING:
            raise Overloaded("Too many requests are waiting for a decision. Try again in a second.")
        self._waiting += 1
        sys.setswitchinterval(_SWITCH_SECONDS_WHILE_ASKED)
        try:
            yield
        finally:
            self._waiting -= 1
            if not self._waiting:
                sys.setswitchinterval(_SWITCH_SECONDS)

    def _decide(self, pageview: Pageview) -> Decision:
        service, store, partitions = self._service, self._store, self._service.layout.partitions
        if (scorer := service.engine.scorer()) is None:
            raise Unavailable("The worker is loading its model. Try again shortly.")

        def state_of(key: str) -> PartitionReader:
            return PartitionReader(store, partition_of(key, partitions))

        # Always from the store: this worker's copy may be behind, or may be dropped before it is used.
        history = None if pageview.user is None else read_history(store, partitions, pageview.user)
        return decide(pageview, state_of, service.engine.config, scorer, history)
