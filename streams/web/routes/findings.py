"""Findings, and analysts' rulings on them."""

from asyncio import to_thread
from typing import Any

from aiohttp import web
from msgspec import structs

from clickprint.models.findings.records import Feedback, Finding
from clickprint.models.time import rfc3339
from clickprint.streams.inputs.feedback import read_feedback
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.web.bodies import ORDER_BYTES, body_of
from clickprint.streams.web.exchange import SERVICE, Refused, answer, number_in, unknown_user

routes = web.RouteTableDef()


def describe_finding(finding: Finding) -> dict[str, Any]:
    fields = structs.asdict(finding)
    del fields["owner"]
    return fields | {name: rfc3339(fields[name]) for name in ("created", "updated", "start", "end")}


@routes.get("/v1/findings")
async def get_findings(request: web.Request) -> web.Response:
    status, limit = request.query.get("status", "open"), number_in(request, "limit", 100, range(1, 1001))
    if status not in ("open", "resolved"):
        raise Refused(400, "The status must be open or resolved.")
    found = await to_thread(request.app[SERVICE].reader.findings, "findings" if status == "open" else "resolved", limit)
    return answer({"findings": [describe_finding(finding) for finding in found]})


@routes.get("/v1/findings/{id}")
async def get_finding(request: web.Request) -> web.Response:
    return answer(describe_finding(await to_thread(_finding, request.app[SERVICE].reader, request.match_info["id"])))


@routes.post("/v1/feedback")
async def post_feedback(request: web.Request) -> web.Response:
    service = request.app[SERVICE]
    async with body_of(request, ORDER_BYTES) as data:
        feedback = read_feedback(data)
    if feedback.user is not None:
        feedback = structs.replace(feedback, user=service.user_named(feedback.user))
    if await to_thread(_standing, service.reader, feedback) == "intruder" and feedback.ruling == "user":
        raise Refused(409, "This was ruled an intruder's and its traces are gone, so it cannot be learned now.")
    await service.control(feedback)
    return answer({name: value for name, value in structs.asdict(feedback).items() if value is not None}, 202)


def _finding(reader: StateQueries, finding_id: str) -> Finding:
    if (finding := reader.finding(finding_id)) is None:
        raise Refused(404, "There is no such finding. A resolved one is kept for 30 days.")
    return finding


def _standing(reader: StateQueries, feedback: Feedback) -> str | None:
    """How what the feedback names stands now."""
    if feedback.finding_id or feedback.user is None:
        return _finding(reader, feedback.finding_id or "").status
    if (account := reader.account(feedback.user)) is None:
        raise unknown_user()
    for visit in account.visits:
        if visit.id == feedback.session_id:
            return visit.ruling
    if (finding := reader.latest_finding(account)) and feedback.session_id in finding.sessions:
        return finding.status  # The session raised an early alert, and is still open.
    raise Refused(404, "The user has no such session among those that are kept.")
