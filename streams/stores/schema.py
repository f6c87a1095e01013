"""Opening a store: its format version, and the settings that its contents depend on."""

import dataclasses
from collections.abc import Callable
from contextlib import closing
from random import random
from secrets import token_hex
from time import monotonic, sleep

import msgspec
from msgspec import Struct, json
from msgspec.structs import replace

from clickprint.models.errors import ClickprintError
from clickprint.streams.config.servers import DEFAULT_PARTITIONS
from clickprint.streams.config.settings import Settings
from clickprint.streams.inputs.item_key import key_check, key_difference
from clickprint.streams.stores.base import LEASE_SECONDS, Store, StoreHeld
from clickprint.streams.stores.folding import Folding, settle_folding
from clickprint.streams.stores.sqlite import FILE, SqliteStore

FORMAT = 2


class _Versioned(Struct, frozen=True):
    format: int


class Binding(Struct, frozen=True):
    """The Kafka that a store's workers use: the cluster's id, and the settings of the same names."""

    cluster: str
    kafka: str
    topic: str
    topic_prefix: str
    group: str


class Layout(_Versioned, frozen=True):
    """The store's format, the settings that its contents depend on, and the deployment that it belongs to."""

    partitions: int
    timezone: str
    method: str
    identity: str = ""  # Random. A store from format 1 gets one from its next writer.
    folding: Folding | None = None  # None where it is not known, as in format 1.
    binding: Binding | None = None  # None until a worker on Kafka has used the store.
    restored_from: str = ""  # The identity of the store whose backup this one began as.
    restoring: str = ""  # Until a restore has written everything: the id of its backup.
    topic_ids: bool = True  # False for good once its cursors come from a Kafka without topic ids.
    migrating: bool = False  # Until everything is in this format. An older release refuses the store meanwhile.
    key_check: str | None = None  # Of --item-key. None until a store from format 1 has had a writer.


def open_store(settings: Settings, *, existing: bool = False) -> Store:
    """Open the store in --state or --redis.

    Raises ClickprintError unless exactly one is set, or if `existing` is asked for and the folder holds no state.
    """
    if settings.state and settings.redis:
        raise ClickprintError("Give --state or --redis, not both.")
    if settings.redis:
        from clickprint.streams.stores.redis import RedisStore

        return RedisStore(settings.redis)
    if settings.state is None:
        raise ClickprintError("Say where the state is, with --state DIR or --redis URL.")
    if existing and not (settings.state / FILE).exists():
        raise ClickprintError(f"There is no clickprint state in {settings.state}.")
    return SqliteStore(settings.state)


def read_layout(store: Store) -> Layout:
    """For a command that only reads, and so takes the store's settings as they are. It too migrates an older format."""
    return _upgraded(store, decode_layout(stored_layout(store), store.name))


def settle_layout(store: Store, settings: Settings) -> Layout:
    """For a writer: describe a new store, complete an older description, and check the settings against it.

    Raises ClickprintError if the store was written under settings that these would contradict.
    """
    partitions = (settings.partitions or DEFAULT_PARTITIONS) if settings.redis else 1
    identity, check = store.identity or token_hex(8), key_check(settings.item_key)
    wanted = Layout(
        FORMAT, partitions, settings.timezone, settings.method, identity, Folding.of(settings), key_check=check
    )
    store.layout(json.encode(wanted))

    def settle(stored: Layout) -> Layout:
        for name in ("timezone", "method", "partitions") if settings.partitions else ("timezone", "method"):
            if (value := getattr(stored, name)) != getattr(wanted, name):
                raise ClickprintError(
                    f"The state in {store.name} was written with --{name} {value}. "
                    "Use the same, or enrol the history into a new store with `clickprint replay`."
                )
        if stored.key_check is not None and stored.key_check != check:
            remedy = "Give the store's key in CLICKPRINT_ITEM_KEY" if stored.key_check else "Leave the key out"
            raise ClickprintError(
                f"The state in {store.name} was written {key_difference(stored.key_check, check)}. "
                f"{remedy}, or enrol the history into a new store with `clickprint replay`."
            )
        folding = settle_folding(store, stored.partitions, stored.folding, settings)
        return replace(stored, identity=stored.identity or identity, folding=folding, key_check=check)

    layout = _upgraded(store, update_layout(store, settle))
    store.identity = layout.identity
    return layout


def _upgraded(store: Store, layout: Layout) -> Layout:
    """Migrate a store of an older format, or wait for the process that does. Raises StoreHeld if it is in use."""
    deadline = monotonic() + LEASE_SECONDS + 2  # The hold of a process that was killed runs out by then.
    while layout.format < FORMAT or layout.migrating:
        from clickprint.streams.stores.migration import migrate

        try:
            with store.held(layout.partitions) as tokens:
                if update_layout(
                    store, lambda one: replace(one, format=FORMAT, migrating=one.migrating or one.format < FORMAT)
                ).migrating:
                    migrate(store, tokens, layout.method)
                return update_layout(store, lambda one: replace(one, migrating=False))
        except StoreHeld:
            sleep(0.1 + random())
            layout = decode_layout(stored_layout(store), store.name)
            if layout.format < FORMAT and monotonic() > deadline:
                raise
    return layout


def update_layout(store: Store, change: Callable[[Layout], Layout]) -> Layout:
    """Store what `change` makes of the layout, and return it. If another process came between, it is called again."""
    while True:
        stored = stored_layout(store)
        if (changed := change(layout := decode_layout(stored, store.name))) == layout:
            return layout
        if store.layout(encoded := json.encode(changed), stored) == encoded:
            return changed


def as_stored(settings: Settings, layout: Layout) -> Settings:
    """For a command that takes the store as it is: the settings, with the store's own for those that it keeps."""
    settings = dataclasses.replace(settings, timezone=layout.timezone, method=layout.method)
    return layout.folding.applied(settings) if layout.folding else settings


def with_stored_folding(settings: Settings) -> Settings:
    """For a writer, before it makes a parser: settings that ask for no folding get that of their store, if any."""
    exists = settings.redis or (settings.state and (settings.state / FILE).exists())
    if not exists or Folding.of(settings).users:
        return settings
    with closing(open_store(settings)) as store:
        folding = decode_layout(stored, store.name).folding if (stored := store.layout()) else None
    return folding.applied(settings) if folding else settings


def stored_layout(store: Store) -> bytes:
    """The layout's bytes. Raises ClickprintError for a store that was never written."""
    if (stored := store.layout()) is None:
        raise ClickprintError(f"There is no clickprint state in {store.name}.")
    return stored


def decode_layout(stored: bytes, where: str) -> Layout:
    """Raises ClickprintError if the layout is damaged, of a later format, or that of an unfinished restore."""
    try:
        if (version := json.decode(stored, type=_Versioned).format) > FORMAT:
            raise ClickprintError(
                f"The state in {where} has format {version}, and this release reads up to {FORMAT}. Upgrade clickprint."
            )
        layout = json.decode(stored, type=Layout)
    except msgspec.DecodeError:
        raise ClickprintError(f"The state in {where} is damaged: its layout cannot be read.") from None
    if layout.restoring:
        raise ClickprintError(f"A restore into {where} has not finished. If it was interrupted, run it again.")
    return layout
