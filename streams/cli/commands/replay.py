"""`clickprint replay`."""

from collections import Counter
from pathlib import Path

import click

from clickprint.streams.cli.options import options
from clickprint.streams.config.settings import Settings


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--out",
    required=True,
    envvar="CLICKPRINT_OUT",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the four JSON Lines files.",
)
@options("input", "tags", "sessions", "judging", "alerts", "store", "retention")
def replay(files: tuple[str, ...], out: Path, settings: Settings) -> None:
    """Run log files through the pipeline, in time order.

    With --state or --redis, their users are enrolled for `serve` to go on from. Logs may be given in any order, and an
    event that two of them hold counts once.
    """
    from clickprint.streams.inputs.stats import InputStats
    from clickprint.streams.jobs.replay import replay_files

    stats = InputStats()
    counts, polled = replay_files(files, out, settings, stats)
    verdicts, skipped = _counts_of("verdict", counts), _counts_of("skipped", counts)
    skipped += Counter(background=counts["background"])  # Accepted before they were known for polling.
    click.echo(f"{counts['accepted'] - counts['background']:,} pageviews in {_breakdown(verdicts, 'sessions')}")
    click.echo(_breakdown(_counts_of("finding", counts), "findings"))
    click.echo(f"{_breakdown(skipped, 'skipped')}, {_breakdown(stats.reasons, 'rejected')}")
    if skipped["enrolled"]:
        click.echo("  enrolled: the store has those users' sessions at those times, but not which events were in them.")
    if polled:
        click.echo(f"  background: polling of {', '.join(polled)}.")
    for cause in stats.causes():
        click.echo(f"  {cause}")
    click.echo(f"Written to {out}")


def _counts_of(kind: str, counts: Counter[str]) -> Counter[str]:
    return +Counter({name.partition(":")[2]: count for name, count in counts.items() if name.startswith(kind + ":")})


def _breakdown(counts: Counter[str], what: str) -> str:
    parts = ", ".join(f"{count:,} {name}" for name, count in counts.most_common())
    return f"{counts.total():,} {what}" + (f" ({parts})" if parts else "")
