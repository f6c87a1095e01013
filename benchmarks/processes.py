"""Child processes, and what they cost. Reads /proc, so the benchmarks need Linux."""

import contextlib
import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple


class BenchmarkError(Exception):
    """A contender failed, stalled or gave wrong results, so it gets no figure."""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.cpu_seconds:.2f} CPU s, {self.peak_bytes / 1e6:,.0f} MB at most"


def family(process):
    """The /proc/PID/stat fields, from the state on, of a process and its children: a worker's intake is one."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            pid, fields = int(path.parent.name), path.read_text().rpartition(")")[2].split()
            if process.pid in (pid, int(fields[1])):
                found[pid] = fields
    return found


def cpu_seconds(process):
    """User and system time of all its threads and children."""
    return sum(int(ticks) for fields in family(process).values() for ticks in fields[11:15]) / os.sysconf("SC_CLK_TCK")


def resident_bytes(process):
    return sum(int(fields[21]) for fields in family(process).values()) * os.sysconf("SC_PAGE_SIZE")


@contextlib.contextmanager
def quoting(log):
    """Add the end of a log to any failure in the block."""
    try:
        yield
    except BenchmarkError as error:
        raise BenchmarkError(f"{error} The log ends:\n{log.read_text()[-2000:]}") from None


@contextlib.contextmanager
def running(command, log):
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, cwd=log.parent)
    try:
        with quoting(log):
            yield process
    finally:
        process.kill()
        process.wait()


def cost_of(command, folder):
    """Run a command to its end. Its memory is polled, since getrusage would report this process's if that is more."""
    began, peak = time.perf_counter(), 0
    with running(command, folder / "command.log") as process:
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            peak = max(peak, resident_bytes(process))
            time.sleep(0.02)
        cost = Cost(time.perf_counter() - began, cpu_seconds(process), peak)
        if process.wait():
            raise BenchmarkError(f"{' '.join(map(str, command))} failed.")
    return cost
