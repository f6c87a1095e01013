"""A finding as an OCSF Detection Finding. It uses no profile, so it is valid whichever ones a reader enables."""

from typing import Any

from clickprint.models.findings.records import Finding
from clickprint.streams.outputs.alert_formats import common
from clickprint.streams.outputs.alert_formats.common import non_null

VERSION = "1.8.0"

_CLASS = 2004
_ACTIVITIES = {"created": (1, "Create"), "updated": (2, "Update"), "closed": (3, "Close")}
_SEVERITIES = {"low": (2, "Low"), "medium": (3, "Medium"), "high": (4, "High"), "critical": (5, "Critical")}
_RISK_LEVELS = {"low": (1, "Low"), "medium": (2, "Medium"), "high": (3, "High"), "critical": (4, "Critical")}
_STATUSES = {
    "open": (1, "New"),
    "user": (4, "Resolved"),
    "intruder": (4, "Resolved"),
    "cleared": (4, "Resolved"),
    "expired": (5, "Archived"),
    "merged": (3, "Suppressed"),
}
_VERDICTS = {
    "open": (4, "Suspicious"),
    "user": (1, "False Positive"),
    "intruder": (2, "True Positive"),
    "cleared": (1, "False Positive"),
    "expired": (0, "Unknown"),
    "merged": (10, "Duplicate"),
}
_ATTACKS = {
    kind: [{"tactic": {"uid": tactic[0], "name": tactic[1]}, "technique": {"uid": technique[0], "name": technique[1]}}]
    for kind, (tactic, technique) in common.ATTACKS.items()
}


def detection_finding(finding: Finding, console_url: str | None) -> dict[str, Any]:
    """The finding as an OCSF event, with a link to the console if its URL is given."""
    activity, activity_name = _ACTIVITIES[common.change(finding)]
    user, ip = _user(finding.user) if finding.user else None, common.address(finding)
    device = non_null(uid=finding.client, ip=ip)
    return {
        "category_uid": 2,
        "category_name": "Findings",
        "class_uid": _CLASS,
        "class_name": "Detection Finding",
        "activity_id": activity,
        "activity_name": activity_name,
        "type_uid": _CLASS * 100 + activity,
        "type_name": f"Detection Finding: {activity_name}",
        "time": _milliseconds(finding.updated),
        "start_time": _milliseconds(finding.start),
        "end_time": _milliseconds(finding.end),
        "message": finding.summary,
        "is_alert": finding.status == "open",
        **_enum("severity", _SEVERITIES[finding.severity]),
        **_enum("confidence", _confidence(finding)),
        **_enum("risk_level", _RISK_LEVELS[finding.severity]),
        "risk_score": round(100 * finding.risk),
        **_enum("status", _STATUSES[finding.status]),
        "status_code": finding.status,
        "status_detail": common.STATUSES[finding.status],
        "metadata": {
            "version": VERSION,
            "product": {"name": common.PRODUCT, "vendor_name": common.PRODUCT},
            "uid": common.revision_id(finding),
            "correlation_uid": finding.id,
            "sequence": finding.revision,
        },
        "finding_info": _finding_info(finding, console_url),
        "resources": [
            {"type": "User Account", **_user(name), **({"owner": user} if user else {})} for name in finding.accounts
        ],
        **({"device": {"type_id": 0, **device}} if device else {}),
        "evidences": [
            non_null(
                user=user,
                actor=non_null(user=user, session={"uid": common.detailed(finding)[0].id}),
                src_endpoint=device,
                http_request=non_null(user_agent=finding.user_agent),
                **_enum("verdict", _VERDICTS[finding.status]),
            )
        ],
        "observables": [
            {"name": name, "type_id": type_id, "type": caption, "value": value}
            for name, type_id, caption, value in (
                ("evidences[0].user.name", 4, "User Name", finding.user or None),
                ("device.uid", 47, "Device Object: uid", finding.client),
                ("device.ip", 2, "IP Address", ip),
                ("evidences[0].http_request.user_agent", 16, "HTTP User-Agent", finding.user_agent),
            )
            if value is not None
        ],
        "unmapped": common.custom_fields(finding),
    }


def _finding_info(finding: Finding, console_url: str | None) -> dict[str, Any] | None:
    return non_null(
        uid=finding.id,
        title=common.title(finding),
        desc=finding.summary,
        types=[finding.kind],
        created_time=_milliseconds(finding.created),
        modified_time=_milliseconds(finding.updated),
        first_seen_time=_milliseconds(finding.start),
        last_seen_time=_milliseconds(finding.end),
        analytic={"uid": finding.kind, "name": common.RULES[finding.kind], **_enum("type", (2, "Behavioral"))},
        attacks=_ATTACKS.get(finding.kind),
        related_events=[{"uid": session} for session in finding.sessions],
        related_events_count=len(finding.sessions),
        src_url=common.link(finding, console_url),
    )


def _user(name: str) -> dict[str, str]:
    return {"name": name, "uid": name}


def _confidence(finding: Finding) -> tuple[int, str]:
    """How much stands behind the finding: part of a session, a whole one, or several or an analyst's word."""
    if finding.status == "intruder" or (len(finding.sessions) > 1 and not finding.provisional):
        return 3, "High"
    return (1, "Low") if finding.provisional else (2, "Medium")


def _enum(name: str, member: tuple[int, str]) -> dict[str, int | str]:
    return {f"{name}_id": member[0], name: member[1]}


def _milliseconds(time: int) -> int:
    return time // 1000
