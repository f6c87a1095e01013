"""GET /v1/status: what the whole service has done, and why nothing has fired."""

from asyncio import to_thread

from aiohttp import web

from clickprint.models.days import rfc3339
from clickprint.models.interests.rules import PATTERNS
from clickprint.models.records import SECOND
from clickprint.streams.stores.base import StoreUnavailable
from clickprint.streams.web.diagnosis import Situation, diagnose
from clickprint.streams.web.exchange import SERVICE, answer

routes = web.RouteTableDef()


@routes.get("/v1/status")
async def get_status(request: web.Request) -> web.Response:
    service = request.app[SERVICE]
    settings, trouble = service.settings, service.trouble()
    try:
        heads = await to_thread(service.reader.heads)
    except StoreUnavailable as error:
        heads, trouble = [], str(error)
    situation = Situation(settings, service.clock(), heads, trouble, service.tally.alarm, service.delivery_trouble)
    totals = situation.totals
    last_event = max((head.last_event for head in heads), default=0)
    event_time = min((head.clock.now for head in heads if head.clock.now), default=0)
    patterns = totals("pattern")
    return answer(
        {
            "ready": trouble is None,
            "reasons": diagnose(situation),
            "now": rfc3339(situation.now),
            "last_event": rfc3339(last_event) if last_event else None,
            "event_time": rfc3339(event_time) if event_time else None,
            "events": {
                "accepted": totals("accepted").total(),
                "skipped": totals("skipped"),
                "rejected": totals("rejected"),
            },
            "sessions": {"open": sum(head.open_sessions for head in heads), "closed": totals("verdict")},
            "findings": {
                "open": sum(head.open_findings for head in heads),
                "raised": totals("finding"),
                "rulings": totals("feedback"),
            },
            "users": len(service.engine.known_users()),
            "interests": [{"pattern": one, "name": name, "tags": patterns[one]} for one, name in PATTERNS.items()],
            "settings": {
                "method": settings.method,
                "budget": settings.budget,
                "findings_per_day": settings.findings_per_day,
                "gap": settings.gap / SECOND,
                "grace": settings.grace / SECOND,
                "timezone": settings.timezone,
                "topic": settings.topic if settings.kafka else None,
                "partitions": service.layout.partitions,
                "shadow": settings.shadow,
                "webhook": bool(settings.webhook),
            },
        }
    )
