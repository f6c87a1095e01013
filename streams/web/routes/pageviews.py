"""POST /v1/pageviews."""

import asyncio
from collections import Counter

from aiohttp import web

from clickprint.models.ids import owner_key
from clickprint.models.pipeline.commands import Audit, Forget
from clickprint.models.records import Rejected
from clickprint.streams.config.build import make_parser
from clickprint.streams.inputs.limits import BODY_BYTES, KIB, RECORD_BYTES
from clickprint.streams.inputs.parser import Parsed
from clickprint.streams.web.auth import has_token, is_signed
from clickprint.streams.web.bodies import body_of
from clickprint.streams.web.exchange import SERVICE, HttpError, answer
from clickprint.streams.web.segment_webhook import SIGNATURE, check_signature, deleted_user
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
    """Take a body of events: 202 once they are safe, or 400 if it has no valid one.

    With --segment-secret, a body needs Segment's signature or a token.
    """
    service, format = request.app[SERVICE], request.query.get("format")
    secret, signed = service.settings.segment_secret, is_signed(request)
    trusted = not secret or has_token(request, "ingest")
    if not (trusted or signed):
        raise HttpError(401, f"With --segment-secret, a body needs {SIGNATURE} or a token.")
    # Anyone can claim a signature, and so must not be able to make the service hold much.
    async with body_of(request, BODY_BYTES if trusted else RECORD_BYTES) as data:
        if secret and signed:
            check_signature(data, request.headers[SIGNATURE], secret, trusted)
            if user := deleted_user(data):
                key, now = owner_key(service.user_named(user)), service.clock()
                await service.execute(Forget(key, now), Audit("erase", "segment", now, key))
                return answer({"accepted": 0, "rejected": 0, "skipped": 0, "causes": [], "erased": 1}, 202)
            format = None if service.settings.format == "rudderstack" else "segment"
        parsed = await request.app[PARSER].parse(data, format)
        counts = {"accepted": len(parsed.pageviews), "rejected": len(parsed.rejected), "skipped": parsed.skipped}
        if not any(counts.values()):
            raise HttpError(400, "The body holds no record.")
        if counts["rejected"] == sum(counts.values()) == 1 and parsed.rejected[0].reason == "too_large":
            raise HttpError(413, parsed.rejected[0].detail)
        await service.submit(parsed)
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
