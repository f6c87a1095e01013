"""Measure clickprint beside its peers, and print a Markdown table. Progress goes to standard error."""

import gc
import os
import platform
import signal
import sys
import time
from pathlib import Path

import click

from benchmarks import (
    assess,
    commands,
    formats,
    in_process,
    large_store,
    latency,
    limits,
    memory,
    python_api,
    throughput,
)
from benchmarks.bench import Bench, Row
from benchmarks.contenders import PEERS
from benchmarks.processes import BenchmarkError
from deploy.local.programs import UnavailableError

PARTS = {
    "kafka": throughput.kafka,
    "short": throughput.short,
    "site": throughput.site,
    "anonymous": throughput.anonymous,
    "replay": commands.replay,
    "http": throughput.http,
    "latency": latency.latency,
    "assess": assess.assess,
    "workers": throughput.workers,
    "python": python_api.python_api,
    "formats": formats.formats,
    "identify": in_process.identify,
    "memory": memory.memory,
    "start": large_store.start,
    "tournament": in_process.tournament,
    "commands": commands.commands,
    "tenfold": commands.tenfold,
    "floods": limits.floods,
    "soak": limits.soak,
}
_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
PEER_NAMES = [peer.name for peer in PEERS]


@click.command(help=__doc__)
@click.option("--log", type=_FILE, help="A real log, with the columns timestamp, user, and url or host.")
@click.option("--site-log", type=_FILE, help="The same of one site, with many users and short sessions.")
@click.option("--only", type=click.Choice(list(PARTS)), multiple=True, help="Run this part. May be repeated.")
@click.option("--skip", type=click.Choice(list(PARTS)), multiple=True, metavar="PART", help="Leave this part out.")
@click.option("--runs", type=click.IntRange(1), default=3, show_default=True, help="Runs behind each median.")
@click.option("--peer", type=click.Choice([*PEER_NAMES, "none"]), multiple=True, help="Run only this peer, or none.")
@click.option("--profile", type=click.Path(resolve_path=True, path_type=Path), help="Sample our worker into this file.")
def main(log, site_log, only, skip, runs, peer, profile):
    gc.disable()  # A collection over millions of events would be timed as the contender's delay.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(f"{_hardware()}\n\n| Measure | Result | Target | Met |\n|---|---|---|---|", flush=True)
    peers = [one for one in PEERS if one.name in (peer or PEER_NAMES)]
    with Bench(log, site_log, runs, peers, profile) as bench:
        succeeded = [_run(name, bench) for name in only or PARTS if name not in skip]
    sys.exit(0 if all(succeeded) else 1)


def _run(name, bench):
    """Print a part's rows. A missed target is a result; a contender that is wrong or stops is a failure."""
    began = time.monotonic()
    try:
        for row in PARTS[name](bench):
            print(row.markdown(), flush=True)
    except UnavailableError as error:
        print(Row(name, f"not run: {error}").markdown(), flush=True)
    except (BenchmarkError, RuntimeError) as error:
        print(f"{name} failed: {error}", file=sys.stderr)
        return False
    print(f"  {name} took {time.monotonic() - began:.0f} s", file=sys.stderr)
    return True


def _hardware():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    processor = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    memory_bytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return f"{os.cpu_count()} cores of {processor}, {memory_bytes / 2**30:.0f} GiB, Python {platform.python_version()}."


if __name__ == "__main__":
    main()
