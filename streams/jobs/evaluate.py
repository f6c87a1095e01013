"""From log files to an evaluation, with what went wrong in the input told on standard error."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from clickprint.models.evaluation.report import Evaluation, evaluate
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.records import Pageview
from clickprint.streams.clock import wall_clock
from clickprint.streams.config.build import make_config, make_parser, make_scorer, make_tagger
from clickprint.streams.config.settings import Settings
from clickprint.streams.inputs.files import read_files
from clickprint.streams.inputs.incidents import read_incidents
from clickprint.streams.inputs.sorting import in_time_order
from clickprint.streams.inputs.stats import InputStats
from clickprint.streams.process import collect_rarely


def evaluate_files(files: Sequence[str], settings: Settings, incidents: Path | None = None) -> Evaluation:
    """Read log files and measure accuracy on them. Raises ClickprintError if they cannot be used."""
    tagger = make_tagger(settings)
    known = read_incidents(incidents, settings.input_options(), settings.gap) if incidents else []
    collect_rarely()
    log = read_log(files, settings, tagger)
    return evaluate(log, make_config(settings), lambda: make_scorer(settings, tagger), _announce, known)


def read_log(files: Sequence[str], settings: Settings, tagger: Tagger | None = None) -> Iterator[list[Pageview]]:
    """The files' pageviews, in time order. Raises ClickprintError if most records are rejected."""
    parser, stats = make_parser(settings, tagger or make_tagger(settings)), InputStats()

    def pageviews() -> Iterator[list[Pageview]]:
        for parsed in read_files(files, parser, wall_clock, progress=True):
            stats.add(parsed)
            yield parsed.pageviews
        stats.check()
        for cause in stats.causes():
            click.echo(f"Rejected: {cause}", err=True)

    return in_time_order(pageviews())


def _announce(stage: str) -> None:
    if click.get_text_stream("stderr").isatty():
        click.secho(f"{stage}…", dim=True, err=True)
