"""What every handler needs: the service, a JSON answer, and a way to say no."""

from collections.abc import Mapping

from aiohttp import web
from msgspec import json

from clickprint.models.errors import ClickprintError
from clickprint.streams.service import Service

SERVICE = web.AppKey("service", Service)


class Refused(ClickprintError):
    """Answered with this status. Any other ClickprintError is a 400."""

    def __init__(self, status: int, sentence: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(sentence)
        self.status, self.headers = status, headers


def answer(body: object, status: int = 200, headers: Mapping[str, str] | None = None) -> web.Response:
    return web.Response(body=json.encode(body) + b"\n", status=status, headers=headers, content_type="application/json")
