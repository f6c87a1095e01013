"""Settings for identification and the alert budget."""
# ruff: noqa: E501, RUF009

from dataclasses import dataclass
from pathlib import Path

import click

from clickprint.models.time import DAY, SECOND
from clickprint.streams.config.flags import Duration, Share
from clickprint.streams.config.setting import FILE, setting

METHODS = ("ensemble", "tournament", "all-pairs", "hamming", "bagging")


# fmt: off
@dataclass(frozen=True)
class ScoringSettings:
    method: str = setting("judging", "ensemble", click.Choice(METHODS, False), "How users are identified.")
    weights: Path | None = setting("judging", None, FILE, "Start from these weights, and not the shipped ones.")
    budget: float = setting("judging", 0.01, Share(), "The share of claimed sessions that may raise a false alert.")
    findings_per_day: float | None = setting("judging", None, click.FloatRange(0, min_open=True), "The budget as false alerts a day, in place of a share.", "N")
    challenge_budget: float = setting("judging", 0.02, Share(), "The share of genuine requests that /v1/assess may challenge.")
    geoip: tuple[Path, ...] = setting("judging", (), FILE, "A MaxMind database (.mmdb) of providers, countries or cities. May be repeated.")
    hold: int = setting("judging", 7 * DAY, Duration(SECOND), "How long a finding stays open and its sessions unlearned.")
    # fmt: on
