"""`clickprint interests`."""

import json
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from clickprint.models.errors import ClickprintError
from clickprint.streams.cli.options import options
from clickprint.streams.config.settings import Settings


@click.command()
@click.argument("user", required=False)
@click.option(
    "--top",
    default=10,
    show_default=True,
    envvar="CLICKPRINT_TOP",
    type=click.IntRange(1),
    metavar="N",
    help="The tags of each class to print for a user.",
)
@click.option(
    "--clusters",
    default=6,
    show_default=True,
    envvar="CLICKPRINT_CLUSTERS",
    metavar="N",
    help="The clusters to find; 0 for none.",
)
@click.option(
    "--min-days",
    envvar="CLICKPRINT_MIN_DAYS",
    type=click.IntRange(1),
    metavar="N",
    help="The days of history that a user needs to count in the distribution and the clusters: 28 if not set.",
)
@click.option(
    "--figures",
    envvar="CLICKPRINT_FIGURES",
    type=click.Path(file_okay=False, path_type=Path),
    help="Draw the clusters and the distribution into this folder.",
)
@click.option("--json", "as_json", is_flag=True, envvar="CLICKPRINT_JSON", help="Print all of the data, as JSON.")
@options("state", "redis", "remote", "tags")
def interests(
    user: str | None,
    top: int,
    clusters: int,
    min_days: int | None,
    figures: Path | None,
    as_json: bool,
    settings: Settings,
) -> None:
    """Show the share of tags and visits in each class, and the clusters of revisitation curves.

    With a USER, show one user's tags by class instead. It reads --state or --redis, even while a service runs
    on them, or asks the service at --to.
    """
    from rich.console import Console

    from clickprint.models.interests.classes import HISTORY
    from clickprint.streams.cli.reports.interests import print_population, print_user

    if figures and user is not None:
        raise ClickprintError("The figures are of all users. Give --figures or a user, not both.")
    if settings.to and min_days:
        raise ClickprintError(f"A service covers users with {HISTORY} days. Use --min-days with --state or --redis.")
    min_days = min_days or HISTORY
    data = _ask(settings, user, clusters) if settings.to else _read(settings, user, clusters, min_days)
    if as_json:
        click.echo(json.dumps(data))
    elif user is None:
        print_population(Console(), data, min_days)
    else:
        print_user(Console(), data, top)
    if figures:
        from clickprint.streams.cli.reports.interests_figures import draw_figures

        click.echo(f"Drew {' and '.join(map(str, draw_figures(data, figures)))}", err=True)
    elif not as_json and data.get("users"):
        click.echo("\n--figures DIR draws these, and `clickprint interests USER` shows one user's tags.")


def _ask(settings: Settings, user: str | None, clusters: int) -> dict[str, Any]:
    from clickprint.streams.jobs.client import ask_service

    if settings.tags or settings.name_sensitive:
        raise ClickprintError("With --to, the service's own --tags and --name-sensitive apply. Leave them out here.")
    return ask_service(settings, "GET", "/v1/interests", {"clusters": clusters} if user is None else {"user": user})


def _read(settings: Settings, user: str | None, clusters: int, min_days: int) -> dict[str, Any]:
    from clickprint.models.interests.summary import describe_population, describe_user
    from clickprint.streams.config.build import make_tagger, user_named
    from clickprint.streams.stores.queries import StateQueries
    from clickprint.streams.stores.schema import as_stored, open_store, read_layout

    if not settings.state and not settings.redis:
        raise ClickprintError("Say where the interests are, with --state DIR, --redis URL or --to URL.")
    with closing(open_store(settings, existing=True)) as store:
        queries, tagger = StateQueries(store), make_tagger(settings)
        if user is None:
            profiles = (account.interests for account in queries.accounts())
            return describe_population(profiles, tagger, clusters, min_days)
        user = user_named(user, as_stored(settings, read_layout(store)))
        if (account := queries.account(user)) is None:
            raise ClickprintError(f"There is no user {user!r} in {store.name}.")
        return describe_user(user, account.interests, tagger)
