"""A worker under a cap on memory: a crawler, a flood of clients, and a long soak."""

import resource
import time

import msgspec

from benchmarks.bench import Row
from benchmarks.processes import BenchmarkError, family, resident_bytes
from benchmarks.race import run_lap
from benchmarks.workloads import GAP, Lap, log_events
from clickprint.models.simulation.traffic import START
from clickprint.models.time import DAY, SECOND
from clickprint.streams.config.settings import Settings

CAP = 2 * 10**9
MILLION, CHUNK = 10**6, 10_000
PATIENCE = 120
LAPS, FLAT = 10, 1.1


def floods(bench):
    def word(number):  # Digits in a path would be collapsed as an id.
        return str(number).translate(str.maketrans("0123456789", "aeioubcdlm"))

    yield _flood(
        bench, "A crawler with a million URLs", lambda n: {"user": "crawler", "url": f"{word(n)}.com/{word(n)}"}
    )
    yield _flood(bench, "A million one-event clients", lambda n: {"client": word(n), "url": "a.example"})
    yield _flood(bench, "The same on one account", lambda n: {"user": "ann", "client": word(n), "url": "a.example"})


def _flood(bench, title, fields):
    """The flood comes in parts, 15 seconds of event time apart. Each lets the session of a bystander close."""
    start, wait = START // SECOND, (GAP + Settings().grace) // SECOND + 1
    times = range(start, start + 15 * MILLION // CHUNK, 15)
    with bench.started(bench.clickprint) as (topics, service):
        worker, producer, waits, peak, closed = _capped(service), topics.producer(), [], 0, 0

        def send(records):
            for record in records:
                producer.produce(topics.source, msgspec.json.encode(record))
            producer.flush()

        send({"timestamp": moment, "url": "a.example", "user": f"bystander-{moment}"} for moment in times)
        for part, moment in enumerate(times):
            send({"timestamp": moment + wait, **fields(part * CHUNK + number)} for number in range(CHUNK))
            began = time.perf_counter()
            while closed <= part:
                closed += sum(b'"user":"bystander' in value[:80] for _, value, _ in topics.receive())
                if worker.poll() is not None or time.perf_counter() - began > PATIENCE:
                    raise BenchmarkError("A bystander's session never came out.")
            waits.append(time.perf_counter() - began)
            peak = max(peak, resident_bytes(worker))
    longest = max(waits[1:])  # The first includes the worker's warming up.
    return Row(
        title, f"{peak / 1e6:,.0f} MB at most; another user waited {longest:.1f} s at most", "under 2 GB", peak < CAP
    )


def soak(bench):
    events, sizes = log_events(bench.log), []
    weeks = ((events[-1].time - events[0].time) // (7 * DAY) + 1) * 7 * DAY
    with bench.started(bench.clickprint) as (topics, service):
        worker = _capped(service)
        for lap in range(LAPS):
            shifted = [event._replace(time=event.time + lap * weeks) for event in events]
            run_lap(Lap(shifted), topics, service, topics.stage)
            sizes.append(resident_bytes(worker))
    result = ", ".join(f"{size / 1e6:,.0f}" for size in sizes) + " MB"
    flat = max(sizes[LAPS // 2 :]) < FLAT * max(sizes[: LAPS // 2])
    yield Row(f"A worker's memory after each of {LAPS} laps of the real log", result, "flat", flat)


def _capped(service):
    for pid in family(service.processes[0]):
        resource.prlimit(pid, resource.RLIMIT_DATA, (CAP, CAP))
    return service.processes[0]
