"""Sending log files or syslog messages, as pageviews in JSON, to Kafka or to a running service."""

import asyncio
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Protocol

import msgspec
from msgspec import Struct

from clickprint.models.errors import ClickprintError
from clickprint.models.records import Pageview
from clickprint.models.time import DAY, SECOND
from clickprint.streams.inputs.files import STDIN, read_files
from clickprint.streams.inputs.parser import Parsed, Parser
from clickprint.streams.inputs.sorting import in_time_order
from clickprint.streams.inputs.stats import InputStats
from clickprint.streams.jobs.send.syslog import Listener
from clickprint.streams.progress_bar import progress_bar

_NEVER = 1_000_000 * DAY  # As the present: the service's clock, not the sender's, says what is in the future.
_BATCH = 16_384
_STOPS = (signal.SIGINT, signal.SIGTERM)


class _Sent(Struct, tag_field="clickprint", tag=1, omit_defaults=True, gc=False):
    timestamp: float
    url: str
    user: str | None = None
    client: str | None = None
    tags: tuple[str, ...] = ()
    id: str | None = None
    ip: str | None = None
    user_agent: str | None = None
    clickprint_item: int = 0
    clickprint_key: str = ""


class Destination(Protocol):
    """Where `send` puts pageviews. It is opened, written to and closed, and raises ClickprintError on failure."""

    skipped: int  # By the service, as far as it tells.
    rejected: int

    async def open(self) -> None:
        """Check that it can be reached."""

    async def write(self, pageviews: list[Pageview]) -> None:
        """Return once they are stored."""

    async def close(self) -> None:
        """Let go of any connection, even if `open` failed."""


def encoded(pageviews: Iterable[Pageview], key: str = "") -> list[bytes]:
    """Each pageview as JSON. `key` is the `key_check` of the key that hashed their items, and not the key itself.

    A page ends in a slash, so that it is never taken for a static asset.

    >>> encoded([Pageview(1_772_442_900_500_000, "example.com/a", "u17")])
    [b'{"clickprint":1,"timestamp":1772442900.5,"url":"example.com/a/","user":"u17"}']
    """
    encode = msgspec.json.Encoder().encode
    return [
        encode(_Sent(p.time / SECOND, p.page + "/", p.user, p.client, p.tags, p.id, p.ip, p.user_agent, p.item, key))
        for p in pageviews
    ]


class Sending:
    """One run of `send`. `rejects` gets each rejected record, and `note` the first of each reason in live input."""

    def __init__(
        self, parser: Parser, stats: InputStats, note: Callable[[str], object], rejects: IO[bytes] | None
    ) -> None:
        self.sent = 0
        self._parser, self._stats, self._note, self._rejects = parser, stats, note, rejects

    def run(self, files: Sequence[str], destination: Destination, follow: bool) -> None:
        """Send files in time order, since the service closes sessions by it, or with `follow` as they are read."""
        follow = follow or STDIN in files
        blocks = read_files(files, self._parser, _NEVER, progress=True)
        batches = filter(None, (self._counted(parsed, follow) for parsed in blocks))
        with self._opened(destination) as runner:
            for batch in batches if follow else self._sorted(batches):
                runner.run(self._write(destination, batch))

    def listen(self, host: str, port: int, destination: Destination) -> None:
        """Send syslog messages as they come. On SIGINT or SIGTERM, send those that are waiting, and return."""
        with self._opened(destination) as runner:
            runner.run(self._relay(host, port, destination))

    async def _relay(self, host: str, port: int, destination: Destination) -> None:
        listener, loop, received, dropped = Listener(), asyncio.get_running_loop(), 0, 0

        def stop() -> None:
            listener.stop()
            for number in _STOPS:  # A second signal does not wait.
                loop.remove_signal_handler(number)

        async with listener.listening(host, port):
            for number in _STOPS:
                loop.add_signal_handler(number, stop)
            print(f"Listening for syslog on {host}, port {port} (UDP and TCP).", file=sys.stderr, flush=True)
            async for sender, messages in listener.batches():
                for start in range(0, len(messages), _BATCH):
                    some = messages[start : start + _BATCH]
                    offsets = range(received + 1, (received := received + len(some)) + 1)
                    parsed = self._parser.records(some, offsets, f"syslog/{sender}", _NEVER)
                    if batch := self._counted(parsed, follow=True):
                        await self._write(destination, batch)
                if listener.dropped > dropped:
                    self._note(f"{listener.dropped - dropped:,} UDP messages came too fast and were dropped: use TCP.")
                    dropped = listener.dropped

    @contextmanager
    def _opened(self, destination: Destination) -> Iterator[asyncio.Runner]:
        with asyncio.Runner() as runner:
            try:
                runner.run(destination.open())
                yield runner
            except ClickprintError as error:
                if self.sent:
                    raise ClickprintError(f"{error} The first {self.sent:,} pageviews had been sent.") from None
                raise
            finally:
                runner.run(destination.close())

    async def _write(self, destination: Destination, batch: list[Pageview]) -> None:
        await destination.write(batch)
        self.sent += len(batch)

    def _counted(self, parsed: Parsed, follow: bool) -> list[Pageview]:
        if follow:
            for first in {one.reason: one for one in reversed(parsed.rejected)}.values():
                if first.reason not in self._stats.reasons:
                    self._note(f"{first.source}:{first.offset} is rejected as {first.reason}. {first.detail}")
        self._stats.add(parsed)
        if self._rejects and parsed.rejected:
            self._rejects.write(msgspec.json.Encoder().encode_lines(parsed.rejected))
            self._rejects.flush()
        return parsed.pageviews

    def _sorted(self, batches: Iterable[list[Pageview]]) -> Iterator[list[Pageview]]:
        blocks = in_time_order(batches)
        batch = next(blocks, [])  # All is read by now, and so the total is known.
        with progress_bar("Sending", self._stats.accepted) as advance:
            for block in blocks:
                if len(batch) >= _BATCH:
                    yield batch
                    advance(len(batch))
                    batch = []
                batch += block
            if batch:
                yield batch
