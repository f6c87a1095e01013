"""Opening a store: its format version, and the settings that its contents depend on."""

import msgspec
from msgspec import Struct, json

from clickprint.models.errors import ClickprintError
from clickprint.streams.config.servers import DEFAULT_PARTITIONS
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.base import Store
from clickprint.streams.stores.sqlite import FILE, SqliteStore

FORMAT = 1


class _Versioned(Struct, frozen=True):
    format: int


class Layout(_Versioned, frozen=True):
    """The store's format, and the settings that cannot change once it is written."""

    partitions: int
    timezone: str
    method: str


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
    """For a command that only reads, and so takes the store as it is."""
    if (stored := store.layout()) is None:
        raise ClickprintError(f"There is no clickprint state in {store.name}.")
    return _decode(stored, store)


def settle_layout(store: Store, settings: Settings) -> Layout:
    """For a writer: describe a new store, and refuse one that was written under other settings."""
    partitions = (settings.partitions or DEFAULT_PARTITIONS) if settings.redis else 1
    wanted = Layout(FORMAT, partitions, settings.timezone, settings.method)
    stored = _decode(store.layout(json.encode(wanted)) or b"", store)
    for name in ("timezone", "method", "partitions") if settings.partitions else ("timezone", "method"):
        if (value := getattr(stored, name)) != getattr(wanted, name):
            raise ClickprintError(
                f"The state in {store.name} was written with --{name} {value}. "
                "Use the same, or enrol the history into a new store with `clickprint replay`."
            )
    return stored


def _decode(stored: bytes, store: Store) -> Layout:
    try:
        if (version := json.decode(stored, type=_Versioned).format) > FORMAT:
            raise ClickprintError(
                f"The state in {store.name} has format {version}, and this release reads up to {FORMAT}. "
                "Upgrade clickprint."
            )
        return json.decode(stored, type=Layout)
    except msgspec.DecodeError:
        raise ClickprintError(f"The state in {store.name} is damaged: its layout cannot be read.") from None
