"""Turns settings into a command's flags."""

from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from typing import Any

import click
from click.core import ParameterSource

from clickprint.streams.config.flags import Duration, Listed, show_duration, split_list
from clickprint.streams.config.settings import Settings

# Settings that exclude each other. Where one is given as a flag, the variables of the others are ignored.
_EXCLUSIVE = ("state", "redis", "to"), ("kafka", "to")


def options(*wanted: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the flags of some groups, or single ones by name. It gets them as `settings`."""
    chosen = [one for one in fields(Settings) if one.name in wanted or set(one.metadata["groups"]) & set(wanted)]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**arguments: Any) -> None:
            values = {one.name: arguments.pop(one.name) for one in chosen}
            source = click.get_current_context().get_parameter_source
            for group in _EXCLUSIVE:
                if flagged := [name for name in group if source(name) is ParameterSource.COMMANDLINE]:
                    values |= {name: None for name in group if name not in flagged}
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
        callback=(lambda context, option, texts: split_list(texts)) if isinstance(kind, Listed) else None,
        help=setting.metadata["help"],
        metavar=setting.metadata["metavar"],
    )
