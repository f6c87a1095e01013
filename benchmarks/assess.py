"""How long `POST /v1/assess` takes while the worker takes events at half its peak rate, on Kafka and by itself.

The requests come from a process of their own, on a fixed schedule. Each is timed from when it was due, so a stall
counts against every request that it holds up. Each asks about a user whose session is open at that point of the load.
"""

import contextlib
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import msgspec
import numpy as np

from benchmarks.bench import Row
from benchmarks.latency import send_evenly
from benchmarks.processes import BenchmarkError
from benchmarks.race import Referee, run_lap
from benchmarks.throughput import HTTP_BATCH
from benchmarks.workloads import log_workload, short_workload
from clickprint.models.simulation.people import AGENTS
from clickprint.models.time import rfc3339
from deploy.local.worker import Worker

TARGET_MS = 20
PER_SECOND = 40
CHECKOUT = {"url": "https://shop.example/checkout", "ip": "192.0.2.7", "user_agent": AGENTS[0]}


def assess(bench):
    workload = log_workload(bench.log) if bench.log else short_workload()
    yield _on_kafka(bench, workload)
    yield _by_itself(bench, workload)


def _on_kafka(bench, workload):
    rate = bench.rates([bench.clickprint], workload)[bench.clickprint].wall / 2
    warm_up, lap = workload.laps(None)
    with bench.started(bench.clickprint) as (topics, service):
        run_lap(warm_up, topics, service, topics.stage)
        delays = _ask_during(lambda: send_evenly(lap, topics, rate), service.url, lap, rate)
        Referee(lap, topics, service).wait()
    return _row(f"Assess on Kafka, {workload.name}", rate, delays)


def _by_itself(bench, workload):
    warm_up, lap = workload.laps(None)

    @contextlib.contextmanager
    def warm_worker():
        folder = bench.folder()
        with Worker(folder, ["serve", "--state", str(folder / "state")]) as worker:
            _post(worker.url, warm_up)
            yield worker.url

    with warm_worker() as url:
        began = time.perf_counter()
        _post(url, lap)
        rate = len(lap.events) / (time.perf_counter() - began) / 2
    with warm_worker() as url:
        delays = _ask_during(lambda: _post(url, lap, rate), url, lap, rate)
    return _row(f"Assess without Kafka, {workload.name}", rate, delays)


def _post(url, lap, rate=float("inf")):
    """Post a lap's events in batches, no faster than `rate`."""
    with contextlib.closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        began = time.perf_counter()
        for first in range(0, len(lap.values), HTTP_BATCH):
            time.sleep(max(0, began + first / rate - time.perf_counter()))
            _exchange(connection, "/v1/pageviews", b"\n".join(lap.values[first : first + HTTP_BATCH]), 202)


def _ask_during(load, url, lap, rate):
    """Run the load, and return the seconds that each request took meanwhile."""
    questions = [
        msgspec.json.encode({"user": event.user, "timestamp": rfc3339(event.time), **CHECKOUT})
        for event in lap.events[:: round(rate / PER_SECOND)]
    ]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as asker, ThreadPoolExecutor(1) as loader:
        asker.submit(_ask, url, questions[:3]).result()  # Its start is no part of the measure.
        loading = loader.submit(load)
        delays = asker.submit(_ask, url, questions).result()
        loading.result()
    return delays


def _ask(url, questions):
    delays = []
    with contextlib.closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        began = time.perf_counter()
        for number, question in enumerate(questions):
            due = began + number / PER_SECOND
            time.sleep(max(0, due - time.perf_counter()))
            _exchange(connection, "/v1/assess", question, 200)
            delays.append(time.perf_counter() - due)
    return delays


def _exchange(connection, path, body, status):
    connection.request("POST", path, body)
    response = connection.getresponse()
    answer = response.read()
    if response.status != status:
        raise BenchmarkError(f"{path} answered {response.status}: {answer.decode()}")


def _row(measure, rate, delays):
    middle, p99, most = np.percentile(delays, [50, 99, 100]) * 1000
    result = f"median {middle:.1f} ms, p99 {p99:.1f} ms, longest {most:.0f} ms, of {len(delays):,}"
    return Row(f"{measure}, at {round(rate, -2):,.0f} events/s", result, f"p99 under {TARGET_MS} ms", p99 < TARGET_MS)
