"""From the record that lets a session close to its verdict and its alert on their topics, at half load."""

import time
from bisect import bisect_right
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np

from benchmarks.bench import Row
from benchmarks.processes import BenchmarkError
from benchmarks.race import Referee, Reported, run_lap
from benchmarks.workloads import GAP, log_workload
from clickprint.streams.config.settings import Settings

TARGET_MS = 250
TICK = 0.005


class Identification(Reported):
    session_id: str
    verdict: str


def latency(bench):
    workload = log_workload(bench.log)
    rate = bench.rates([bench.clickprint], workload)[bench.clickprint].wall / 2
    warm_up, lap = workload.laps(None)
    with bench.started(bench.clickprint) as (topics, service), ThreadPoolExecutor(1) as pool:
        run_lap(warm_up, topics, service, topics.stage)
        referee, outputs = Referee(lap, topics, service), []
        sending = pool.submit(send_evenly, lap, topics, rate)
        while referee.awaited:
            outputs += referee.listen(TICK)
        while last_alerts := referee.listen(1):
            outputs += last_alerts
    for name, delays in zip(("identification", "alert"), _delays(lap, sending.result(), outputs, topics), strict=True):
        if not delays:
            raise BenchmarkError(f"No {name} came out.")
        middle, p99 = np.percentile(delays, [50, 99]) * 1000
        result = f"median {middle:,.0f} ms, p99 {p99:,.0f} ms, of {len(delays):,}"
        yield Row(
            f"Closing record to {name}, at {round(rate, -2):,.0f} events/s",
            result,
            f"p99 under {TARGET_MS} ms",
            p99 < TARGET_MS,
        )


def send_evenly(lap, topics, rate):
    """Return when each event was handed to the producer."""
    producer, per_tick = topics.producer(), round(rate * TICK)
    sent, began = np.empty(len(lap.events)), time.perf_counter()
    for first in range(0, len(lap.events), per_tick):
        time.sleep(max(0, began + first / rate - time.perf_counter()))
        tick = slice(first, first + per_tick)
        sent[tick] = time.perf_counter()
        for event, value in zip(lap.events[tick], lap.values[tick], strict=True):
            producer.produce(topics.source, value, event.user)
    producer.flush()
    return sent


def _delays(lap, sent, outputs, topics):
    """Seconds to each identification, and to the first alert from then on that names a mismatched session."""
    times, wait = [event.time for event in lap.events], GAP + Settings().grace
    alerts = [(value, arrived) for topic, value, arrived in outputs if topic == topics.alerts]
    to_verdict, to_alert = [], []
    for topic, value, arrived in outputs:
        if topic != topics.sink:
            continue
        identification = msgspec.json.decode(value, type=Identification)
        if (session := identification.session()) not in lap.sessions:
            continue
        closable = sent[bisect_right(times, session.end + wait)]
        to_verdict.append(arrived - closable)
        if identification.verdict == "mismatch":
            name = identification.session_id.encode()
            to_alert += [at - closable for alert, at in alerts if at >= closable and name in alert][:1]
    return to_verdict, to_alert
