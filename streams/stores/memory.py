"""The embedded store, held in memory, and copied whole from and to a state folder."""

import sqlite3
from secrets import token_hex
from threading import RLock
from weakref import finalize

from clickprint.streams.stores.sqlite import SCHEMA, SqliteStore


class MemoryStore(SqliteStore):
    """It belongs to one owner in one process, so it takes no lock on a file and need not be closed."""

    def __init__(self) -> None:
        self.name = "the state in memory"
        self._turn, self._lock_file, self._tokens = RLock(), None, {}
        self._db = sqlite3.connect(":memory:", isolation_level="IMMEDIATE", check_same_thread=False)
        self._db.executescript(SCHEMA)
        finalize(self, self._db.close)

    def claim(self, partition: int) -> str:
        self._tokens[partition] = token_hex(8)
        return self._tokens[partition]

    def copy_from(self, source: SqliteStore) -> None:
        """Take the source as it stood at one commit. Raises StoreUnavailable if it cannot be read."""
        with source._reaching():
            source._db.backup(self._db)

    def copy_to(self, target: SqliteStore) -> None:
        """Replace all that the target holds, in one transaction. Raises StoreUnavailable if it cannot be written."""
        with target._reaching():
            self._db.backup(target._db)
        target.scrub()
