"""`clickprint restore`."""

from pathlib import Path

import click

from clickprint.models.time import SECOND, rfc3339
from clickprint.streams.cli.options import options
from clickprint.streams.config.setting import FILE
from clickprint.streams.config.settings import Settings


@click.command()
@click.argument("file", type=FILE)
@options("state", "redis", "partitions")
def restore(file: Path, settings: Settings) -> None:
    """Fill an empty store from the backup in FILE.

    The store may be of the other kind, or have another number of partitions. A Redis store gets as many as the backup
    has, if that is more than one and --partitions is not set.
    """
    from clickprint.streams import backup

    done = backup.restore(settings, file)
    taken = rfc3339(done.taken - done.taken % SECOND)
    click.echo(f"Restored the backup of {taken} into {done.store}: {done.contents()}, partitions {done.partitions}.")
