"""A finding as OCSF, ECS or a Slack message."""

from clickprint.streams.outputs.alert_formats.formats import cloud_event_headers, encode_alert

__all__ = ["cloud_event_headers", "encode_alert"]
