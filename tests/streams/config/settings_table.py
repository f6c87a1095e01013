"""The manual's table of settings: `python -m tests.streams.config.settings_table` rewrites it."""

from dataclasses import fields
from pathlib import Path

import click

from clickprint.streams.cli.main import COMMANDS, clickprint
from clickprint.streams.config import Settings

PAGE = Path(__file__).parents[3] / "docs/settings.md"


def table():
    commands = {name: clickprint.get_command(None, name) for name in COMMANDS}
    rows = []
    for setting in fields(Settings):
        uses = {name: one for name, command in commands.items() for one in command.params if one.name == setting.name}
        option = uses.get("serve") or next(iter(uses.values()))
        default = f"`{option.default}`" if option.show_default else ""
        choices = f" One of {', '.join(option.type.choices)}." if isinstance(option.type, click.Choice) else ""
        rows.append(
            f"| `{option.opts[0]}` | {default} | {option.help}{choices} | {', '.join(uses)} |".replace("\\", "\\\\")
        )
    return "\n".join(rows) + "\n"


if __name__ == "__main__":
    PAGE.write_text("".join(PAGE.read_text().partition("|---|---|---|---|\n")[:2]) + table())
