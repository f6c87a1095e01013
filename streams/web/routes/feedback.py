"""Analysts' rulings, one at a time or in bulk.

A ruling is checked against the store, and then queued. Two workers may each accept one of two that contradict each
other, and the pipeline then drops the later if it is conditional. So the answer to a conditional ruling waits to see.
"""

import asyncio
from asyncio import to_thread
from time import monotonic
from typing import Annotated

from aiohttp import web
from msgspec import Meta, Struct
from msgspec.structs import replace

from clickprint.models.findings.flagged import changes, covered
from clickprint.models.findings.records import Feedback, Finding
from clickprint.models.records import Ruling
from clickprint.streams.inputs.feedback import FeedbackRequest
from clickprint.streams.inputs.limits import KIB
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.web.auth import actor
from clickprint.streams.web.context import SERVICE, HttpError, unknown_user
from clickprint.streams.web.endpoints import Routes
from clickprint.streams.web.routes.findings import known_finding

MOST_RULINGS = 200
OUTCOME_SECONDS = 5

_WHO = {"user": "the user", "intruder": "an intruder"}

routes = Routes()


class BulkRequest(Struct, forbid_unknown_fields=True):
    """Several rulings."""

    rulings: Annotated[list[FeedbackRequest], Meta(min_length=1, max_length=MOST_RULINGS)]


class Outcome(Struct, omit_defaults=True):
    """The status that one ruling would have had by itself, and the error if that is not 202."""

    status: int
    error: str | None = None


class Outcomes(Struct):
    """One for each ruling, in their order."""

    results: list[Outcome]


@routes.route("POST", "/v1/feedback", "analyst", status=202, errors=[404, 409])
async def rule(request: web.Request, body: FeedbackRequest) -> FeedbackRequest:
    """Rule on a finding, or on some sessions. The same ruling again changes nothing."""
    if refusal := (await _rule(request, [body])).get(0):
        raise refusal
    return body


@routes.route("POST", "/v1/feedback/bulk", "analyst", status=202, body_bytes=128 * KIB)
async def rule_in_bulk(request: web.Request, body: BulkRequest) -> Outcomes:
    """Make several rulings. One that is refused does not stop the others."""
    refused = await _rule(request, body.rulings)
    outcomes = {at: Outcome(error.status, str(error)) for at, error in refused.items()}
    return Outcomes([outcomes.get(at, Outcome(202)) for at in range(len(body.rulings))])


async def _rule(request: web.Request, rulings: list[FeedbackRequest]) -> dict[int, HttpError]:
    """Queue the rulings that change something. Return the error of each refused one, by its index."""
    service, refused = request.app[SERVICE], dict[int, HttpError]()

    def still_to_do(some: dict[int, Feedback]) -> dict[int, Feedback]:
        """The rulings that have yet to take effect, each naming the sessions that it will change."""
        left = {}
        for at, feedback in some.items():
            try:
                if sessions := _to_change(service.queries, feedback):
                    left[at] = replace(feedback, session_id=None, session_ids=sessions)
            except HttpError as error:
                refused[at] = error
        return left

    for ruling in rulings:
        ruling.user = ruling.user and service.user_named(ruling.user)
    commands = {at: replace(ruling.command(), actor=actor(request)) for at, ruling in enumerate(rulings)}
    if pending := await to_thread(still_to_do, commands):
        await service.execute(*(commands[at] for at in pending))
    pending = {at: one for at, one in pending.items() if one.revision is not None or not one.overrule}
    deadline = monotonic() + OUTCOME_SECONDS
    while (pending := await to_thread(still_to_do, pending)) and monotonic() < deadline:
        await asyncio.sleep(0.05)
    return refused


def _to_change(queries: StateQueries, feedback: Feedback) -> tuple[str, ...]:
    """The sessions whose ruling the feedback would change. Raises HttpError, 404 or 409, if it cannot be applied."""
    finding, rulings = _current_rulings(queries, feedback)
    if not set(feedback.named) <= rulings.keys():
        whose = "finding has no such session" if feedback.finding_id else "user has no such session among those kept"
        raise HttpError(404, f"The {whose}.")
    different = {session: ruling for session, ruling in rulings.items() if ruling != feedback.ruling}
    if different and finding and feedback.revision not in (None, finding.revision):
        raise HttpError(409, f"The finding has changed since it was read: {_latest_change(finding)}.")
    if "intruder" in different.values():
        raise HttpError(409, "This was ruled an intruder's and its features are gone, so it cannot be learned now.")
    if not all(changes(ruling, feedback) for ruling in different.values()):
        raise HttpError(409, "Someone has ruled that this was the user.")
    return tuple(different)


def _current_rulings(queries: StateQueries, feedback: Feedback) -> tuple[Finding | None, dict[str, Ruling | None]]:
    """The finding that the feedback names, if any, and the ruling of each known session that it covers."""
    if feedback.finding_id or feedback.user is None:
        finding = known_finding(queries, feedback.finding_id or "")
        if finding.status == "merged":
            raise HttpError(409, f"The finding was merged into the campaign {finding.campaign}: rule on that.")
        return finding, {session.id: session.ruling for session in covered(finding, feedback)}
    if (account := queries.account(feedback.user)) is None:
        raise unknown_user()
    rulings = {one.session_id: one.ruling for one in queries.open_sessions(feedback.user)}
    latest = queries.latest_finding(account)  # It has an open session under the id that raised the early alert.
    rulings |= {one.id: one.ruling for one in (latest.flagged if latest else ())}
    rulings |= {one.id: one.ruling for one in account.summaries}
    return None, {session: rulings[session] for session in feedback.named if session in rulings}


def _latest_change(finding: Finding) -> str:
    last = max(finding.flagged, key=lambda session: session.ruled_at or 0)
    if last.ruling is None:
        return "its sessions were updated" if finding.status == "open" else f"it has {finding.status}"
    what = "it" if all(session.ruling == last.ruling for session in finding.flagged) else "part of it"
    return f"{last.ruled_by or 'someone'} ruled that {what} was {_WHO[last.ruling]}"
