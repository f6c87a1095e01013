"""A finding, the sessions that it is made of, and an analyst's feedback on them."""

from typing import Literal

from msgspec import Struct

from clickprint.models.alerting.records import Evidence, Severity
from clickprint.models.identification.records import Candidate
from clickprint.models.records import Device, Ruling

Status = Literal["open", "user", "intruder", "cleared", "expired", "merged"]
Kind = Literal["takeover", "watchlist", "campaign"]

COORDINATOR = "0" * 8
"""A key that starts so is in partition 0, however many there are. That partition keeps the campaigns."""


class FlaggedSession(Struct, frozen=True):
    """One session that counts against an account, with its own facts and its own ruling.

    `devices` has the most suspicious first, and the first `new_devices` of them are new to the user. `provisional`
    holds while the session is open. `ruled_at` is on the wall clock. In a campaign, `user` is its account.
    """

    id: str
    client: str | None
    start: int
    end: int
    provisional: bool
    severity: Severity
    risk: float
    summary: str = ""
    evidence: list[Evidence] = []
    candidates: list[Candidate] = []
    devices: list[Device] = []
    new_devices: int = 0
    ruling: Ruling | None = None
    ruled_by: str | None = None
    ruled_at: int | None = None
    user: str | None = None


class Finding(Struct):
    """One incident on one account. Each change is published whole, with `revision` one higher.

    `kind` is `watchlist` when an anonymous session was identified as a listed account. `flagged` has its sessions in
    the order in which they were reported, and `sessions` their ids. The fields from `severity` to `user_agent` are
    those of the most suspicious. `provisional` holds while all of them are still open. `owner` is the key of the
    account or anonymous client that it is filed under, and `published` whether any revision was sent out.

    A `campaign` is one incident on many `accounts`. Its `user` is empty, and its summary and evidence are about all its
    sessions. A finding that was `merged` into one names it in `campaign`.
    """

    id: str
    kind: Kind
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
    flagged: list[FlaggedSession] = []
    campaign: str | None = None
    publish_at: int = 0  # On the wall clock, while its first alert waits to see whether a campaign claims it.

    @property
    def accounts(self) -> list[str]:
        """The users whom it is about, in the order in which they were reported."""
        return list(dict.fromkeys(one.user or self.user for one in self.flagged))

    def __post_init__(self) -> None:
        if not self.flagged:
            self.flagged = _from_format_1(self)


class Feedback(Struct, frozen=True, tag=True):
    """An analyst's ruling: on a finding, or on some sessions of a finding or of a user.

    It does nothing if `revision` is set and the finding has another. Without `overrule` it changes no earlier ruling.
    `actor` is for the audit stream.
    """

    ruling: Ruling
    finding_id: str | None = None
    user: str | None = None
    session_id: str | None = None
    session_ids: tuple[str, ...] = ()
    revision: int | None = None
    overrule: bool = True
    actor: str = "feedback topic"

    @property
    def named(self) -> tuple[str, ...]:
        """The ids of all the sessions that it names."""
        return (self.session_id, *self.session_ids) if self.session_id else self.session_ids


def _from_format_1(finding: Finding) -> list[FlaggedSession]:
    """Format 1 kept the facts of the latest session alone, and the times, risk and ruling of the finding as a whole."""
    ruling = finding.status if finding.status == "user" or finding.status == "intruder" else None
    whole = finding.start, finding.end, finding.provisional, finding.severity, finding.risk
    *earlier, latest = finding.sessions
    devices = [Device(finding.ip, finding.user_agent, *whole[:2])] if finding.ip or finding.user_agent else []
    facts = finding.summary, finding.evidence, finding.candidates, devices
    return [
        *(FlaggedSession(session_id, None, *whole, ruling=ruling) for session_id in earlier),
        FlaggedSession(latest, finding.client, *whole, *facts, ruling=ruling),
    ]
