"""GET /v1/status: what the whole service has done, and why nothing has fired."""

from asyncio import to_thread

from aiohttp import web

from clickprint.models.interests.classes import PATTERNS
from clickprint.models.time import SECOND, rfc3339
from clickprint.streams.stores.base import StoreUnavailable
from clickprint.streams.stores.polling import polled_pages
from clickprint.streams.web.context import SERVICE
from clickprint.streams.web.diagnosis import Situation, diagnose
from clickprint.streams.web.endpoints import Routes
from clickprint.streams.web.refusals import REFUSALS, Refused
from clickprint.streams.web.views import status as views
from clickprint.streams.web.views.common import time_or_none
from clickprint.streams.worker.service import Service

routes = Routes()


@routes.route("GET", "/v1/status", "analyst")
async def get_status(request: web.Request) -> views.Status:
    """The totals of all workers, and why nothing has fired. It answers even while the store does not."""
    service = request.app[SERVICE]
    problem, now = service.problem(), service.clock()
    try:
        checkpoints = await to_thread(service.queries.checkpoints)
        users = await to_thread(service.queries.recent_user_count)
        polled = await to_thread(polled_pages, service.store, service.layout.partitions)
        refused = await to_thread(request.app[REFUSALS].of_all_workers, now)
    except StoreUnavailable as error:
        checkpoints, users, polled, refused, problem = [], 0, [], Refused(), str(error)
    problems = problem, service.input_stats.alarm, service.delivery_problem
    situation = Situation(service.settings, now, checkpoints, *problems, refused)
    totals = situation.totals
    return views.Status(
        ready=problem is None,
        reasons=diagnose(situation),
        now=rfc3339(now),
        last_event=time_or_none(max((one.last_event for one in checkpoints), default=0)),
        event_time=time_or_none(min((one.clock.now for one in checkpoints if one.clock.now), default=0)),
        events=views.EventCounts(totals("accepted").total(), totals("skipped"), totals("rejected")),
        refused_requests={str(status): count for status, count in refused.counts.items()},
        sessions=views.SessionCounts(sum(one.open_sessions for one in checkpoints), totals("verdict")),
        findings=views.FindingCounts(
            sum(one.open_findings for one in checkpoints), totals("finding"), totals("feedback")
        ),
        users=users,
        polled_pages=polled,
        interests=[views.InterestClass(one, name, totals("pattern")[one]) for one, name in PATTERNS.items()],
        model=_model(service),
        settings=_shown_settings(service),
    )


def _model(service: Service) -> views.ModelView | None:
    """None while the worker loads."""
    if (model := service.engine.model_status()) is None:
        return None
    return views.ModelView(time_or_none(model.fitted), model.sessions, model.tested, model.top1, model.caught)


def _shown_settings(service: Service) -> views.ShownSettings:
    settings = service.settings
    return views.ShownSettings(
        method=settings.method,
        budget=settings.budget,
        findings_per_day=settings.findings_per_day,
        gap=settings.gap / SECOND,
        grace=settings.grace / SECOND,
        timezone=settings.timezone,
        topic=settings.topic if settings.kafka else None,
        partitions=service.layout.partitions,
        shadow=settings.shadow,
        webhook=bool(settings.webhook),
    )
