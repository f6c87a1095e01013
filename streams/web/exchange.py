"""What every handler needs: the service, a JSON answer, and an error with a status."""

from collections.abc import Mapping

from aiohttp import web
from msgspec import json

from clickprint.models.errors import ClickprintError
from clickprint.streams.worker.service import Service

SERVICE = web.AppKey("service", Service)


class HttpError(ClickprintError):
    """Answered with this status. Any other ClickprintError is a 400."""

    def __init__(self, status: int, sentence: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(sentence)
        self.status, self.headers = status, headers


def answer(body: object, status: int = 200, headers: Mapping[str, str] | None = None) -> web.Response:
    """A response whose body is this value as JSON."""
    return web.Response(body=json.encode(body) + b"\n", status=status, headers=headers, content_type="application/json")


def unknown_user() -> HttpError:
    """The 404 to raise for a user who has no account."""
    return HttpError(404, "There is no such user.")


def number_in(request: web.Request, name: str, default: int, allowed: range) -> int:
    """A whole number from the query."""
    text = request.query.get(name, str(default))
    if not (text.isdecimal() and len(text) < 10 and int(text) in allowed):
        raise HttpError(400, f"The {name} must be a number from {allowed[0]} to {allowed[-1]}.")
    return int(text)
