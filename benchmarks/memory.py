"""Memory per user and per open session."""

import time
import urllib.request

import msgspec
import redis
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.bench import Row
from benchmarks.commands import log_file
from benchmarks.processes import BenchmarkError, cost_of, resident_bytes
from benchmarks.workloads import log_events
from clickprint.models.simulation.traffic import START
from clickprint.models.time import SECOND
from deploy.local.redis import Redis
from deploy.local.worker import CLICKPRINT

USER_GOAL, SESSION_GOAL = 64_000, 2_000
WAVE, SHORT_SESSION = 30_000, 10
PATIENCE = 300


def memory(bench):
    with Redis(bench.folder()) as server:
        _enrol_log(bench, server)
        per_user = _stored_bytes(server.url) / len({event.user for event in log_events(bench.log)})
    yield Row.size("Redis, per user of the real log, every key counted", per_user, USER_GOAL)

    # The first wave fills the worker's buffers and caches, so that the second costs only its sessions.
    with bench.started(bench.clickprint) as (topics, service):
        sizes = []
        for wave in (1, 2):
            _open_sessions(log_events(bench.log), topics, range((wave - 1) * WAVE, wave * WAVE))
            _await_gauge(service.url, "clickprint_open_sessions", wave * WAVE)
            sizes.append((resident_bytes(service.processes[0]), _stored_bytes(service.redis_url)))
    for place, before, after in zip(("A worker", "Redis"), *sizes, strict=True):
        yield Row.size(f"{place}, per open session of {SHORT_SESSION} pageviews", (after - before) / WAVE, SESSION_GOAL)


def _enrol_log(bench, server):
    cost_of([CLICKPRINT, "replay", log_file(bench, 1), "--out", "out", "--redis", server.url], server.folder)


def _stored_bytes(url):
    with redis.Redis.from_url(url) as client:
        return sum(client.memory_usage(key, samples=0) or 0 for key in client.scan_iter(count=1000))


def _open_sessions(events, topics, numbers):
    """Each is a client's own stretch of the real log's URLs. All fall within one minute."""
    producer = topics.producer()
    for step in range(SHORT_SESSION):
        for number in numbers:
            url = events[(number * SHORT_SESSION + step) % len(events)].url
            record = {"timestamp": START // SECOND + 5 * step, "url": url, "client": f"client-{number}"}
            producer.produce(topics.source, msgspec.json.encode(record))
    producer.flush()


def _await_gauge(url, name, wanted):
    deadline = time.monotonic() + PATIENCE
    while (value := _gauge(url, name)) != wanted:
        if time.monotonic() > deadline:
            raise BenchmarkError(f"{name} is {value}, not {wanted}.")
        time.sleep(0.1)


def _gauge(url, name):
    with urllib.request.urlopen(f"{url}/metrics") as response:
        families = text_string_to_metric_families(response.read().decode())
    return next(family.samples[0].value for family in families if family.name == name)
