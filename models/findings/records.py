"""A finding, and an analyst's feedback on it."""

from typing import Literal

from msgspec import Struct

from clickprint.models.alerting.records import Evidence, Severity
from clickprint.models.identification.records import Candidate
from clickprint.models.records import Ruling

Status = Literal["open", "user", "intruder", "cleared", "expired"]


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
    status: Status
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
