"""Settings for a worker's log."""
# ruff: noqa: E501

from dataclasses import dataclass

import click

from clickprint.streams.config.setting import setting


# fmt: off
@dataclass(frozen=True)
class LogSettings:
    log_level: str = setting("service", "info", click.Choice(("debug", "info", "warning", "error"), False), "The least severe messages to log.")
    log_json: bool = setting("service", False, bool, "Log one JSON object a line.")
    # fmt: on
