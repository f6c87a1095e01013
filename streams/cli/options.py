"""Turns settings into a command's flags."""

from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from typing import Any

import click
from click.core import ParameterSource

from clickprint.streams.config.flags import Duration, Listed, show_duration
from clickprint.streams.config.settings import Settings

_RIVALS = ("state", "redis", "to"), ("kafka", "to")  # A flag for one sets aside the variables of the others.


def options(*wanted: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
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
