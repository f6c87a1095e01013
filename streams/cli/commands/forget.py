"""`clickprint forget`."""

import click

from clickprint.streams.cli.options import options
from clickprint.streams.config.settings import Settings


@click.command()
@click.argument("user")
@options("state", "redis", "remote", "fold_users", "fold_domains")
def forget(user: str, settings: Settings) -> None:
    """Erase a user from the store, from every worker, from open sessions and from a state folder's output files.

    Their events up to now are skipped if they are ever fed again. Records in Kafka's topics stay, as do backups and the
    files in a replay's --out.
    """
    if settings.to:
        from clickprint.streams.jobs.client import ask_service

        known = ask_service(settings, "DELETE", "/v1/users/-", {"user": user})["erased"]
    else:
        from clickprint.streams.jobs.forget import erase_in_store

        known = erase_in_store(user, settings)
    click.echo(f"Erased {user!r}." if known else f"Nothing was stored about {user!r}.")
