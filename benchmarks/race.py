"""Times one contender over one workload, and checks the sessions that it reports."""

import time
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import msgspec

from benchmarks.processes import BenchmarkError, cpu_seconds
from benchmarks.workloads import Session

STALL_TIMEOUT = 90
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Timing(NamedTuple):
    events: int
    seconds: float
    cpu_by_process: list[float]

    @property
    def rate(self):
        return self.events / self.seconds

    @property
    def cpu_rate(self):
        return self.events / sum(self.cpu_by_process)


class Reported(msgspec.Struct, kw_only=True):
    """A session as any contender writes it. Times are RFC 3339 or epoch milliseconds."""

    user: str | None
    start: int | datetime
    end: int | datetime
    pageviews: int
    client: str | None = None

    def session(self):
        return Session(self.user or self.client, _microseconds(self.start), _microseconds(self.end), self.pageviews)


class Referee:
    """Holds a contender's output to a lap's sessions: all of them, and no other."""

    def __init__(self, lap, topics, service):
        self.lap, self.topics, self.service = lap, topics, service
        self.awaited = set(lap.sessions)
        self.arrival = time.monotonic()

    def listen(self, timeout=0.01):
        """Check what has come out, and return it."""
        outputs = self.topics.receive(timeout)
        for topic, value, _ in outputs:
            if topic == self.topics.sink:
                self.arrival = time.monotonic()
                self._check(msgspec.json.decode(value, type=Reported).session())
        ended = any(process.poll() is not None for process in self.service.processes)
        if ended or time.monotonic() - self.arrival > STALL_TIMEOUT:
            raise BenchmarkError(f"It stopped with {len(self.awaited)} of {len(self.lap.sessions)} sessions missing.")
        return outputs

    def wait(self):
        while self.awaited:
            self.listen()

    def _check(self, session):
        if self.lap.first <= session.start <= self.lap.last and session not in self.lap.sessions:
            raise BenchmarkError(f"It reported a session that is not in the input: {session}.")
        self.awaited.discard(session)


def run_lap(lap, topics, service, stage):
    """Time a lap from its release to its last session. `stage(lap)` returns the function that releases it."""
    release = stage(lap)
    referee = Referee(lap, topics, service)
    cpu_before = [cpu_seconds(process) for process in service.processes]
    began = time.perf_counter()
    release()
    referee.wait()
    seconds = time.perf_counter() - began
    cpu = [cpu_seconds(process) - before for process, before in zip(service.processes, cpu_before, strict=True)]
    return Timing(len(lap.events), seconds, cpu)


def _microseconds(moment):
    return moment * 1000 if isinstance(moment, int) else (moment - EPOCH) // timedelta(microseconds=1)
