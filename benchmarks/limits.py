"""A worker under a cap on memory: a crawler, a flood of clients, and a long soak."""

import resource
import time

import msgspec

from benchmarks.bench import Row
from benchmarks.processes import BenchmarkError, resident_bytes
from benchmarks.race import run_lap
from benchmarks.workloads import GAP, Lap, shared_events
from clickprint.models.records import DAY, SECOND
from clickprint.models.traffic import START
from clickprint.streams.settings import Settings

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


def _flood(bench, title, fields):
    """The flood takes 100 seconds of event time. After each of them, a bystander's session is due to close."""
    start, wait = START // SECOND, (GAP + Settings().grace) // SECOND + 1
    with bench.started(bench.clickprint) as (topics, service):
        worker, producer, waits, peak = _capped(service), topics.producer(), [], 0

        def send(records):
            for record in records:
                producer.produce(topics.source, msgspec.json.encode(record))
            producer.flush()

        seconds = range(MILLION // CHUNK)
        send({"timestamp": start + second, "url": "a.example", "user": f"bystander-{second}"} for second in seconds)
        for second in seconds:
            send({"timestamp": start + second + wait, **fields(second * CHUNK + number)} for number in range(CHUNK))
            waits.append(_wait_for(f"bystander-{second}", topics, worker))
            peak = max(peak, resident_bytes(worker))
    longest = max(waits[1:])  # The first includes the worker's warming up.
    return Row(title, f"{peak / 1e6:,.0f} MB at most; another user waited {longest:.1f} s at most", "under 2 GB", True)


def _wait_for(user, topics, worker):
    began, name = time.perf_counter(), msgspec.json.encode({"user": user})[1:-1] + b',"client"'
    while not any(name in value for _, value, _ in topics.receive()):
        if worker.poll() is not None or time.perf_counter() - began > PATIENCE:
            raise BenchmarkError(f"The session of {user} never came out.")
    return time.perf_counter() - began


def soak(bench):
    events, sizes = shared_events(), []
    weeks = ((events[-1].time - events[0].time) // (7 * DAY) + 1) * 7 * DAY
    with bench.started(bench.clickprint) as (topics, service):
        worker = _capped(service)
        for lap in range(LAPS):
            shifted = [event._replace(time=event.time + lap * weeks) for event in events]
            run_lap(Lap(shifted), topics, service, topics.stage)
            sizes.append(resident_bytes(worker))
    result = ", ".join(f"{size / 1e6:,.0f}" for size in sizes) + " MB"
    flat = max(sizes[LAPS // 2 :]) < FLAT * max(sizes[: LAPS // 2])
    yield Row(f"A worker's memory after each of {LAPS} laps of the shared log", result, "flat", flat)


def _capped(service):
    resource.prlimit(service.processes[0].pid, resource.RLIMIT_DATA, (CAP, CAP))
    return service.processes[0]
