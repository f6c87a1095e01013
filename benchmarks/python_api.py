"""The Python API, on a stretch of the site's log and on ten times as much."""

from time import process_time

from benchmarks.bench import Row
from benchmarks.workloads import log_events
from clickprint import Detector
from clickprint.models.identification.ensemble.warm_up import warm_up
from clickprint.models.time import SECOND

SIZES = 30_000, 300_000
CALLS = 2000


def python_api(bench):
    warm_up()
    events = log_events(bench.site_log or bench.log)[: SIZES[-1] + CALLS]
    records = [{"timestamp": time / SECOND, "user": user, "url": url} for time, user, url in events]
    for size in SIZES:
        detector, later = Detector(), records[size : size + CALLS]
        seconds = _seconds(detector.process, [records[:size]])
        yield Row(f"`Detector.process`, {size:,} events in one call", f"{size / seconds:,.0f} events per CPU second")
        for name, call in ("assess", detector.assess), ("process", detector.process):
            yield Row(
                f"`Detector.{name}` of one event after those", f"{_seconds(call, later) / len(later) * 1e6:.0f} µs"
            )


def _seconds(call, arguments):
    began = process_time()
    for argument in arguments:
        call(argument)
    return process_time() - began
