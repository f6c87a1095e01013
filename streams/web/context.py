"""What the handlers share: the application's keys, a JSON response, and an error with a status."""

import asyncio
from collections.abc import Mapping

from aiohttp import web
from msgspec import json

from clickprint.models.errors import ClickprintError
from clickprint.streams.stores.indexes import FindingIndex, UserIndex
from clickprint.streams.worker.service import Service

SERVICE = web.AppKey("service", Service)
FINDINGS, USERS = web.AppKey("findings", FindingIndex), web.AppKey("users", UserIndex)
SCAN_LOCK = web.AppKey("scan_lock", asyncio.Lock)
"""Held while a whole table is read, so that such requests cannot take up all the threads."""


class HttpError(ClickprintError):
    """Answered with this status. Any other ClickprintError is a 400."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers


def json_response(body: object, status: int = 200, headers: Mapping[str, str] | None = None) -> web.Response:
    """A response whose body is this value as JSON."""
    return web.Response(body=json.encode(body) + b"\n", status=status, headers=headers, content_type="application/json")


def unknown_user() -> HttpError:
    """The 404 to raise for a user who has no account."""
    return HttpError(404, "There is no such user.")
