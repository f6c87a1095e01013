"""Intake in a process of its own, so that a worker uses two cores and holds its users' histories once.

The two share nothing but Kafka and Redis. The child gets the settings on its standard input, and ends when that
closes, so also when the worker is killed. It writes a line of JSON whenever its status changes.
"""

import asyncio
import os
import signal
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from msgspec import json

from clickprint.models.errors import ClickprintError
from clickprint.streams.config.settings import Settings
from clickprint.streams.kafka.clients import explained
from clickprint.streams.kafka.intake.consumer import Intake, Status
from clickprint.streams.monitoring.logs import start_logging
from clickprint.streams.process import collect_rarely, exit_within
from clickprint.streams.stores.schema import open_store, read_layout

_REPORT_SECONDS = 0.1
_STOP_SECONDS = 3


async def run_intake(settings: Settings, partitions: int, on_status: Callable[[Status], None]) -> None:
    """Run the child until cancelled, or until it ends, which is an error."""
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe)
    assert child.stdin and child.stdout
    try:
        child.stdin.write(json.encode((settings, partitions), enc_hook=str) + b"\n")
        async for line in child.stdout:
            on_status(status := json.decode(line, type=Status))
            if status.fatal:
                raise ClickprintError(status.fatal)
        raise ClickprintError(f"The intake process has ended, with status {await child.wait()}.")
    finally:
        child.stdin.close()
        await child.wait()


async def _work(intake: Intake) -> None:
    running = asyncio.ensure_future(intake.run())

    def on_closed() -> None:
        asyncio.get_running_loop().remove_reader(sys.stdin)
        exit_within(_STOP_SECONDS)
        running.cancel()

    asyncio.get_running_loop().add_reader(sys.stdin, on_closed)
    reported = b""
    while not running.done():
        if (status := json.encode(intake.status())) != reported:
            _report(reported := status)
        await asyncio.wait([running], timeout=_REPORT_SECONDS)
    if not running.cancelled():
        running.result()


def _report(status: bytes) -> None:
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), status + b"\n")


def _main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # Sent to the whole group, they are for the worker to act on.
        signal.signal(number, signal.SIG_IGN)
    if not (line := sys.stdin.buffer.readline()):
        return
    settings, partitions = json.decode(line, type=tuple[Settings, int], dec_hook=lambda _, text: Path(text))
    start_logging(settings)
    try:
        with closing(open_store(settings)) as store, explained(settings):
            store.identity = read_layout(store).identity
            intake = Intake(settings, store, partitions)
            collect_rarely()
            asyncio.run(_work(intake))
    except ClickprintError as error:
        _report(json.encode(Status(fatal=str(error))))


if __name__ == "__main__":
    _main()
