"""An account as the API shows it. No sensitive tag is named."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from clickprint.models.alerting.risk_scorer import ENROLMENT
from clickprint.models.findings.records import Finding
from clickprint.models.interests.summary import describe_user
from clickprint.models.interests.tagging.genres import GENRES
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.pipeline.account import Account, SessionSummary
from clickprint.models.time import rfc3339
from clickprint.streams.web.routes.findings import describe_finding
from clickprint.streams.worker.service import Service

RECENT_SESSIONS = 50
HEAT_ROWS = 16


def describe_risk(service: Service, user: str, account: Account | None) -> dict[str, Any]:
    """A user's state, risk and latest finding. Without an account the state is `unknown`."""
    account = account or Account()
    finding = service.queries.latest_finding(account)
    state, risk = _state(account, finding), account.risk_state.risk
    if finding and state in ("alerted", "compromised"):
        risk = max(risk or 0, finding.risk)
    return {
        "user": user,
        "state": state,
        "risk": risk,
        "finding": finding and describe_finding(finding),
        "enrolment": {"learned": account.risk_state.learned, "needed": ENROLMENT},
        "last_session": rfc3339(max(summary.end for summary in account.visits)) if account.visits else None,
        "muted_until": rfc3339(account.muted_until) if account.muted_until > service.clock() else None,
    }


def describe_profile(service: Service, user: str, account: Account) -> dict[str, Any]:
    """All that `describe_risk` gives, with the user's recent sessions, heat map and interests."""
    return describe_risk(service, user, account) | {
        "held": account.risk_state.held_count,
        "refused": account.risk_state.refused,
        "sessions": [_session(summary, service.tagger) for summary in account.visits[: -RECENT_SESSIONS - 1 : -1]],
        "heat_map": _heat_map(account.visits, service.tagger),
        "interests": describe_user(user, account.interests, service.tagger),
    }


def _state(account: Account, finding: Finding | None) -> str:
    if account.user is None:
        return "unknown"
    if finding and finding.status == "open":
        return "alerted"
    if finding and finding.status == "intruder":
        since = (summary for summary in account.visits if summary.start > finding.updated)
        if not any(
            summary.ruling == "user" or (summary.verdict == "match" and not summary.ruling) for summary in since
        ):
            return "compromised"
    return "enrolling" if account.risk_state.learned < ENROLMENT else "normal"


def _session(summary: SessionSummary, tagger: Tagger) -> dict[str, Any]:
    tags = sum(map(Counter, summary.hours.values()), Counter[str]())
    return {
        "session_id": summary.id,
        "client": summary.client,
        "start": rfc3339(summary.start),
        "end": rfc3339(summary.end),
        "pageviews": summary.pageviews,
        "verdict": summary.verdict,
        "risk": summary.risk,
        "ruling": summary.ruling,
        "tags": [tag for tag, _ in tags.most_common() if tagger.may_name_tag(tag)][:3],
    }


def _heat_map(summaries: Sequence[SessionSummary], tagger: Tagger) -> list[dict[str, Any]]:
    """Pageviews by hour of the day, for the busiest genres. Other tags fill the rows that are left."""
    rows: defaultdict[str, list[int]] = defaultdict(lambda: [0] * 24)
    for summary in summaries:
        for hour, counts in summary.hours.items():
            for tag, count in counts.items():
                rows[tag][hour % 24] += count
    tags = sorted(filter(tagger.may_name_tag, rows), key=lambda tag: (tag not in GENRES, -sum(rows[tag]), tag))
    return [{"tag": tag, "hours": rows[tag]} for tag in tags[:HEAT_ROWS]]
