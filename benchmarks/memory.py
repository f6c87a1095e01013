"""Memory per user and per open session, and a worker's start with 100,000 users."""

import time
import urllib.request

import msgspec
import redis
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.bench import Row
from benchmarks.commands import log_file
from benchmarks.processes import BenchmarkError, cost_of, resident_bytes
from benchmarks.topics import Topics
from benchmarks.workloads import log_events
from clickprint.models.ids import owner_key
from clickprint.models.simulation.traffic import START
from clickprint.models.time import SECOND
from clickprint.streams.config.servers import DEFAULT_PARTITIONS
from clickprint.streams.stores.redis import RedisStore
from deploy.local.redis import Redis
from deploy.local.worker import CLICKPRINT

USER_GOAL, SESSION_GOAL, START_GOAL = 64_000, 2_000, 30
WAVE, SHORT_SESSION = 30_000, 10
CROWD = 100_000
PATIENCE = 300


def memory(bench):
    with Redis(bench.folder()) as server:
        _enrol_log(bench, server)
        per_user = _stored_bytes(server.url) / len({event.user for event in log_events(bench.log)})
    yield _size("Redis, per user of the real log, every key counted", per_user, USER_GOAL)

    # The first wave fills the worker's buffers and caches, so that the second costs only its sessions.
    with bench.started(bench.clickprint) as (topics, service):
        sizes = []
        for wave in (1, 2):
            _open_sessions(log_events(bench.log), topics, range((wave - 1) * WAVE, wave * WAVE))
            _await_gauge(service.url, "clickprint_open_sessions", wave * WAVE)
            sizes.append((resident_bytes(service.processes[0]), _stored_bytes(service.redis_url)))
    for place, before, after in zip(("A worker", "Redis"), *sizes, strict=True):
        yield _size(f"{place}, per open session of {SHORT_SESSION} pageviews", (after - before) / WAVE, SESSION_GOAL)


def start(bench):
    """The users are the real log's, each copied under many names."""
    with Redis(bench.folder(), config={"appendonly": "no"}) as server:
        _enrol_log(bench, server)
        _multiply_users(RedisStore(server.url))
        with Topics(bench.broker) as topics:
            began = time.perf_counter()
            with bench.clickprint.worker(topics, server.url, bench.folder()) as worker:
                _await_gauge(worker.url, "clickprint_known_users", CROWD)
                seconds, size = time.perf_counter() - began, resident_bytes(worker.process)
    yield Row(
        f"A worker's start with {CROWD:,} users", f"{seconds:.1f} s", f"under {START_GOAL} s", seconds < START_GOAL
    )
    yield _size("That worker's whole memory, per user", size / CROWD, USER_GOAL)


def _size(measure, size, goal):
    return Row(measure, f"{size / 1000:.2f} kB", f"under {goal // 1000} kB", size < goal)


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


def _multiply_users(store):
    enrolled = [msgspec.msgpack.decode(change.value)[1] for change in store.changes(0, CROWD)[0]]
    copies = range(len(enrolled), CROWD)
    with store.held(DEFAULT_PARTITIONS) as (token, *_):
        for first in range(0, len(copies), 500):
            users = {f"copy-{number}": enrolled[number % len(enrolled)] for number in copies[first : first + 500]}
            memories = {owner_key(user): msgspec.msgpack.encode((user, blob)) for user, blob in users.items()}
            token, _ = store.commit(0, token, {}, memories)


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
