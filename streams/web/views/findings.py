"""A finding as the API shows it."""

from msgspec import Struct, structs

from clickprint.models.alerting.records import Evidence, Severity
from clickprint.models.findings.flagged import by_suspicion
from clickprint.models.findings.records import Finding, FlaggedSession, Kind, Status
from clickprint.models.identification.records import Candidate
from clickprint.models.records import Ruling
from clickprint.models.time import rfc3339
from clickprint.streams.web.views.common import DeviceView, Time, time_or_none


class FlaggedSessionView(Struct):
    """One session of a finding, with its own facts and ruling. `devices` has the most suspicious first."""

    session_id: str
    user: str
    client: str | None
    start: Time
    end: Time
    provisional: bool
    severity: Severity
    risk: float
    summary: str
    evidence: list[Evidence]
    candidates: list[Candidate]
    devices: list[DeviceView]
    ruling: Ruling | None
    ruled_by: str | None
    ruled_at: Time | None

    @classmethod
    def of(cls, session: FlaggedSession, finding: Finding) -> "FlaggedSessionView":
        """The view of one of this finding's sessions."""
        fields = structs.asdict(session)
        fields["user"] = session.user or finding.user
        fields["session_id"], new = fields.pop("id"), fields.pop("new_devices")
        fields["devices"] = [DeviceView.of(device, at < new) for at, device in enumerate(session.devices)]
        fields |= {name: time_or_none(fields[name]) for name in ("start", "end", "ruled_at")}
        return cls(**fields)


class FindingView(Struct):
    """One incident on one account. `flagged` has its sessions, the most suspicious first.

    The fields from `risk` to `user_agent` are those of that session, and of its most suspicious device.
    A `campaign` has many `accounts` and no `user`. A finding that was `merged` into one names it in `campaign`.
    """

    id: str
    kind: Kind
    user: str | None
    accounts: list[str]
    campaign: str | None
    status: Status
    revision: int
    provisional: bool
    published: bool
    created: Time
    updated: Time
    start: Time
    end: Time
    sessions: list[str]
    severity: Severity
    risk: float
    summary: str
    evidence: list[Evidence]
    candidates: list[Candidate]
    client: str | None
    ip: str | None
    user_agent: str | None
    flagged: list[FlaggedSessionView]

    @classmethod
    def of(cls, finding: Finding, most: int | None = None) -> "FindingView":
        """The view of a finding. With `most`, `flagged` stops at that many sessions."""
        fields = structs.asdict(finding)
        fields["user"], fields["accounts"] = finding.user or None, finding.accounts
        del fields["owner"], fields["publish_at"]
        fields["flagged"] = [FlaggedSessionView.of(one, finding) for one in by_suspicion(finding.flagged)[:most]]
        fields |= {name: rfc3339(fields[name]) for name in ("created", "updated", "start", "end")}
        return cls(**fields)
