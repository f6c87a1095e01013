"""One row in a table of settings."""

from dataclasses import field
from pathlib import Path
from typing import Any, TypeVar

import click

T = TypeVar("T")

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
PORT, COUNT = click.IntRange(0, 65535), click.IntRange(1, 1024)


def setting(groups: str, default: T, kind: Any, text: str, metavar: str | None = None, secret: bool = False) -> T:
    """A dataclass field that is also a flag. A command asks for flags by their `groups`; `kind` is a click type."""
    metadata = {"groups": groups.split(), "type": kind, "help": text, "metavar": metavar}
    return field(default=default, metadata=metadata, repr=not secret)
