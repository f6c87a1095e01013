"""The records that pass between the parts.

Every time is an integer: microseconds since the Unix epoch. A *page* is a URL with nothing secret
left in it: `host/section/section`, in lower case, without scheme, port, credentials, query or
fragment, and with ids collapsed to `*`. A bare host is a page too.
"""

from typing import Any, Literal

from msgspec import Struct

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

Verdict = Literal["enrolling", "match", "mismatch", "identified", "unknown"]
Severity = Literal["low", "medium", "high", "critical"]
Ruling = Literal["user", "intruder"]


class Pageview(Struct, array_like=True, gc=False):
    """One valid event. It has a user, a client or both. `offset` is its line or Kafka offset.

    `heard` is set on an event that came out of order: how far its source had got by then.
    """

    time: int
    page: str
    user: str | None = None
    client: str | None = None
    offset: int = 0
    tags: tuple[str, ...] = ()
    id: str | None = None
    ip: str | None = None
    user_agent: str | None = None
    heard: int = 0


class Rejected(Struct):
    """An input that is in no session, and why. `input` holds at most 1 kB, and no query or credential."""

    reason: str
    detail: str
    source: str
    offset: int
    input: str


class Session(Struct, frozen=True):
    """A session as the models see it: closed, or the part of an open one up to some moment.

    `times` and `pages` are parallel and in time order. They stop at 2,000, while `pageviews` counts on.
    `tags` has an entry for each distinct page. `alongside` lists the user's other clients that were
    active during this session.
    """

    id: str
    user: str | None
    client: str | None
    start: int
    end: int
    pageviews: int
    times: list[int]
    pages: list[str]
    tags: dict[str, tuple[str, ...]]
    ip: str | None = None
    user_agent: str | None = None
    alongside: tuple[str | None, ...] = ()


class Candidate(Struct, frozen=True):
    user: str
    probability: float


class Evidence(Struct, frozen=True, omit_defaults=True):
    """One thing that moved a verdict. `weight` is how much, and `detail` says it in a clause."""

    kind: str
    weight: float
    detail: str
    values: tuple[Any, ...] = ()


class Judgement(Struct, frozen=True):
    """What the identifier makes of a session. A mismatch has a severity, and a sentence in `summary`."""

    verdict: Verdict
    risk: float | None
    candidates: list[Candidate]
    evidence: list[Evidence] = []
    severity: Severity | None = None
    summary: str = ""


class Interest(Struct, frozen=True):
    """A change of a tag's class. `pattern` is None once the tag has left the logging period."""

    user: str
    tag: str
    pattern: str | None
    previous: str | None
    time: int


class Finding(Struct):
    """One incident on one account. Each change is published whole, with `revision` one higher.

    `kind` is `watchlist` when an anonymous session was identified as a listed account. `provisional`
    holds while the only evidence is a session that is still open. The fields from `client` on
    describe the latest session that counted against the account. `owner` is the key of the account
    or anonymous client that it is filed under, and `published` whether any revision was sent out.
    """

    id: str
    kind: Literal["takeover", "watchlist"]
    user: str
    status: Literal["open", "user", "intruder", "cleared", "expired"]
    revision: int
    provisional: bool
    created: int
    updated: int
    start: int
    end: int
    sessions: list[str]
    severity: Severity
    risk: float
    summary: str
    evidence: list[Evidence]
    candidates: list[Candidate]
    client: str | None = None
    ip: str | None = None
    user_agent: str | None = None
    owner: str = ""
    published: bool = False


class Feedback(Struct, frozen=True, tag=True):
    """An analyst's ruling on a finding, or on one session of a user."""

    ruling: Ruling
    finding_id: str | None = None
    user: str | None = None
    session_id: str | None = None


class Mute(Struct, frozen=True, tag=True):
    """Publish no alert for the user until this time on the wall clock."""

    user: str
    until: int


class Forget(Struct, frozen=True, tag=True):
    """Erase the account with this key, and skip its events up to `until` from now on."""

    key: str
    until: int


Control = Feedback | Mute | Forget
