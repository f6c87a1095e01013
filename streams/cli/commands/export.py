"""`clickprint export`."""

import click
from msgspec import json

from clickprint.models.errors import ClickprintError
from clickprint.streams.cli.options import options
from clickprint.streams.config.settings import Settings


@click.command()
@click.argument("user")
@options("state", "redis", "remote", "fold_users", "fold_domains")
def export(user: str, settings: Settings) -> None:
    """Print all that is stored about a user, as JSON.

    It is for the person's own eyes: it names their sensitive tags, and no other user. With --to it needs a token with
    the scope admin.
    """
    if settings.to:
        from clickprint.streams.jobs.client import ask_service

        exported = ask_service(settings, "GET", "/v1/users/-/export", {"user": user})
    elif settings.state or settings.redis:
        from clickprint.streams.jobs.export import export_from_store

        exported = export_from_store(user, settings)
    else:
        raise ClickprintError("Say where the user is stored, with --state DIR, --redis URL or --to URL.")
    click.echo(json.format(json.encode(exported)))
