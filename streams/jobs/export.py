"""Exporting a user straight from the store, whether or not the service is running."""

from contextlib import closing
from typing import Any

from msgspec import msgpack

from clickprint.models.errors import ClickprintError
from clickprint.models.ids import owner_key
from clickprint.models.pipeline.commands import COMMAND_LINE, Audit
from clickprint.models.state import Entry
from clickprint.streams.clock import wall_clock
from clickprint.streams.config.build import user_named
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.export import export_user
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.schema import as_stored, open_store


def export_from_store(name: str, settings: Settings) -> dict[str, Any]:
    """All that is stored about a user. Raises ClickprintError if that is nothing.

    The audit record waits in the store's inbox until a worker publishes it, and so holds the user's key but no name.
    """
    with closing(open_store(settings, existing=True)) as store:
        queries, now = StateQueries(store), wall_clock()
        user = user_named(name, as_stored(settings, queries.layout))
        if (exported := export_user(queries, user, now)) is None:
            raise ClickprintError(f"Nothing is stored about {name!r} in {store.name}.")
        audit = Audit("export", COMMAND_LINE, now, owner_key(user))
        store.amend(0, "inbox", f"{audit.key}-{now}", Entry(msgpack.encode(audit)))
        return exported
