"""Taking an erased user's name out of what is said about other users' sessions."""

from typing import TypeVar

from msgspec.structs import replace

from clickprint.models.alerting.explain import summary
from clickprint.models.alerting.records import Evidence
from clickprint.models.findings.flagged import PLAIN_SUMMARY, with_sessions
from clickprint.models.findings.records import Finding, FlaggedSession
from clickprint.models.identification.records import Candidate
from clickprint.models.ids import owner_key

_Described = TypeVar("_Described", Finding, FlaggedSession)


def without_user(finding: Finding, key: str) -> Finding | None:
    """A copy of the finding that does not name the user with this key.

    It is the finding itself if that never named the user, and None if it is about that user alone.
    """
    if finding.kind == "campaign":
        others = [one for one in finding.flagged if owner_key(one.user) != key]
        return finding if len(others) == len(finding.flagged) else with_sessions(finding, others) if others else None
    if owner_key(finding.user) == key:
        return None
    names = {candidate.user for session in finding.flagged for candidate in session.candidates}
    if (name := next((name for name in names if owner_key(name) == key), None)) is None:
        return finding
    return replace(_unnamed(finding, name), flagged=[_unnamed(session, name) for session in finding.flagged])


def without_candidate(
    candidates: list[Candidate], evidence: list[Evidence], name: str
) -> tuple[list[Candidate], list[Evidence]]:
    """The candidates and the evidence that do not name this user."""
    return [one for one in candidates if one.user != name], [one for one in evidence if name not in one.values]


def _unnamed(described: _Described, name: str) -> _Described:
    candidates, evidence = without_candidate(described.candidates, described.evidence, name)
    if len(evidence) < len(described.evidence):
        described = replace(described, summary=summary(evidence) if evidence else PLAIN_SUMMARY)
    return replace(described, candidates=candidates, evidence=evidence)
