"""Settings for tagging pages."""
# ruff: noqa: E501

from dataclasses import dataclass
from pathlib import Path

import click

from clickprint.streams.config.setting import setting


# fmt: off
@dataclass(frozen=True)
class TagSettings:
    tags: tuple[Path, ...] = setting("tags", (), click.Path(exists=True, path_type=Path), "A tag list, or a UT1 folder.")
    name_sensitive: bool = setting("tags", False, bool, "Let outputs name sensitive genres and their sites.")
    # fmt: on
