"""Reading request bodies within limits: on each one, on its time, and on all that are held at once."""

import asyncio
import gzip
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from io import BytesIO

from aiohttp import web

from clickprint.streams.inputs.limits import BODY_BYTES
from clickprint.streams.web.context import HttpError
from clickprint.streams.worker.service import Overloaded

HELD_BYTES = 4 * BODY_BYTES
BODY_SECONDS = 60

_GZIP = b"\x1f\x8b"


class BodyBudget:
    """The bytes that requests may still hold."""

    def __init__(self) -> None:
        self.free = HELD_BYTES


BODY_BUDGET = web.AppKey("body_budget", BodyBudget)


@asynccontextmanager
async def read_body(request: web.Request, limit: int = BODY_BYTES) -> AsyncIterator[bytes]:
    """Read the body, unzipped, whatever its Content-Type. It counts against the budget until the block ends.

    Raises HttpError if it is damaged, too slow or larger than `limit`, and Overloaded if the budget is used up.
    """
    budget, held = request.app[BODY_BUDGET], 0

    def hold(size: int) -> None:
        nonlocal held
        if size > limit:
            raise HttpError(413, f"The body is larger than the limit of {limit:,} bytes, unzipped: send it in parts.")
        if size - held > budget.free:
            raise Overloaded("Too many bodies are being read at once: try again shortly.")
        budget.free -= size - held
        held = size

    if request.headers.get("Content-Encoding", "gzip").lower() not in ("gzip", "x-gzip", "identity"):
        raise HttpError(415, "The only Content-Encoding that is read is gzip.")
    try:
        if (request.content_length or 0) > limit:
            hold(limit + 1)
        buffer = BytesIO()
        try:
            async with asyncio.timeout(BODY_SECONDS):
                while chunk := await request.content.readany():
                    hold(held + len(chunk))
                    buffer.write(chunk)
        except TimeoutError:
            raise HttpError(408, f"The body did not arrive within {BODY_SECONDS} seconds.") from None
        except (ConnectionError, web.RequestPayloadError):
            raise HttpError(400, "The body was cut short.") from None
        if (data := buffer.getvalue()).startswith(_GZIP):
            data = await asyncio.to_thread(_unzip, data, limit + 1)
            hold(max(held, len(data)))
        yield data
    finally:
        budget.free += held


def _unzip(data: bytes, most: int) -> bytes:
    try:
        return gzip.GzipFile(fileobj=BytesIO(data)).read(most)
    except (OSError, EOFError, zlib.error):
        raise HttpError(400, "The body's gzip is damaged or cut short.") from None
