"""Events per second through Kafka beside the peers, over HTTP, and on two workers."""

import functools
from statistics import median

from benchmarks.bench import Rates, Row
from benchmarks.client import post_pageviews
from benchmarks.contenders import KAFKA_STREAMS, PYTHON_PEERS
from benchmarks.race import run_lap
from benchmarks.workloads import log_workload, short_workload, site_workload

HTTP_BATCH = 500


def kafka(bench):
    return _beside(bench, log_workload(bench.log), python_goal=2, java_goal=2.5)


def short(bench):
    return _beside(bench, short_workload(), python_goal=0.75, java_goal=2)


def site(bench):
    return _beside(bench, site_workload(bench.site_log), python_goal=1, java_goal=2)


def anonymous(bench):
    return _beside(bench, site_workload(bench.site_log, anonymous=True))


def _beside(bench, workload, python_goal=None, java_goal=None):
    rates = {one.name: rate for one, rate in bench.rates([bench.clickprint, *bench.peers], workload).items()}
    title, ours = workload.name.capitalize(), rates[bench.clickprint.name]
    for name, rate in rates.items():
        yield Row(f"{title}: {name}", str(rate))
    if fastest := max((peer.name for peer in PYTHON_PEERS if peer.name in rates), key=rates.get, default=None):
        yield _ratio(f"{title}: clickprint to {fastest}, the fastest Python peer", ours, rates[fastest], python_goal)
    if (java := KAFKA_STREAMS.name) in rates:
        yield _ratio(f"{title}: clickprint to {java}", ours, rates[java], java_goal)


def _ratio(measure, ours, theirs, goal=None):
    return Row.ratio(measure, ours.wall / theirs.wall, ours.cpu / theirs.cpu, goal)


def http(bench):
    workload, timings = log_workload(bench.log), []
    for _ in range(bench.runs):
        with bench.started(bench.clickprint) as (topics, service):
            stage = functools.partial(_stage_posts, service.url)
            _, timing = (run_lap(lap, topics, service, stage) for lap in workload.laps(None))
            timings.append(timing)
    rates, through_kafka = Rates.of(timings), bench.rates([bench.clickprint], workload)[bench.clickprint]
    yield Row(f"HTTP intake, batches of {HTTP_BATCH} from one client", str(rates))
    yield _ratio("HTTP intake to Kafka intake", rates, through_kafka, goal=0.5)


def _stage_posts(url, lap):
    bodies = [b"\n".join(lap.values[at : at + HTTP_BATCH]) for at in range(0, len(lap.values), HTTP_BATCH)]

    def post_all():
        for body in bodies:
            post_pageviews(url, body)

    return post_all


def workers(bench):
    pair = bench.clickprint._replace(workers=2, name="two workers")
    for workload in short_workload(), log_workload(bench.log):
        timings = [bench.race(pair, workload, partitions=4) for _ in range(bench.runs)]
        shares = [(max(cpu[:2]) / sum(cpu), min(cpu[:2]) / sum(cpu), cpu[2] / sum(cpu)) for *_, cpu in timings]
        busier, other, redis = map(median, zip(*shares, strict=True))
        yield Row(f"Two workers on 4 partitions, {workload.name}", str(Rates.of(timings)))
        yield Row("Their split of CPU time", f"{busier:.0%} and {other:.0%}, Redis {redis:.0%}")
