"""What every format says of a finding, in the same words."""

from ipaddress import ip_address
from typing import Any, Literal

from clickprint.models.findings.flagged import MOST_DETAILED, by_suspicion
from clickprint.models.findings.records import Finding, FlaggedSession
from clickprint.models.time import rfc3339

PRODUCT = "clickprint"
ATTACKS = {
    "takeover": (("TA0001", "Initial Access"), ("T1078", "Valid Accounts")),
    "campaign": (("TA0006", "Credential Access"), ("T1110", "Brute Force")),
}
"""The MITRE ATT&CK tactic and technique of each kind that has them. Credential stuffing is a kind of brute force."""

RULES = {
    "takeover": "Possible account takeover",
    "watchlist": "Watchlisted account seen anonymously",
    "campaign": "Campaign across accounts",
}
STATUSES = {
    "open": "The finding is open.",
    "user": "An analyst ruled that it was the user.",
    "intruder": "An analyst ruled that it was an intruder.",
    "cleared": "The session that raised the early alert ended up matching the user.",
    "expired": "The finding expired without a ruling.",
    "merged": "The session is part of a campaign, whose finding takes the place of this one.",
}

Change = Literal["created", "updated", "closed"]


def change(finding: Finding) -> Change:
    """Whether this revision created, updated or closed the finding."""
    if finding.status != "open":
        return "closed"
    return "updated" if finding.revision else "created"


def revision_id(finding: Finding) -> str:
    """The alert's id. It is the same in every format and on every retry, so that receivers can drop repeats."""
    return f"{finding.id}-{finding.revision}"


def title(finding: Finding) -> str:
    """The rule's name and the user's, or the number of a campaign's accounts."""
    return f"{RULES[finding.kind]}: {subject(finding)}"


def subject(finding: Finding) -> str:
    """The user's name, or the number of a campaign's accounts."""
    count = len(finding.accounts)
    return finding.user or f"{count:,} account{'s' * (count != 1)}"


def link(finding: Finding, console_url: str | None) -> str | None:
    """The finding's address in the console, if the console's is known."""
    return f"{console_url.rstrip('/')}/#/findings/{finding.id}" if console_url else None


def address(finding: Finding) -> str | None:
    """The IP address, if it is one: a SIEM drops a whole document for anything else in an address field."""
    try:
        return str(ip_address((finding.ip or "").partition("%")[0]))
    except ValueError:
        return None


def detailed(finding: Finding) -> list[FlaggedSession]:
    """The sessions that an alert describes one by one, the most suspicious first."""
    return by_suspicion(finding.flagged)[:MOST_DETAILED]


def custom_fields(finding: Finding) -> dict[str, Any]:
    """The facts that no standard has a field for. Evidence values are all text, so that a column has one type."""
    return {
        "kind": finding.kind,
        "status": finding.status,
        "revision": finding.revision,
        "provisional": finding.provisional,
        "risk": finding.risk,
        "user": finding.user or None,
        **({"accounts": finding.accounts} if finding.kind == "campaign" else {}),
        **({"campaign": finding.campaign} if finding.status == "merged" else {}),
        "client": finding.client,
        "ip": finding.ip,
        "user_agent": finding.user_agent,
        "session_ids": finding.sessions,
        "sessions": [_session(one) for one in detailed(finding)],
        "evidence": [
            {"kind": one.kind, "weight": one.weight, "detail": one.detail, "values": list(map(str, one.values))}
            for one in finding.evidence
        ],
        "candidates": finding.candidates,
    }


def _session(session: FlaggedSession) -> dict[str, Any]:
    return {
        "session_id": session.id,
        **({"user": session.user} if session.user else {}),
        "client": session.client,
        "start": rfc3339(session.start),
        "end": rfc3339(session.end),
        "risk": session.risk,
        "summary": session.summary,
        "ruling": session.ruling,
        "devices": [
            {"ip": device.ip, "user_agent": device.user_agent, "new": at < session.new_devices}
            for at, device in enumerate(session.devices)
        ],
    }


def non_null(**fields: Any) -> dict[str, Any] | None:
    """The fields that have a value, and None if none has: the schemas take no null and no empty object.

    >>> non_null(uid="a", device=non_null(ip=None))
    {'uid': 'a'}
    """
    return {name: value for name, value in fields.items() if value is not None} or None
