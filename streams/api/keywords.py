"""Settings as keyword arguments. Their defaults, parsing and limits are those of the flags."""

from collections.abc import Iterable, Mapping
from dataclasses import Field, fields
from datetime import timedelta
from os import PathLike, fsdecode
from typing import Any, TypedDict

import click

from clickprint.models.errors import ClickprintError
from clickprint.streams.config.flags import Listed, split_list
from clickprint.streams.config.settings import Settings

_GROUPS = {"input", "tags", "sessions", "judging", "alerts"}
ACCEPTED = {one.name: one for one in fields(Settings) if _GROUPS.intersection(one.metadata["groups"])}

StrPath = str | PathLike[str]
Duration = str | float | timedelta
Names = str | Iterable[str]


class Keywords(TypedDict, total=False):
    """The types of `ACCEPTED`, for editors and type checkers. Nothing reads this at run time."""

    format: str
    log_format: str | None
    field_map: Names | Mapping[str, str]
    columns: Names
    timezone: str
    date_order: str | None
    time_format: str | None
    trusted_proxies: Names
    site: str
    ignore_hosts: Names
    ignore_users: Names
    fold_users: bool
    fold_domains: Names
    item_key: str | None
    tags: StrPath | Iterable[StrPath]
    name_sensitive: bool
    gap: Duration
    grace: Duration
    guarded_pages: Names
    keep_background: bool
    method: str
    weights: StrPath | None
    budget: float | str
    findings_per_day: float | None
    hold: Duration
    challenge_budget: float | str
    geoip: StrPath | Iterable[StrPath]
    alert_format: str
    watchlist: Names


def settings_from(keywords: Mapping[str, object]) -> Settings:
    """Parse each value as its flag would. None stands for the default.

    Raises TypeError for an unknown name, and ClickprintError for a bad value.

    >>> settings_from({"gap": "1h"}) == settings_from({"gap": timedelta(hours=1)}) == settings_from({"gap": 3600})
    True
    """
    if unknown := keywords.keys() - ACCEPTED.keys():
        raise TypeError(f"A Detector has no setting {min(unknown)!r}: use one of {', '.join(ACCEPTED)}.")
    return Settings(**{name: _parse(ACCEPTED[name], value) for name, value in keywords.items() if value is not None})


def _parse(setting: "Field[Any]", value: object) -> Any:
    kind = click.types.convert_type(setting.metadata["type"])
    try:
        if setting.default != ():
            return kind(_as_text(value))
        texts = _as_texts(value)
        return split_list(texts) if isinstance(kind, Listed) else tuple(map(kind, texts))
    except click.BadParameter as error:
        raise ClickprintError(f"Invalid value for {setting.name}: {error.message}") from None


def _as_texts(value: object) -> list[str]:
    """The values of a flag that may be repeated."""
    if isinstance(value, Mapping):
        return [f"{field}={path}" for field, path in value.items()]
    return list(map(_as_text, value if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]))


def _as_text(value: object) -> str:
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}"
    return fsdecode(value) if isinstance(value, PathLike | bytes) else str(value)
