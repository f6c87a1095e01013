"""POST /v1/pageviews."""

from collections import Counter

from aiohttp import web

from clickprint.models.records import Rejected
from clickprint.streams.web.bodies import body_of
from clickprint.streams.web.exchange import SERVICE, Refused, answer

MOST_CAUSES = 5

routes = web.RouteTableDef()


@routes.post("/v1/pageviews")
async def post_pageviews(request: web.Request) -> web.Response:
    service = request.app[SERVICE]
    async with body_of(request) as data:
        parsed = service.parser.body(data, service.clock(), request.query.get("format"))
        counts = {"accepted": len(parsed.pageviews), "rejected": len(parsed.rejected), "skipped": parsed.skipped}
        if not any(counts.values()):
            raise Refused(400, "The body holds no record.")
        if counts["rejected"] == sum(counts.values()) == 1 and parsed.rejected[0].reason == "too_large":
            raise Refused(413, parsed.rejected[0].detail)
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
