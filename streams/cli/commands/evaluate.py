"""`clickprint evaluate`."""

import os
from pathlib import Path

import click

from clickprint.models.errors import ClickprintError
from clickprint.streams.cli.options import options
from clickprint.streams.config.settings import Settings


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--report",
    default="clickprint-evaluation.html",
    show_default=True,
    envvar="CLICKPRINT_REPORT",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Where to write the HTML report.",
)
@click.option(
    "--incidents",
    envvar="CLICKPRINT_INCIDENTS",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A CSV file of takeovers that are known to be in the log, with the columns user, start and perhaps end.",
)
@click.option("--json", "as_json", is_flag=True, envvar="CLICKPRINT_JSON", help="Print JSON in place of the tables.")
@options("input", "tags", "sessions", "budget", "findings_per_day", "hold", "geoip")
def evaluate(files: tuple[str, ...], report: Path, incidents: Path | None, as_json: bool, settings: Settings) -> None:
    """Measure how well users are named and takeovers caught, on a log in which each event has its true user.

    It needs at least 3 users with 20 sessions each, or 100 with two. It reads no store, and sends no alert.
    """
    import msgspec
    from rich.console import Console

    from clickprint.streams.cli.reports.evaluation import print_tables
    from clickprint.streams.cli.reports.evaluation_expectation import expectation
    from clickprint.streams.jobs.evaluate import evaluate_files

    if report.resolve() in {Path(file).resolve() for file in (*files, incidents) if file}:
        raise ClickprintError(f"{report} is both an input and the report: choose another --report.")
    report.parent.mkdir(parents=True, exist_ok=True)
    if not report.exists() and not os.access(report.parent, os.W_OK):
        raise ClickprintError(f"Cannot write in {report.parent.resolve()}: choose another --report.")

    result = evaluate_files(files, settings, incidents)
    if as_json:
        click.echo(msgspec.json.encode(msgspec.structs.asdict(result) | {"expectation": expectation(result)}))
    else:
        print_tables(result, Console())

    from clickprint.streams.cli.reports.evaluation_page import render_page

    report.write_text(render_page(result, [click.format_filename(file, shorten=True) for file in files]), "utf-8")
    click.echo(f"\nReport: {click.format_filename(report)}", err=as_json)
    if not as_json:
        Console().print(f"\n{expectation(result)}", style="bold", highlight=False, soft_wrap=True)
