"""Settings for reading input."""
# ruff: noqa: E501

from dataclasses import dataclass

import click

from clickprint.streams.config.flags import Listed
from clickprint.streams.config.setting import setting
from clickprint.streams.inputs.options import DATE_ORDERS, InputOptions


class _FormatName(click.Choice[str]):
    """The table of formats is loaded only by a command that needs it."""

    def __init__(self) -> None:
        self.case_sensitive = False

    @property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        from clickprint.streams.inputs.formats.registry import FORMATS

        return tuple(sorted(FORMATS))


# fmt: off
@dataclass(frozen=True)
class InputSettings:
    format: str = setting("input", "auto", _FormatName(), "The input's format; auto reads JSON and CSV.")
    log_format: str | None = setting("input", None, str, "The server's own nginx, Apache or Squid format string.", "FORMAT")
    field_map: tuple[str, ...] = setting("input", (), Listed(), "Where a field is, as in user=actor.name.", "FIELD=PATH")
    columns: tuple[str, ...] = setting("input", (), Listed(), "The columns of rows that have no header.", "NAMES")
    timezone: str = setting("input", "UTC", str, "For days and hours, and for times without a zone.", "ZONE")
    date_order: str | None = setting("input", None, click.Choice(DATE_ORDERS, False), "How to read 01/02/2026.")
    time_format: str | None = setting("input", None, str, "How times are written, as a strptime pattern.", "PATTERN")
    trusted_proxies: tuple[str, ...] = setting("input", (), Listed(), "Public addresses of your own balancers.", "NETWORKS")
    site: str = setting("input", "site.invalid", str, "The host of URLs that are only a path.", "HOST")
    ignore_hosts: tuple[str, ...] = setting("input", (), Listed(), "Hosts to skip, with their subdomains.", "HOSTS")
    ignore_users: tuple[str, ...] = setting("input", (), Listed(), "Shared or service accounts to skip.", "USERS")
    fold_users: bool = setting("input", False, bool, "Read CORP\\U18 and u18@corp as u18.")
    fold_domains: tuple[str, ...] = setting("input", (), Listed(), "Fold only names in these domains.", "DOMAINS")
    item_key: str | None = setting("input", None, str, "A secret with which the ids in URLs are hashed, so that none can be guessed back.", "KEY", secret=True)
    segment_secret: str | None = setting("service", None, str, "The shared secret of Segment's webhook.", "SECRET", secret=True)
    # fmt: on

    def input_options(self) -> InputOptions:
        """The settings that the parser needs."""
        return InputOptions(**{name: getattr(self, name) for name in InputOptions.__struct_fields__})
