"""A worker on a store with two million accounts."""

import random
import time
from contextlib import closing

import msgspec
import redis

from benchmarks.accounts import LIGHT, copy, name_of, shop_log, templates
from benchmarks.bench import Row
from benchmarks.client import seconds_to_get
from benchmarks.commands import log_file
from benchmarks.processes import BenchmarkError, cost_of, cpu_seconds, resident_bytes
from benchmarks.topics import Topics
from benchmarks.workloads import SEED
from clickprint.models.simulation.traffic import START
from clickprint.models.time import DAY, SECOND
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.redis import RedisStore
from clickprint.streams.stores.schema import settle_layout
from deploy.local.redis import Redis
from deploy.local.worker import CLICKPRINT

LIGHT_GOAL, START_GOAL, WORKER_GOAL = 3_000, 15, 3e9
ACCOUNTS, WAVE = 2_000_000, 30_000
PATIENCE = 300


def start(bench, accounts=ACCOUNTS):
    """Nine accounts in ten are a shop's light ones, and most others its regular ones.

    Those that were active last, whom a worker holds at its start, are the real log's users.
    """
    shop = templates(shop_log(bench.folder(), SEED), bench.folder())
    named, light = Settings().named_users, accounts * 9 // 10
    groups = {
        "light account": ([one for one in shop if len(one.account.summaries) < LIGHT], range(light)),
        "regular account": (
            [one for one in shop if len(one.account.summaries) >= LIGHT],
            range(light, accounts - named),
        ),
        "user of the real log": (templates(log_file(bench, 1), bench.folder()), range(accounts - named, accounts)),
    }
    with Redis(bench.folder(), config={"appendonly": "no"}) as server, closing(RedisStore(server.url)) as store:
        settle_layout(store, Settings(redis=server.url))
        for kind, (users, numbers) in groups.items():
            before = _info(server, "used_memory")
            copy(store, users, numbers)
            size = (_info(server, "used_memory") - before) / len(numbers)
            measure = (
                f"Redis, per {kind}, of {sum(len(one.account.summaries) for one in users) / len(users):.1f} sessions"
            )
            yield (
                Row.size(measure, size, LIGHT_GOAL)
                if kind == "light account"
                else Row(measure, f"{size / 1000:.2f} kB")
            )
        with Topics(bench.broker) as topics:
            began = time.perf_counter()
            with bench.clickprint.worker(topics, server.url, bench.folder()) as worker:
                seconds, measure = time.perf_counter() - began, f"A worker's start with {accounts:,} accounts"
                result = f"{seconds:.1f} s, {cpu_seconds(worker.process):.1f} CPU s"
                yield Row(measure, result, f"under {START_GOAL} s", seconds < START_GOAL)
                yield _worker_size(worker, "when ready")
                yield from _claims(worker, server, topics, light)
                for path in "/v1/status", "/v1/users?q=01234", "/v1/users?sort=risk", "/v1/interests":
                    first, again = (seconds_to_get(worker.url + path) for _ in range(2))
                    yield Row(f"GET {path}", f"{first:.2f} s, and then {again:.2f} s")
                yield _worker_size(worker, "after all that")
                for command in ["export", name_of(7)], ["forget", name_of(7)], ["backup", "backup"]:
                    cost = cost_of([CLICKPRINT, *command, "--redis", server.url], bench.folder())
                    yield Row(f"`{command[0]}`", str(cost))


def _claims(worker, server, topics, light):
    """Sessions of two pageviews, each by an account that the worker does not hold. The second wave is timed."""
    numbers, producer = random.Random(SEED).sample(range(light), 2 * WAVE), topics.producer()
    for wave, some in enumerate((numbers[:WAVE], numbers[WAVE:])):
        first = (START + (200 + 2 * wave) * DAY) // SECOND
        before = cpu_seconds(worker.process), cpu_seconds(server.process), _info(server, "total_net_output_bytes")
        for at, number in enumerate(some):
            for url in "https://shop.example/", f"https://shop.example/p/{number % 5000}":
                record = {"timestamp": first + at, "url": url, "user": name_of(number)}
                producer.produce(topics.source, msgspec.json.encode(record))
        last = {"timestamp": first + DAY // SECOND, "url": "https://shop.example/", "client": "last"}
        producer.produce(topics.source, msgspec.json.encode(last))
        producer.flush()
        judged, deadline = 0, time.monotonic() + PATIENCE
        while judged < WAVE:
            if time.monotonic() > deadline:
                raise BenchmarkError(f"Only {judged} of {WAVE} claims were judged.")
            records = [msgspec.json.decode(value) for topic, value, _ in topics.receive(0.2) if topic == topics.sink]
            judged += sum(record["verdict"] in ("match", "mismatch") for record in records)
    after = cpu_seconds(worker.process), cpu_seconds(server.process), _info(server, "total_net_output_bytes")
    ours, theirs, sent = ((end - start) / WAVE for start, end in zip(before, after, strict=True))
    result = f"{ours * 1e6:.0f} µs of the worker, {theirs * 1e6:.0f} µs of Redis, {sent / 1000:.1f} kB from Redis"
    yield Row("A session whose account must be fetched", result)


def _worker_size(worker, when):
    size = resident_bytes(worker.process)
    return Row(f"Its memory {when}", f"{size / 1e9:.2f} GB", f"under {WORKER_GOAL / 1e9:.0f} GB", size < WORKER_GOAL)


def _info(server, name):
    with redis.Redis.from_url(server.url) as client:
        return client.info()[name]
