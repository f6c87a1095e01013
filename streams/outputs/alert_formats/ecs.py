"""A finding as an alert document in the Elastic Common Schema."""

from typing import Any

from clickprint.models.findings.records import Finding
from clickprint.models.time import rfc3339
from clickprint.streams.outputs.alert_formats import common
from clickprint.streams.outputs.alert_formats.common import non_null

VERSION = "8.17.0"

_SEVERITIES = {"low": 21, "medium": 47, "high": 73, "critical": 99}  # Elastic Security's own scale.
_THREATS = {
    kind: {
        "framework": "MITRE ATT&CK",
        "tactic": {"id": [tactic[0]], "name": [tactic[1]]},
        "technique": {"id": [technique[0]], "name": [technique[1]]},
    }
    for kind, (tactic, technique) in common.ATTACKS.items()
}


def alert_document(finding: Finding, console_url: str | None) -> dict[str, Any] | None:
    """The finding as an ECS alert, with a link to the console if its URL is given."""
    change, ip = common.change(finding), common.address(finding)
    return non_null(
        **{"@timestamp": rfc3339(finding.updated)},
        ecs={"version": VERSION},
        message=common.title(finding),
        event=non_null(
            kind="alert",
            category=["intrusion_detection"],
            type=["info"],
            action=f"finding-{change}",
            id=common.revision_id(finding),
            sequence=finding.revision,
            module=common.PRODUCT,
            dataset=f"{common.PRODUCT}.alerts",
            start=rfc3339(finding.start),
            end=rfc3339(finding.end),
            severity=_SEVERITIES[finding.severity],
            risk_score=100 * finding.risk,
            risk_score_norm=100 * finding.risk,
            reason=finding.summary,
            url=common.link(finding, console_url),
        ),
        rule={"id": finding.kind, "name": common.RULES[finding.kind]},
        threat=_THREATS.get(finding.kind),
        observer={"product": common.PRODUCT, "vendor": common.PRODUCT},
        user={"name": finding.user, "id": finding.user} if finding.user else None,
        device=non_null(id=finding.client),
        source=non_null(address=finding.ip, ip=ip),
        user_agent=non_null(original=finding.user_agent),
        related=non_null(user=finding.accounts, ip=[ip] if ip else None),
        clickprint={"finding_id": finding.id, "severity": finding.severity, **common.custom_fields(finding)},
    )
