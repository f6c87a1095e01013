"""`clickprint send`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from clickprint.models.errors import ClickprintError
from clickprint.streams.cli.options import options
from clickprint.streams.config.settings import Settings

if TYPE_CHECKING:
    from clickprint.streams.inputs.stats import InputStats
    from clickprint.streams.jobs.send.sender import Destination


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option(
    "--syslog",
    envvar="CLICKPRINT_SYSLOG",
    metavar="[HOST:]PORT",
    help="Listen for syslog on UDP and TCP, in place of reading files. HOST is 127.0.0.1 unless given.",
)
@click.option("--as-is", is_flag=True, envvar="CLICKPRINT_AS_IS", help="Send files as they are read, without sorting.")
@click.option(
    "--rejected",
    envvar="CLICKPRINT_REJECTED",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Append each record that cannot be read to this JSON Lines file.",
)
@options("input", "tags", "kafka", "remote")
def send(files: tuple[str, ...], syslog: str | None, as_is: bool, rejected: Path | None, settings: Settings) -> None:
    """Feed log files or syslog to Kafka (--kafka) or to a running service (--to), in time order.

    The file - is standard input, whose lines are sent as they come.
    """
    from clickprint.streams.config.build import make_parser, make_tagger
    from clickprint.streams.inputs.stats import InputStats, print_warning
    from clickprint.streams.jobs.send.sender import Sending
    from clickprint.streams.jobs.send.syslog import parse_address
    from clickprint.streams.process import collect_rarely

    if bool(files) == bool(syslog):
        raise click.UsageError("Give either FILE... or --syslog PORT.")
    address = parse_address(syslog) if syslog else None
    if bool(settings.kafka) == bool(settings.to):
        raise ClickprintError("Give either --kafka HOST:PORT or --to http://HOST:PORT.")
    if rejected and rejected.resolve() in {Path(file).resolve() for file in files}:
        raise ClickprintError(f"{rejected} is both an input and an output: choose another --rejected.")
    parser, stats, destination = make_parser(settings, make_tagger(settings)), InputStats(), _destination(settings)
    collect_rarely()
    with rejected.open("ab") if rejected else nullcontext() as rejects:
        sending = Sending(parser, stats, print_warning, rejects)
        try:
            if address:
                sending.listen(*address, destination)
            else:
                sending.run(files, destination, as_is)
        except KeyboardInterrupt:
            _report(sending.sent, stats, destination)
            raise
    _report(sending.sent, stats, destination)
    stats.check()
    if destination.rejected * 2 > sending.sent:
        raise ClickprintError(f"The service rejected {destination.rejected:,} of {sending.sent:,} pageviews.")


def _destination(settings: Settings) -> "Destination":
    if settings.kafka:
        from clickprint.streams.jobs.send.kafka import ToKafka

        return ToKafka(settings)
    from clickprint.streams.inputs.stats import print_warning
    from clickprint.streams.jobs.send.http import ToService

    return ToService(settings, print_warning)


def _report(sent: int, stats: "InputStats", destination: "Destination") -> None:
    click.echo(f"{sent:,} pageviews sent, {stats.skipped:,} skipped, {stats.rejected:,} rejected")
    for cause in stats.causes():
        click.echo(f"  {cause}")
    if destination.skipped or destination.rejected:
        click.echo(f"Of those sent, the service skipped {destination.skipped:,} and rejected {destination.rejected:,}")
