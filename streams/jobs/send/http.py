"""A running service as the destination of `send`: JSON Lines to POST /v1/pageviews."""

import asyncio
import os
from collections.abc import Callable, Iterator
from time import monotonic

import aiohttp
import msgspec
from msgspec import Struct

from clickprint.models.errors import ClickprintError
from clickprint.models.records import Pageview
from clickprint.streams.config.settings import Settings
from clickprint.streams.inputs.item_key import key_check
from clickprint.streams.inputs.limits import MIB
from clickprint.streams.jobs.client import authorization, service_url
from clickprint.streams.jobs.send.sender import encoded

PATIENCE_SECONDS = 600
_BODY_BYTES = MIB
_CONNECT_SECONDS = 10
_LONGEST_PAUSE = 5.0


class _Cause(Struct):
    reason: str
    detail: str


class _Answer(Struct):
    accepted: int | None = None
    rejected: int = 0
    skipped: int = 0
    causes: list[_Cause] = []
    error: str = ""


class ToService:
    """A running service's HTTP API as the destination of `send`. `note` gets its warnings."""

    def __init__(self, settings: Settings, note: Callable[[str], object]) -> None:
        self.skipped = self.rejected = 0
        self._key_check = key_check(settings.item_key)
        self._reasons: set[str] = set()
        self._url, self._note = service_url(settings, "/v1/pageviews"), note
        self._name = f"The service at {self._url.origin()}"
        self._headers = {"Content-Type": "application/x-ndjson", **authorization(settings)}

    async def open(self) -> None:
        """Raises ClickprintError if the service cannot be reached, so that this shows before any input is read."""
        started = monotonic()
        while True:
            try:
                async with asyncio.timeout(_CONNECT_SECONDS):
                    _, writer = await asyncio.open_connection(self._url.raw_host, self._url.port)
                return writer.close()
            except OSError as error:
                if not isinstance(error, ConnectionRefusedError) or monotonic() - started > _CONNECT_SECONDS:
                    raise self._unreachable(error) from None
            await asyncio.sleep(0.2)  # The service may be starting.

    async def write(self, pageviews: list[Pageview]) -> None:
        """Return once the service has stored them. Raises ClickprintError if it will not."""
        for body in _bodies(encoded(pageviews, self._key_check)):
            answer = await self._delivered(body)
            self.skipped += answer.skipped
            self.rejected += answer.rejected
            for cause in answer.causes:
                if cause.reason == "wrong_key":  # It would reject all the rest too.
                    raise ClickprintError(f"{self._name} takes nothing. {cause.detail}")
                if cause.reason not in self._reasons:
                    self._note(f"The service rejects pageviews as {cause.reason}. {cause.detail}")
                    self._reasons.add(cause.reason)

    async def close(self) -> None:
        """No connection is kept: one that had gone stale would leave it unknown whether a body had arrived."""

    async def _delivered(self, body: bytes) -> _Answer:
        """A body is sent again only when it is known not to have been taken."""
        started, pause, noted = monotonic(), 0.05, False
        while isinstance(outcome := await self._post(body), str):
            if monotonic() - started > PATIENCE_SECONDS:
                raise ClickprintError(f"{self._name} has taken nothing for {PATIENCE_SECONDS} seconds: {outcome}")
            if not noted and monotonic() - started > _LONGEST_PAUSE:
                noted = True
                self._note(f"Waiting for the service: {outcome}")
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)
        return outcome

    async def _post(self, body: bytes) -> _Answer | str:
        """The counts, or why to try again."""
        timeout = aiohttp.ClientTimeout(connect=_CONNECT_SECONDS, total=PATIENCE_SECONDS)
        try:
            async with aiohttp.request(
                "POST", self._url, data=body, headers=self._headers, allow_redirects=False, timeout=timeout
            ) as response:
                text = await response.read()
        except aiohttp.ClientSSLError as error:
            raise self._unreachable(error.os_error) from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
            return "It cannot be reached."
        except (aiohttp.ClientError, TimeoutError):
            raise ClickprintError(f"{self._name} broke off a request, which it may or may not have stored.") from None
        try:
            answer = msgspec.json.decode(text, type=_Answer)
        except (msgspec.DecodeError, UnicodeError):
            answer = _Answer()
        if response.status in (429, 503):
            return answer.error or f"It answers {response.status}."
        if answer.accepted is not None:
            return answer
        if response.status == 401:
            raise ClickprintError(f"{self._name} needs its token: give the right one in --token.")
        if not answer.error:
            raise ClickprintError(f"{self._name} answered {response.status}, and not as clickprint does.")
        raise ClickprintError(f"{self._name} answered {response.status}: {answer.error}")

    def _unreachable(self, error: OSError) -> ClickprintError:
        refused = isinstance(error, ConnectionError) and error.errno
        cause = os.strerror(refused) if refused else error.strerror or "no answer"
        return ClickprintError(f"Cannot reach the service at {self._url.origin()}: {cause}.")


def _bodies(lines: list[bytes]) -> Iterator[bytes]:
    count = _BODY_BYTES // (max(map(len, lines)) + 1)
    for start in range(0, len(lines), count):
        yield b"\n".join(lines[start : start + count]) + b"\n"
