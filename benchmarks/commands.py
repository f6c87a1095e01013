"""Whole commands, start-up included, on the real log and on ten copies of it under other users' names."""

import functools
import time
from statistics import median

import msgspec

from benchmarks.bench import Row
from benchmarks.processes import BenchmarkError, Cost, cost_of
from benchmarks.race import Reported
from benchmarks.topics import Topics
from benchmarks.workloads import log_events, sessions_of
from clickprint.models.time import SECOND
from deploy.local.worker import CLICKPRINT, Worker


@functools.cache
def log_file(bench, copies):
    """The log as JSON Lines with epoch seconds."""
    path = bench.folder() / "events.jsonl"
    with path.open("wb") as file:
        for moment, user, url in log_events(bench.log):
            names = [user, *(f"{user}-{copy}" for copy in range(1, copies))]
            seconds = moment / SECOND if moment % SECOND else moment // SECOND
            records = [{"timestamp": seconds, "url": url, "user": name} for name in names]
            file.write(msgspec.json.Encoder().encode_lines(records))
    return path


def replay(bench):
    yield Row("`replay` of the proxy log, whole process", _replayed(bench, log_file(bench, 1), bench.log))
    if bench.site_log:
        yield Row("`replay` of the site's log, whole process", _replayed(bench, bench.site_log, bench.site_log))


def _replayed(bench, file, log):
    costs, expected = [], sessions_of(log_events(log))
    for _ in range(bench.runs):
        folder = bench.folder()
        costs.append(cost_of([CLICKPRINT, "replay", file, "--out", "out"], folder))
        found = msgspec.json.Decoder(Reported).decode_lines((folder / "out/identifications.jsonl").read_bytes())
        if sorted(session.session() for session in found) != sorted(expected):
            raise BenchmarkError("replay did not find the log's sessions.")
    return str(_median(costs))


def commands(bench):
    yield Row("`--help`", str(_median([cost_of([CLICKPRINT, "--help"], bench.folder()) for _ in range(5)])))
    yield from _commands(bench, copies=1)


def tenfold(bench):
    return _commands(bench, copies=10)


def _commands(bench, copies):
    """One run of each."""
    log, folder = log_file(bench, copies), bench.folder()
    size = f"{len(log_events(bench.log)) * copies:,} events"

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
