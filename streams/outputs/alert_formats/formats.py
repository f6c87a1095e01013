"""An alert is one revision of a finding, as a line of JSON."""

from msgspec.json import encode

from clickprint.models.findings.records import Finding
from clickprint.models.time import SECOND, rfc3339
from clickprint.streams.outputs.alert_formats import common, ecs, ocsf, slack

_DOCUMENTS = {"ocsf": ocsf.detection_finding, "ecs": ecs.alert_document, "slack": slack.chat_message}


def encode_alert(finding: Finding, format: str, console_url: str | None = None) -> bytes:
    """The finding as JSON in a format: `ocsf`, `ecs` or `slack`."""
    return encode(_DOCUMENTS[format](finding, console_url))


def splunk_event(finding: Finding, format: str, console_url: str | None = None) -> bytes:
    """The finding in a format, `ocsf` or `ecs`, inside an event for Splunk's HTTP Event Collector."""
    return encode(
        {
            "time": round(finding.updated / SECOND, 3),
            "source": common.PRODUCT,
            "sourcetype": f"{common.PRODUCT}:{format}",
            "event": _DOCUMENTS[format](finding, console_url),
        }
    )


def cloud_event_headers(finding: Finding, format: str) -> list[tuple[str, bytes]]:
    """The Kafka headers that make an alert a CloudEvent, in binary content mode. They hold no user's text."""
    headers = {
        "ce_specversion": "1.0",
        "ce_id": common.revision_id(finding),
        "ce_source": f"/{common.PRODUCT}",
        "ce_type": f"{common.PRODUCT}.finding.{common.change(finding)}",
        "ce_subject": finding.id,
        "ce_time": rfc3339(finding.updated),
        "ce_alertformat": format,
        "ce_severity": finding.severity,
        "content-type": "application/json",
    }
    return [(name, value.encode()) for name, value in headers.items()]
