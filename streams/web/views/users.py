"""An account as the API shows it. No sensitive tag is named."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from msgspec import Struct, structs

from clickprint.models.alerting.judge import ENROLMENT, YOUNG
from clickprint.models.alerting.records import Verdict
from clickprint.models.interests.summary import describe_user
from clickprint.models.interests.tagging.genres import GENRES
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.pipeline.accounts.account import Account, SessionSummary
from clickprint.models.pipeline.accounts.standing import Standing, State
from clickprint.models.records import Ruling
from clickprint.models.time import rfc3339
from clickprint.streams.web.views.common import Time, time_or_none
from clickprint.streams.web.views.findings import FindingView
from clickprint.streams.worker.service import Service

RECENT_SESSIONS = 50
HEAT_ROWS = 16


class Enrolment(Struct):
    """Sessions learned, and how many are needed before a user's are judged.

    An account is `young` until it has learned `established`, and meanwhile is judged mostly by its devices.
    """

    learned: int
    needed: int
    established: int
    young: bool

    @classmethod
    def after(cls, learned: int) -> "Enrolment":
        """The enrolment of an account that has learned so many sessions."""
        return cls(learned, ENROLMENT, YOUNG, learned < YOUNG)


class Risk(Struct):
    """A user's state, current risk and latest finding."""

    user: str
    state: State
    risk: float | None
    finding: FindingView | None
    enrolment: Enrolment
    last_session: Time | None
    muted_until: Time | None


class RecentSession(Struct):
    """A closed session with its commonest tags. `in_interests` says that a ruling can still take it out of those."""

    session_id: str
    client: str | None
    start: Time
    end: Time
    pageviews: int
    verdict: Verdict
    risk: float | None
    ruling: Ruling | None
    tags: list[str]
    in_interests: bool


class HeatRow(Struct):
    """A tag's pageviews in each of the 24 hours of the day."""

    tag: str
    hours: list[int]


class Profile(Risk):
    """A user's risk, with their recent sessions, heat map and interests."""

    held: int
    refused: int
    sessions: list[RecentSession]
    heat_map: list[HeatRow]
    interests: dict[str, Any]


def describe_risk(service: Service, user: str, account: Account | None) -> Risk:
    """A user's state and risk. Without an account the state is `unknown`. It blocks on the store."""
    if account is None:
        return Risk(user, "unknown", None, None, Enrolment.after(0), None, None)
    finding = service.queries.latest_finding(account)
    standing, alerted = Standing.of(account, finding), finding is not None and finding.status == "open"
    return Risk(
        user,
        standing.state(alerted),
        standing.risk(alerted),
        FindingView.of(finding) if finding else None,
        Enrolment.after(account.risk_state.learned),
        time_or_none(standing.last_session),
        rfc3339(account.muted_until) if account.muted_until > service.clock() else None,
    )


def describe_profile(service: Service, user: str, account: Account) -> Profile:
    """A user's profile. It blocks on the store."""
    return Profile(
        **structs.asdict(describe_risk(service, user, account)),
        held=account.risk_state.held_count,
        refused=account.risk_state.refused,
        sessions=[_session(summary, service.tagger) for summary in account.summaries[: -RECENT_SESSIONS - 1 : -1]],
        heat_map=_heat_map(account.summaries, service.tagger),
        interests=describe_user(user, account.interests, service.tagger),
    )


def _session(summary: SessionSummary, tagger: Tagger) -> RecentSession:
    tags = sum(map(Counter, summary.hours.values()), Counter[str]())
    return RecentSession(
        summary.id,
        summary.client,
        rfc3339(summary.start),
        rfc3339(summary.end),
        summary.pageviews,
        summary.verdict,
        summary.risk,
        summary.ruling,
        [tag for tag, _ in tags.most_common() if tagger.may_name_tag(tag)][:3],
        bool(summary.hours),
    )


def _heat_map(summaries: Sequence[SessionSummary], tagger: Tagger) -> list[HeatRow]:
    """Pageviews by hour of the day, for the busiest genres. Other tags fill the rows that are left."""
    rows: defaultdict[str, list[int]] = defaultdict(lambda: [0] * 24)
    for summary in summaries:
        for hour, counts in summary.hours.items():
            for tag, count in counts.items():
                rows[tag][hour % 24] += count
    tags = sorted(filter(tagger.may_name_tag, rows), key=lambda tag: (tag not in GENRES, -sum(rows[tag]), tag))
    return [HeatRow(tag, rows[tag]) for tag in tags[:HEAT_ROWS]]
