"""Where state lives: Redis, or SQLite in a folder."""

from clickprint.streams.stores.base import Fenced, Store, StoreHeld, StoreUnavailable
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.schema import open_store

__all__ = ["Fenced", "StateQueries", "Store", "StoreHeld", "StoreUnavailable", "open_store"]
