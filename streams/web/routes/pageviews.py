"""POST /v1/pageviews."""

import asyncio
from collections import Counter

from aiohttp import web

from clickprint.models.records import Rejected
from clickprint.streams.config.build import make_parser
from clickprint.streams.inputs.limits import KIB
from clickprint.streams.inputs.parser import Parsed
from clickprint.streams.web.bodies import body_of
from clickprint.streams.web.exchange import SERVICE, HttpError, answer
from clickprint.streams.worker.service import Service

MOST_CAUSES = 5

_SMALL_BYTES = 256 * KIB

routes = web.RouteTableDef()


class BodyParser:
    """A large body can take seconds, so it is parsed on a thread. A Parser serves one thread at a time."""

    def __init__(self, service: Service) -> None:
        self._service, self._aside = service, make_parser(service.settings, service.tagger)
        self._turn = asyncio.Lock()

    async def parse(self, data: bytes, format: str | None) -> Parsed:
        """Parse a body in the given format, or else in the service's."""
        if len(data) <= _SMALL_BYTES:
            return self._service.parser.body(data, self._service.clock(), format)
        async with self._turn:
            return await asyncio.to_thread(self._aside.body, data, self._service.clock(), format)


PARSER = web.AppKey("parser", BodyParser)


@routes.post("/v1/pageviews")
async def post_pageviews(request: web.Request) -> web.Response:
    """Take a body of events: 202 once they are safe, or 400 if it has no valid one."""
    async with body_of(request) as data:
        parsed = await request.app[PARSER].parse(data, request.query.get("format"))
        counts = {"accepted": len(parsed.pageviews), "rejected": len(parsed.rejected), "skipped": parsed.skipped}
        if not any(counts.values()):
            raise HttpError(400, "The body holds no record.")
        if counts["rejected"] == sum(counts.values()) == 1 and parsed.rejected[0].reason == "too_large":
            raise HttpError(413, parsed.rejected[0].detail)
        await request.app[SERVICE].submit(parsed)
    body = {**counts, "causes": _causes(parsed.rejected)}
    if parsed.pageviews or parsed.skipped:
        return answer(body, 202)
    return answer({**body, "error": f"Every record was rejected. {parsed.rejected[0].detail}"}, 400)


def _causes(rejected: list[Rejected]) -> list[dict[str, object]]:
    """The commonest reasons, each with its first case."""
    first = {one.reason: one for one in reversed(rejected)}
    return [
        {"reason": reason, "count": count, "detail": first[reason].detail, "offset": first[reason].offset}
        for reason, count in Counter(one.reason for one in rejected).most_common(MOST_CAUSES)
    ]
