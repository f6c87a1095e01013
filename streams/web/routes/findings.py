"""Findings, and analysts' rulings on them."""

from asyncio import to_thread
from typing import Any

from aiohttp import web
from msgspec import structs

from clickprint.models.findings.records import Feedback, Finding
from clickprint.models.time import rfc3339
from clickprint.streams.inputs.feedback import read_feedback
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.web.bodies import COMMAND_BYTES, body_of
from clickprint.streams.web.exchange import SERVICE, HttpError, answer, number_in, unknown_user

routes = web.RouteTableDef()


def describe_finding(finding: Finding) -> dict[str, Any]:
    """A finding as the API shows it."""
    fields = structs.asdict(finding)
    del fields["owner"]
    return fields | {name: rfc3339(fields[name]) for name in ("created", "updated", "start", "end")}


@routes.get("/v1/findings")
async def get_findings(request: web.Request) -> web.Response:
    """The latest `limit` findings whose `status` is open or resolved; 400 for a bad query."""
    status, limit = request.query.get("status", "open"), number_in(request, "limit", 100, range(1, 1001))
    if status not in ("open", "resolved"):
        raise HttpError(400, "The status must be open or resolved.")
    found = await to_thread(
        request.app[SERVICE].queries.findings, "findings" if status == "open" else "resolved", limit
    )
    return answer({"findings": [describe_finding(finding) for finding in found]})


@routes.get("/v1/findings/{id}")
async def get_finding(request: web.Request) -> web.Response:
    """One finding, or 404."""
    return answer(describe_finding(await to_thread(_finding, request.app[SERVICE].queries, request.match_info["id"])))


@routes.post("/v1/feedback")
async def post_feedback(request: web.Request) -> web.Response:
    """Queue a ruling: 202, or 404 if it names nothing known, or 409 if it would undo `intruder`."""
    service = request.app[SERVICE]
    async with body_of(request, COMMAND_BYTES) as data:
        feedback = read_feedback(data)
    if feedback.user is not None:
        feedback = structs.replace(feedback, user=service.user_named(feedback.user))
    if await to_thread(_standing, service.queries, feedback) == "intruder" and feedback.ruling == "user":
        raise HttpError(409, "This was ruled an intruder's and its features are gone, so it cannot be learned now.")
    await service.execute(feedback)
    return answer({name: value for name, value in structs.asdict(feedback).items() if value is not None}, 202)


def _finding(queries: StateQueries, finding_id: str) -> Finding:
    if (finding := queries.finding(finding_id)) is None:
        raise HttpError(404, "There is no such finding. A resolved one is kept for 30 days.")
    return finding


def _standing(queries: StateQueries, feedback: Feedback) -> str | None:
    """The present status or ruling of what the feedback names. Raises HttpError if that is unknown."""
    if feedback.finding_id or feedback.user is None:
        return _finding(queries, feedback.finding_id or "").status
    if (account := queries.account(feedback.user)) is None:
        raise unknown_user()
    for summary in account.visits:
        if summary.id == feedback.session_id:
            return summary.ruling
    if (finding := queries.latest_finding(account)) and feedback.session_id in finding.sessions:
        return finding.status  # The session raised an early alert, and is still open.
    raise HttpError(404, "The user has no such session among those that are kept.")
