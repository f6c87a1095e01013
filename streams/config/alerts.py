"""Settings for publishing and delivering alerts."""
# ruff: noqa: E501

from dataclasses import dataclass

import click

from clickprint.streams.config.flags import Listed, WebAddress
from clickprint.streams.config.setting import setting


# fmt: off
@dataclass(frozen=True)
class AlertSettings:
    alert_format: str = setting("alerts", "ocsf", click.Choice(("ocsf", "ecs"), False), "The format of alerts.")
    watchlist: tuple[str, ...] = setting("alerts", (), Listed(), "Alert when an anonymous session is named as one of these.", "USERS")

    shadow: bool = setting("delivery", False, bool, "Score and show findings, but publish and deliver none.")
    webhook: str | None = setting("delivery", None, str, "Post each alert here.", "URL", secret=True)
    webhook_secret: str | None = setting("delivery", None, str, "The key that signs them, as whsec_BASE64, or Splunk's token.", "KEY", secret=True)
    webhook_format: str | None = setting("delivery", None, click.Choice(("ocsf", "ecs", "slack", "splunk"), False), "Their body, if not --alert-format.")
    console_url: str | None = setting("delivery", None, WebAddress(), "Where analysts reach the console, for links in alerts.")
    # fmt: on
