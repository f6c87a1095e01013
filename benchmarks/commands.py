"""Whole commands, start-up included, on the shared log and on ten copies of it under other users' names."""

import functools
import sys
import time
from statistics import median

import msgspec

from benchmarks.bench import Row
from benchmarks.processes import BenchmarkError, Cost, cost_of
from benchmarks.race import Reported
from benchmarks.topics import Topics
from benchmarks.workloads import sessions_of, shared_events, shared_file
from clickprint.models.time import SECOND
from deploy.local.worker import CLICKPRINT, Worker

REPLAY_GOAL = 3


@functools.cache
def log_file(bench, copies):
    """JSON Lines with epoch seconds, which the prototype reads too."""
    path = bench.folder() / "events.jsonl"
    with path.open("wb") as file:
        for moment, user, url in shared_events():
            names = [user, *(f"{user}-{copy}" for copy in range(1, copies))]
            records = [{"timestamp": moment // SECOND, "url": url, "user": name} for name in names]
            file.write(msgspec.json.Encoder().encode_lines(records))
    return path


def replay(bench):
    prototype = [sys.executable, shared_file("bench/prototype.py")]
    log, expected = log_file(bench, 1), sessions_of(shared_events())
    ours, theirs = [], []
    for _ in range(bench.runs):
        folder = bench.folder()
        ours.append(cost_of([CLICKPRINT, "replay", log, "--out", "ours"], folder))
        theirs.append(cost_of([*prototype, log, "--out", "theirs"], folder))
        found = msgspec.json.Decoder(Reported).decode_lines((folder / "ours/identifications.jsonl").read_bytes())
        if sorted(session.session() for session in found) != sorted(expected):
            raise BenchmarkError("replay did not find the log's sessions.")
        if (folder / "theirs/identifications.jsonl").read_text().count("\n") != len(expected):
            raise BenchmarkError("The prototype did not find the log's sessions.")
    ours, theirs = _median(ours), _median(theirs)
    wall, cpu = theirs.seconds / ours.seconds, theirs.cpu_seconds / ours.cpu_seconds
    yield Row("`replay` of the shared log, whole process", str(ours))
    yield Row("The prototype on the same events", str(theirs))
    yield Row.ratio("`replay` to the prototype", wall, cpu, REPLAY_GOAL)


def commands(bench):
    yield Row("`--help`", str(_median([cost_of([CLICKPRINT, "--help"], bench.folder()) for _ in range(5)])))
    yield from _commands(bench, copies=1)


def tenfold(bench):
    return _commands(bench, copies=10)


def _commands(bench, copies):
    """One run of each."""
    log, folder = log_file(bench, copies), bench.folder()
    size = f"{len(shared_events()) * copies:,} events"

    def timed(name, *arguments):
        return Row(f"`{name}`, {size}", str(cost_of([CLICKPRINT, *name.split(), *arguments], folder)))

    yield timed("replay --state", "state", "--out", "out", log)
    yield timed("interests --state", "state")
    began = time.perf_counter()
    with Worker(folder, ["serve", "--state", "state"]):
        yield Row(f"`serve --state` until ready, {size}", f"{time.perf_counter() - began:.1f} s")
    with Topics(bench.broker) as topics:
        yield timed("send --kafka", topics.broker, "--topic", topics.source, log)
    yield timed("evaluate", log)


def _median(costs):
    return Cost(*map(median, zip(*costs, strict=True)))
