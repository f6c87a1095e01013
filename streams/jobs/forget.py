"""Erasing a user from outside the service, whether or not it is running."""

from contextlib import closing, suppress
from time import monotonic, sleep

from msgspec import msgpack

from clickprint.models.errors import ClickprintError
from clickprint.models.ids import owner_key, partition_of
from clickprint.models.pipeline.accounts.account_cache import decode_account
from clickprint.models.pipeline.commands import Forget
from clickprint.models.state import Entry
from clickprint.streams.clock import wall_clock
from clickprint.streams.config.build import make_tagger, user_named
from clickprint.streams.config.settings import Settings
from clickprint.streams.monitoring.metrics import Metrics
from clickprint.streams.stores.base import Fenced, StoreHeld
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.schema import as_stored, open_store
from clickprint.streams.worker.engine import Engine

_WAIT_SECONDS = 60


def erase_in_store(name: str, settings: Settings) -> bool:
    """Return whether anything was stored about the user.

    The command goes into the store's inbox. A worker passes it through Kafka, so that it is carried out again if Redis
    goes back to an older state. If no worker is running, it is also carried out here and now.
    """
    with closing(open_store(settings, existing=True)) as store:
        queries = StateQueries(store)
        settings = as_stored(settings, queries.layout)
        user = user_named(name, settings)
        command = Forget(owner_key(user), wall_clock())
        known, deadline = queries.account(user) is not None, monotonic() + _WAIT_SECONDS
        store.amend(0, "inbox", f"{command.key}-{command.until}", Entry(msgpack.encode(command)))
        while not _carried_out(command, queries):
            if monotonic() > deadline:
                raise ClickprintError(
                    f"The process that holds {store.name} has not erased the user yet. "
                    "The command stays there, and a worker will carry it out."
                )
            with suppress(StoreHeld, Fenced):
                _carry_out(command, queries, settings)
                break
            sleep(0.2)
        return known


def _carried_out(command: Forget, queries: StateQueries) -> bool:
    [value] = queries.store.fetch(partition_of(command.key, queries.layout.partitions), "users", [command.key])
    return value is not None and decode_account(value).erased >= command.until


def _carry_out(command: Forget, queries: StateQueries, settings: Settings) -> None:
    with queries.store.held(queries.layout.partitions):
        engine = Engine(settings, queries.store, make_tagger(settings), Metrics(), wall_clock)
        engine.reads_input = False
        for partition in queries.partitions:
            engine.execute(partition, command)
