"""The sessions of a finding: which is the most suspicious, and which a ruling covers."""

from collections.abc import Iterable
from typing import get_args

from msgspec.structs import replace

from clickprint.models.alerting.records import Assessment, Severity
from clickprint.models.findings.records import Feedback, Finding, FlaggedSession, Kind
from clickprint.models.records import Ruling, Session

MOST_SESSIONS = 200
MOST_DETAILED = 20
"""Sessions of a finding that keep their evidence and every device. The less suspicious keep one device."""

PLAIN_SUMMARY = "The session is unusual for this user."
"""The summary where no evidence is left to make one from."""

SEVERITIES: tuple[Severity, ...] = get_args(Severity)

_RULINGS = ("user", None, "intruder")


def flag(session: Session, assessment: Assessment, *, early: bool) -> FlaggedSession:
    """What a finding keeps of a session. Its new devices come first, and then the others, the latest first."""
    new = assessment.new_devices
    return FlaggedSession(
        session.id,
        session.client,
        session.start,
        session.end,
        early,
        assessment.severity or "medium",
        assessment.candidates[0].probability if assessment.risk is None else assessment.risk,
        assessment.summary,
        assessment.evidence,
        assessment.candidates,
        [*new, *(device for device in reversed(session.devices) if device not in new)],
        len(new),
    )


def new_finding(finding_id: str, kind: Kind, user: str, owner: str, first: FlaggedSession, now: int) -> Finding:
    """An open finding of one session."""
    blank = Finding(finding_id, kind, user, "open", 0, False, now, now, 0, 0, [], "low", 0, "", [], [], flagged=[first])
    return with_sessions(replace(blank, owner=owner), [first])


def by_suspicion(sessions: list[FlaggedSession]) -> list[FlaggedSession]:
    """The most suspicious first: by ruling, then by risk, then by a new device, and then the latest."""
    return sorted(sessions, key=lambda one: (_RULINGS.index(one.ruling), one.risk, one.new_devices > 0))[::-1]


def with_sessions(finding: Finding, sessions: list[FlaggedSession]) -> Finding:
    """A copy of the finding that is made of these sessions, and leads with the most suspicious."""
    lead, *others = by_suspicion(sessions)
    if brief := {one.id: _brief(one) for one in others[MOST_DETAILED - 1 :] if one.summary}:
        sessions = [brief.get(one.id, one) for one in sessions]
    of_campaign = finding.kind == "campaign"
    if len(sessions) > MOST_SESSIONS and not of_campaign:
        sessions = sessions.copy()
        sessions.remove(next(one for one in sessions if one is not lead))
    counted = [one for one in sessions if one.ruling != "user"] or sessions
    return replace(
        finding,
        flagged=sessions,
        sessions=[one.id for one in sessions],
        provisional=all(one.provisional for one in counted),
        start=min(one.start for one in sessions),
        end=max(one.end for one in sessions),
        severity=max({one.severity for one in counted}, key=SEVERITIES.index),
        risk=lead.risk,
        summary=finding.summary if of_campaign else lead.summary or PLAIN_SUMMARY,
        evidence=finding.evidence if of_campaign else lead.evidence,
        candidates=lead.candidates,
        client=lead.client,
        ip=lead.devices[0].ip if lead.devices else None,
        user_agent=lead.devices[0].user_agent if lead.devices else None,
    )


def part_about(finding: Finding, user: str) -> Finding | None:
    """A campaign with one user's sessions alone, or None if it has none. Any other finding is returned as it is."""
    if finding.kind != "campaign":
        return finding
    sessions = [one for one in finding.flagged if one.user == user]
    return with_sessions(finding, sessions) if sessions else None


def covered(finding: Finding, feedback: Feedback) -> list[FlaggedSession]:
    """The finding's sessions that the feedback speaks of: those it names, else those not yet ruled on, else all."""
    if named := set(feedback.named):
        return [one for one in finding.flagged if one.id in named]
    if unruled := [one for one in finding.flagged if one.ruling is None]:
        return unruled
    # A finding that ended as an intruder's may hold sessions that were set apart as the user's.
    return [one for one in finding.flagged if one.ruling == finding.status] or finding.flagged


def changes(earlier: Ruling | None, feedback: Feedback) -> bool:
    """Whether feedback takes effect on a session. `user` can be corrected, but `intruder` has deleted its features."""
    return earlier is None or (earlier == "user" and feedback.ruling == "intruder" and feedback.overrule)


def outcome(sessions: Iterable[FlaggedSession]) -> Ruling | None:
    """The ruling on a whole finding: None until each session has one, then `intruder` if any is, or else `user`."""
    rulings = {one.ruling for one in sessions}
    return None if None in rulings else "intruder" if "intruder" in rulings else "user"


def _brief(session: FlaggedSession) -> FlaggedSession:
    devices, new = session.devices[:1], min(session.new_devices, 1)
    return replace(session, summary="", evidence=[], candidates=[], devices=devices, new_devices=new)
