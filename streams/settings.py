"""Every setting, in one table. Each is a flag and a CLICKPRINT_* variable of the same name."""
# ruff: noqa: E501, RUF009

from collections.abc import Callable
from dataclasses import Field, dataclass, field, fields
from functools import wraps
from pathlib import Path
from typing import Any, Literal, TypeVar

import click
from click.core import ParameterSource

from clickprint.models.records import DAY, HOUR, MINUTE, SECOND
from clickprint.streams.flags import Duration, Listed, Share, WebAddress, show_duration
from clickprint.streams.inputs.options import DATE_ORDERS, FORMATS, InputOptions

DEFAULT_PARTITIONS = 8
METHODS = ("ensemble", "tournament", "all-pairs", "hamming", "bagging")
MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")

Group = Literal["input", "tags", "sessions", "judging", "alerts", "delivery", "store", "kafka", "service", "remote"]
T = TypeVar("T")

_RIVALS = ("state", "redis", "to"), ("kafka", "to")  # A flag for one sets aside the variables of the others.
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_PORT, _COUNT = click.IntRange(0, 65535), click.IntRange(1, 1024)


def _setting(groups: str, default: T, kind: Any, text: str, metavar: str | None = None, secret: bool = False) -> T:
    metadata = {"groups": groups.split(), "type": kind, "help": text, "metavar": metavar}
    return field(default=default, metadata=metadata, repr=not secret)


# fmt: off
@dataclass(frozen=True)
class Settings:
    """Durations are in microseconds."""

    format: str = _setting("input", "auto", click.Choice(FORMATS, False), "The input's format; auto reads JSON and CSV.")
    field_map: tuple[str, ...] = _setting("input", (), Listed(), "Where a field is, as in user=actor.name.", "FIELD=PATH")
    columns: tuple[str, ...] = _setting("input", (), Listed(), "The columns of rows that have no header.", "NAMES")
    timezone: str = _setting("input", "UTC", str, "For days and hours, and for times without a zone.", "ZONE")
    date_order: str | None = _setting("input", None, click.Choice(DATE_ORDERS, False), "How to read 01/02/2026.")
    site: str = _setting("input", "site.invalid", str, "The host of URLs that are only a path.", "HOST")
    ignore_hosts: tuple[str, ...] = _setting("input", (), Listed(), "Hosts to skip, with their subdomains.", "HOSTS")
    ignore_users: tuple[str, ...] = _setting("input", (), Listed(), "Shared or service accounts to skip.", "USERS")
    fold_users: bool = _setting("input", False, bool, "Read CORP\\U18 and u18@corp as u18.")
    fold_domains: tuple[str, ...] = _setting("input", (), Listed(), "Fold only names in these domains.", "DOMAINS")

    tags: tuple[Path, ...] = _setting("tags", (), click.Path(exists=True, path_type=Path), "A tag list, or a UT1 folder.")
    name_sensitive: bool = _setting("tags", False, bool, "Let outputs name sensitive genres and their sites.")

    gap: int = _setting("sessions", 30 * MINUTE, Duration(1, 12 * HOUR), "A longer pause ends a session.")
    grace: int = _setting("sessions", 2 * MINUTE, Duration(0, 7 * DAY), "How far out of order events may arrive.")

    method: str = _setting("judging", "ensemble", click.Choice(METHODS, False), "How users are identified.")
    budget: float = _setting("judging", 0.01, Share(), "The share of claimed sessions that may raise a false alert.")
    findings_per_day: float | None = _setting("judging", None, click.FloatRange(0, min_open=True), "The budget as false alerts a day, in place of a share.", "N")
    hold: int = _setting("judging", 7 * DAY, Duration(SECOND), "How long a finding stays open and its sessions unlearned.")

    alert_format: str = _setting("alerts", "ocsf", click.Choice(("ocsf", "ecs"), False), "The format of alerts.")
    watchlist: tuple[str, ...] = _setting("alerts", (), Listed(), "Alert when an anonymous session is named as one of these.", "USERS")

    shadow: bool = _setting("delivery", False, bool, "Score and show findings, but publish and deliver none.")
    webhook: str | None = _setting("delivery", None, str, "Post each alert here.", "URL", secret=True)
    webhook_secret: str | None = _setting("delivery", None, str, "The key that signs them, as whsec_BASE64.", "KEY", secret=True)
    webhook_format: str | None = _setting("delivery", None, click.Choice(("ocsf", "ecs", "slack"), False), "Their body, if not --alert-format.")
    console_url: str | None = _setting("delivery", None, WebAddress(), "Where analysts reach the console, for links in alerts.")

    state: Path | None = _setting("store", None, click.Path(file_okay=False, path_type=Path), "Keep state in this folder.")
    redis: str | None = _setting("store", None, str, "Keep state in this Redis (redis:// or rediss://).", "URL", secret=True)
    partitions: int | None = _setting("store", None, _COUNT, f"A new Redis store's partitions, and so the most workers: {DEFAULT_PARTITIONS} if not set.", "N")

    kafka: str | None = _setting("kafka", None, str, "Kafka brokers, separated by commas.", "HOST:PORT")
    topic: str = _setting("kafka", "pageviews", str, "The input topic.", "NAME")
    replicas: int | None = _setting("kafka", None, _COUNT, "Replicas of new topics: up to 3 if not set.", "N")
    kafka_tls: bool = _setting("kafka", False, bool, "Connect by TLS.")
    kafka_ca: Path | None = _setting("kafka", None, _FILE, "Connect by TLS, and trust this PEM certificate.")
    kafka_certificate: Path | None = _setting("kafka", None, _FILE, "A PEM client certificate, with its key.")
    kafka_user: str | None = _setting("kafka", None, str, "Log in by SASL as this user.", "NAME")
    kafka_password: str | None = _setting("kafka", None, str, "The SASL password.", secret=True)
    kafka_mechanism: str = _setting("kafka", "SCRAM-SHA-512", click.Choice(MECHANISMS, False), "The SASL mechanism.")

    topic_prefix: str = _setting("service", "clickprint", str, "What the other topics' names start with.", "NAME")
    group: str = _setting("service", "clickprint", str, "The consumer group.", "NAME")
    skip_lost: bool = _setting("service", False, bool, "Go on when Kafka has dropped records that were never read.")
    retention: int = _setting("service", 365 * DAY, Duration(SECOND), "Erase a user who is unseen for this long.")
    host: str = _setting("service", "127.0.0.1", str, "The HTTP address. Any but loopback needs --token.", "ADDRESS")
    port: int = _setting("service", 8080, _PORT, "The HTTP port.", "PORT")

    to: str | None = _setting("remote", None, str, "A running service, such as http://127.0.0.1:8080.", "URL", secret=True)
    token: str | None = _setting("service remote", None, str, "The bearer token of the HTTP API.", secret=True)
    # fmt: on

    def input_options(self) -> InputOptions:
        return InputOptions(**{name: getattr(self, name) for name in InputOptions.__struct_fields__})


def options(*wanted: Group | str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the flags of some groups, or single ones by name. It gets them as `settings`."""
    chosen = [one for one in fields(Settings) if one.name in wanted or set(one.metadata["groups"]) & set(wanted)]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**arguments: Any) -> None:
            values = {one.name: arguments.pop(one.name) for one in chosen}
            source = click.get_current_context().get_parameter_source
            for rivals in _RIVALS:
                if flagged := [name for name in rivals if source(name) is ParameterSource.COMMANDLINE]:
                    values |= {name: None for name in rivals if name not in flagged}
            command(settings=Settings(**values), **arguments)

        for one in reversed(chosen):
            _option(one)(run)
        return run

    return decorate


def _option(setting: "Field[Any]") -> Callable[[Callable[..., None]], Callable[..., None]]:
    kind, default = setting.metadata["type"], setting.default
    return click.option(
        "--" + setting.name.replace("_", "-"),
        envvar="CLICKPRINT_" + setting.name.upper(),
        type=kind,
        default=show_duration(default) if isinstance(kind, Duration) and isinstance(default, int) else default,
        show_default=bool(default),
        is_flag=kind is bool,
        multiple=default == (),
        callback=_split if isinstance(kind, Listed) else None,
        help=setting.metadata["help"],
        metavar=setting.metadata["metavar"],
    )


def _split(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(part.strip() for value in values for part in value.split(",") if part.strip())
