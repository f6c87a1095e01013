"""The `clickprint` command. Each subcommand is imported only when it runs, so that `--help` is instant."""

import os
import sys
from importlib import import_module

import click
from msgspec import DecodeError

from clickprint.models.errors import ClickprintError

COMMANDS = {
    "demo": "Run the service on generated traffic, with a takeover in it.",
    "replay": "Run log files through the pipeline, and enrol their users.",
    "serve": "Run the service, on Kafka and Redis or by itself.",
    "send": "Feed log files to Kafka or to a running service.",
    "evaluate": "Measure accuracy on your own labelled log.",
    "interests": "Show a user's tags by class, or everyone's distribution.",
    "export": "Print all that is stored about a user.",
    "forget": "Erase a user.",
    "backup": "Write all that a store holds to a file, while the service runs.",
    "restore": "Fill an empty store from a backup.",
    "topics": "Print the Kafka topics and ACLs that the service needs.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"clickprint.streams.cli.commands.{cmd_name}"), cmd_name)
        command.epilog = "Each setting is also a variable: --topic-prefix is CLICKPRINT_TOPIC_PREFIX."
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="clickprint", prog_name="clickprint")
def clickprint() -> None:
    """Name the user behind each browsing session, and alert when an account is in other hands."""


def main() -> None:
    """Run the command line. A failure that the user can mend ends in one sentence and status 1."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The matrices are small, and idle threads spin.
    try:
        clickprint()
    except ClickprintError as error:
        sys.exit(f"Error: {error}")
    except DecodeError as error:  # Input is rejected record by record, so this can only be stored state.
        sys.exit(f"Error: The stored state is damaged ({error}). Restore it from a backup.")
    except OSError as error:
        sys.exit(f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
