"""`clickprint backup`."""

import signal
from pathlib import Path

import click

from clickprint.streams.cli.options import options
from clickprint.streams.config.settings import Settings


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@options("state", "redis")
def backup(file: Path, settings: Settings) -> None:
    """Write all that a store holds to FILE, as it stands at one moment. The service may be running.

    The file holds personal data, and only its owner can read it. An earlier backup of that name is replaced once the
    new one is whole.
    """
    from clickprint.streams.backup import back_up

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the unfinished file is deleted.
    done = back_up(settings, file)
    click.echo(f"Backed up {done.store} to {file}: {done.contents()}.")
