"""GET /v1/status: what the whole service has done, and why nothing has fired."""

from asyncio import to_thread

from aiohttp import web

from clickprint.models.interests.classes import PATTERNS
from clickprint.models.time import SECOND, rfc3339
from clickprint.streams.stores.base import StoreUnavailable
from clickprint.streams.web.diagnosis import Situation, diagnose
from clickprint.streams.web.exchange import SERVICE, answer

routes = web.RouteTableDef()


@routes.get("/v1/status")
async def get_status(request: web.Request) -> web.Response:
    """The totals of all workers, and this worker's diagnosis."""
    service = request.app[SERVICE]
    settings, problem = service.settings, service.problem()
    try:
        checkpoints = await to_thread(service.queries.checkpoints)
    except StoreUnavailable as error:
        checkpoints, problem = [], str(error)
    situation = Situation(
        settings, service.clock(), checkpoints, problem, service.input_stats.alarm, service.delivery_problem
    )
    totals = situation.totals
    last_event = max((checkpoint.last_event for checkpoint in checkpoints), default=0)
    event_time = min((checkpoint.clock.now for checkpoint in checkpoints if checkpoint.clock.now), default=0)
    patterns = totals("pattern")
    return answer(
        {
            "ready": problem is None,
            "reasons": diagnose(situation),
            "now": rfc3339(situation.now),
            "last_event": rfc3339(last_event) if last_event else None,
            "event_time": rfc3339(event_time) if event_time else None,
            "events": {
                "accepted": totals("accepted").total(),
                "skipped": totals("skipped"),
                "rejected": totals("rejected"),
            },
            "sessions": {
                "open": sum(checkpoint.open_sessions for checkpoint in checkpoints),
                "closed": totals("verdict"),
            },
            "findings": {
                "open": sum(checkpoint.open_findings for checkpoint in checkpoints),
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
