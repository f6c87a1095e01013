"""POST /v1/pageviews."""

import asyncio
from collections import Counter

from aiohttp import web
from msgspec import Struct, to_builtins

from clickprint.models.ids import owner_key
from clickprint.models.pipeline.commands import Audit, Forget
from clickprint.models.records import Rejected
from clickprint.streams.config.build import make_parser
from clickprint.streams.inputs.limits import BODY_BYTES, KIB, RECORD_BYTES
from clickprint.streams.inputs.parser import Parsed
from clickprint.streams.web.auth import has_token, is_signed
from clickprint.streams.web.bodies import read_body
from clickprint.streams.web.context import SERVICE, HttpError, json_response
from clickprint.streams.web.endpoints import Endpoint
from clickprint.streams.web.segment_webhook import SIGNATURE, check_signature, deleted_user
from clickprint.streams.worker.service import Service

MOST_CAUSES = 5

_SMALL_BYTES = 256 * KIB


class Cause(Struct):
    """One reason for which records were rejected, with its first case."""

    reason: str
    count: int
    detail: str
    offset: int


class Intake(Struct, omit_defaults=True):
    """What became of a body's records, and the commonest causes of rejection. `erased` is for Segment's `delete`."""

    accepted: int
    rejected: int
    skipped: int
    causes: list[Cause]
    erased: int = 0


class BodyParser:
    """A large body can take seconds, so it is parsed on a thread. A Parser serves one thread at a time."""

    def __init__(self, service: Service) -> None:
        self._service, self._thread_parser = service, make_parser(service.settings, service.tagger)
        self._lock = asyncio.Lock()

    async def parse(self, data: bytes, format: str | None) -> Parsed:
        """Parse a body in the given format, or else in the service's. Raises ClickprintError for an unknown one."""
        if len(data) <= _SMALL_BYTES:
            return self._service.parser.body(data, self._service.clock(), format)
        async with self._lock:
            return await asyncio.to_thread(self._thread_parser.body, data, self._service.clock(), format)


PARSER = web.AppKey("parser", BodyParser)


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
    async with read_body(request, BODY_BYTES if trusted else RECORD_BYTES) as data:
        if secret and signed:
            check_signature(data, request.headers[SIGNATURE], secret, trusted)
            if user := deleted_user(data):
                key, now = owner_key(service.user_named(user)), service.clock()
                await service.execute(Forget(key, now), Audit("erase", "segment", now, key))
                return json_response(Intake(0, 0, 0, [], erased=1), 202)
            format = None if service.settings.format == "rudderstack" else "segment"
        parsed = await request.app[PARSER].parse(data, format)
        if not (parsed.pageviews or parsed.skipped):
            if not parsed.rejected:
                raise HttpError(400, "The body holds no record.")
            if [one.reason for one in parsed.rejected] == ["too_large"]:
                raise HttpError(413, parsed.rejected[0].detail)
        await service.submit(parsed)
    intake = Intake(len(parsed.pageviews), len(parsed.rejected), parsed.skipped, _causes(parsed.rejected))
    if intake.accepted or intake.skipped:
        return json_response(intake, 202)
    return json_response(
        to_builtins(intake) | {"error": f"Every record was rejected. {parsed.rejected[0].detail}"}, 400
    )


def _causes(rejected: list[Rejected]) -> list[Cause]:
    """The commonest reasons, each with its first case."""
    first = {one.reason: one for one in reversed(rejected)}
    return [
        Cause(reason, count, first[reason].detail, first[reason].offset)
        for reason, count in Counter(one.reason for one in rejected).most_common(MOST_CAUSES)
    ]


routes = [Endpoint("POST", "/v1/pageviews", "ingest", post_pageviews, Intake, 202)]
