"""Intake in a process of its own, so that a worker uses two cores and holds its users' histories once.

The two share nothing but Kafka and Redis. The child gets the settings on its standard input, and ends when that
closes. It writes its status as a line of JSON when that changes, and every second. A child that falls silent is
killed and replaced, and on Linux the kernel kills it when the worker dies, even if it is frozen.
"""

import asyncio
import ctypes
import os
import signal
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from time import monotonic

from msgspec import json
from msgspec.structs import replace

from clickprint.models.errors import ClickprintError
from clickprint.streams.config.settings import Settings
from clickprint.streams.kafka import topic_ids
from clickprint.streams.kafka.clients import explained
from clickprint.streams.kafka.intake.consumer import Intake, Status
from clickprint.streams.monitoring.logs import log, start_logging
from clickprint.streams.process import collect_rarely, exit_within
from clickprint.streams.stores.schema import Layout, open_store

_REPORT_SECONDS = 0.1
_STOP_SECONDS = 3
_SILENT_SECONDS = 5  # Then the worker is not ready.
_FROZEN_SECONDS = 20  # Then the child is replaced.
_START_SECONDS = 120  # The same, before its first line.
_PR_SET_PDEATHSIG = 1


async def run_intake(settings: Settings, layout: Layout, on_status: Callable[[Status], None]) -> None:
    """Keep a child running until cancelled. Raises ClickprintError if it ends by itself."""
    pipe = asyncio.subprocess.PIPE
    while True:
        child = await asyncio.create_subprocess_exec(sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe)
        assert child.stdin
        try:
            child.stdin.write(json.encode((settings, layout), enc_hook=str) + b"\n")
            await _listen(child, on_status)
            log.error("The intake process does not answer. Starting another.")
            child.kill()
        finally:
            child.stdin.close()
            try:
                await asyncio.wait_for(child.wait(), _STOP_SECONDS + 1)
            except TimeoutError:
                child.kill()
                await child.wait()


async def _listen(child: asyncio.subprocess.Process, on_status: Callable[[Status], None]) -> None:
    """Pass on the child's reports, until it has been silent for too long."""
    assert child.stdout
    # Silence is counted in waits, not by the clock, so that a pause of the whole machine counts for little.
    status, silent, limit = Status(), 0, _START_SECONDS
    while silent < limit:
        try:
            async with asyncio.timeout(1):
                line = await child.stdout.readline()
        except TimeoutError:
            if (silent := silent + 1) == _SILENT_SECONDS and limit == _FROZEN_SECONDS:
                on_status(replace(status, problem="The intake process does not answer."))
            continue
        if not line:
            raise ClickprintError(f"The intake process has ended, with status {await child.wait()}.")
        status, silent, limit = json.decode(line, type=Status), 0, _FROZEN_SECONDS
        on_status(status)
        if status.fatal:
            raise ClickprintError(status.fatal)


async def _work(intake: Intake) -> None:
    running = asyncio.ensure_future(intake.run())

    def on_closed() -> None:
        asyncio.get_running_loop().remove_reader(sys.stdin)
        exit_within(_STOP_SECONDS)
        running.cancel()

    asyncio.get_running_loop().add_reader(sys.stdin, on_closed)
    reported, when = b"", 0.0
    while not running.done():
        if (status := json.encode(intake.status())) != reported or monotonic() - when > 1:
            reported, when = status, monotonic()
            _report(status)
        await asyncio.wait([running], timeout=_REPORT_SECONDS)
    if not running.cancelled():
        running.result()


def _report(status: bytes) -> None:
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), status + b"\n")


def _main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # Sent to the whole group, they are for the worker to act on.
        signal.signal(number, signal.SIG_IGN)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if not (line := sys.stdin.buffer.readline()):
        return
    settings, layout = json.decode(line, type=tuple[Settings, Layout], dec_hook=lambda _, text: Path(text))
    start_logging(settings)
    topic_ids.in_use = layout.topic_ids
    try:
        with closing(open_store(settings)) as store, explained(settings):
            store.identity = layout.identity
            intake = Intake(settings, store, layout.partitions)
            collect_rarely()
            asyncio.run(_work(intake))
    except ClickprintError as error:
        _report(json.encode(Status(fatal=str(error))))


if __name__ == "__main__":
    _main()
