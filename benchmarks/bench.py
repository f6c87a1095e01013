"""What the rows of one benchmark run share: the options, a broker, a scratch folder and repeated races."""

import contextlib
import functools
import os
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.contenders import Clickprint
from benchmarks.profiling import profiling
from benchmarks.race import run_lap
from benchmarks.topics import Topics
from deploy.local.kafka import Kafka


class Row(NamedTuple):
    """A line of the results. `met` is None where there is no target."""

    measure: str
    result: str
    target: str = ""
    met: bool | None = None

    @classmethod
    def ratio(cls, measure, wall, cpu, goal=None):
        """The goal is met only if both ratios reach it."""
        row = cls(measure, f"{wall:.2f}x, {cpu:.2f}x by CPU time")
        return row._replace(target=f"{goal}x", met=min(wall, cpu) >= goal) if goal else row

    @classmethod
    def size(cls, measure, size, goal):
        """Both are in bytes."""
        return cls(measure, f"{size / 1000:.2f} kB", f"under {goal // 1000} kB", size < goal)

    def markdown(self):
        verdict = {None: "", True: "yes", False: "**no**"}[self.met]
        return f"| {self.measure} | {self.result} | {self.target} | {verdict} |"


class Rates(NamedTuple):
    """Medians over the runs, in events per second and per CPU second."""

    wall: float
    cpu: float

    @classmethod
    def of(cls, timings):
        return cls(median(timing.rate for timing in timings), median(timing.cpu_rate for timing in timings))

    def __str__(self):
        return f"{round(self.wall, -2):,.0f} events/s, {round(self.cpu, -2):,.0f} per CPU second"


class Bench(contextlib.ExitStack):
    def __init__(self, log, site_log, runs, peers, profile):
        super().__init__()
        self.log, self.site_log, self.runs, self.peers, self.profile = log, site_log, runs, peers, profile
        self.clickprint = Clickprint()
        self.scratch = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="clickprint-bench-")))
        self._timings = {}

    @functools.cached_property
    def broker(self):
        return os.environ.get("CLICKPRINT_TEST_KAFKA") or self.enter_context(Kafka(self.folder())).address

    def folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    @contextlib.contextmanager
    def started(self, contender, partitions=1):
        with Topics(self.broker, partitions) as topics, contender.start(topics, self.folder()) as service:
            yield topics, service

    def race(self, contender, workload, partitions=1):
        """Start afresh, warm up, and time the workload."""
        warm_up, timed = workload.laps(contender.limit)
        with self.started(contender, partitions) as (topics, service):
            run_lap(warm_up, topics, service, topics.stage)
            with self._profiled(contender, service):
                timing = run_lap(timed, topics, service, topics.stage)
        print(f"  {workload.name}, {contender.name}: {Rates.of([timing])}", file=sys.stderr)
        return timing

    def _profiled(self, contender, service):
        if self.profile and isinstance(contender, Clickprint):
            return profiling(service.processes[0], self.profile, self.scratch / "py-spy.log")
        return contextlib.nullcontext()

    def rates(self, contenders, workload):
        """Each contender's rates. They take turns, so that a slow spell of the machine falls on all alike."""
        for run in range(self.runs):
            for contender in contenders:
                timings = self._timings.setdefault((contender, workload), [])
                if len(timings) == run:
                    timings.append(self.race(contender, workload))
        return {contender: Rates.of(self._timings[contender, workload]) for contender in contenders}
