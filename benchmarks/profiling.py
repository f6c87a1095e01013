"""Samples all threads of a running worker with py-spy, which may need root."""

import contextlib
import signal
import sys
from collections import Counter

from benchmarks.processes import BenchmarkError, running
from deploy.local.programs import cached, install

PY_SPY = "py-spy==0.4.4"
SHOWN = 30


def py_spy():
    def fetch(folder):
        install([sys.executable, "-m", "pip", "install", "-q", "--target", folder, PY_SPY], PY_SPY)

    return cached("py-spy", PY_SPY, fetch) / "bin" / "py-spy"


@contextlib.contextmanager
def profiling(process, path, log):
    """Write collapsed stacks, which speedscope and flamegraph.pl read, and print the busiest functions."""
    options = ["--rate", "250", "--threads", "--nolineno", "--nonblocking", "--format", "raw", "--output", path]
    with running([py_spy(), "record", "--subprocesses", "--pid", str(process.pid), *options], log) as sampler:
        yield
        sampler.send_signal(signal.SIGINT)
        if sampler.wait():
            raise BenchmarkError("py-spy failed.")
    own, within = Counter(), Counter()
    for line in path.read_text().splitlines():
        stack, _, samples = line.rpartition(" ")
        frames = stack.split(";")
        own[frames[-1]] += int(samples)
        within.update(dict.fromkeys(frames, int(samples)))
    print("     own  with callees", file=sys.stderr)
    for frame, samples in own.most_common(SHOWN):
        print(f"  {samples / own.total():6.1%}  {within[frame] / own.total():6.1%}  {frame}", file=sys.stderr)
