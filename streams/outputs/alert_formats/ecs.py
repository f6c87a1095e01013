"""A finding as an alert document in the Elastic Common Schema."""

from typing import Any

from clickprint.models.findings.records import Finding
from clickprint.models.time import rfc3339
from clickprint.streams.outputs.alert_formats import common as facts
from clickprint.streams.outputs.alert_formats.common import present

VERSION = "8.17.0"

_SEVERITIES = {"low": 21, "medium": 47, "high": 73, "critical": 99}  # Elastic Security's own scale.
_THREATS = {
    kind: {
        "framework": "MITRE ATT&CK",
        "tactic": {"id": [tactic[0]], "name": [tactic[1]]},
        "technique": {"id": [technique[0]], "name": [technique[1]]},
    }
    for kind, (tactic, technique) in facts.ATTACKS.items()
}


def alert_document(finding: Finding, console_url: str | None) -> dict[str, Any] | None:
    """The finding as an ECS alert, with a link to the console if its URL is given."""
    change, ip = facts.change(finding), facts.address(finding)
    return present(
        **{"@timestamp": rfc3339(finding.updated)},
        ecs={"version": VERSION},
        message=facts.title(finding),
        event=present(
            kind="alert",
            category=["intrusion_detection"],
            type=["info"],
            action=f"finding-{change}",
            id=facts.revision_id(finding),
            sequence=finding.revision,
            module=facts.PRODUCT,
            dataset=f"{facts.PRODUCT}.alerts",
            start=rfc3339(finding.start),
            end=rfc3339(finding.end),
            severity=_SEVERITIES[finding.severity],
            risk_score=100 * finding.risk,
            risk_score_norm=100 * finding.risk,
            reason=finding.summary,
            url=facts.link(finding, console_url),
        ),
        rule={"id": finding.kind, "name": facts.RULES[finding.kind]},
        threat=_THREATS.get(finding.kind),
        observer={"product": facts.PRODUCT, "vendor": facts.PRODUCT},
        user={"name": finding.user, "id": finding.user} if finding.user else None,
        device=present(id=finding.client),
        source=present(address=finding.ip, ip=ip),
        user_agent=present(original=finding.user_agent),
        related=present(user=finding.accounts, ip=[ip] if ip else None),
        clickprint={"finding_id": finding.id, "severity": finding.severity, **facts.particulars(finding)},
    )
