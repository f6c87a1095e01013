"""The embedded store: one SQLite file in the state folder. A lock on a file beside it is the hold."""

import fcntl
import sqlite3
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from secrets import token_hex
from threading import RLock
from time import monotonic
from typing import IO, Any

from clickprint.models.state import Entry, Table, Writes
from clickprint.streams.stores.base import BACKED_UP, Fenced, Rows, Store, StoreUnavailable

FILE = "state.sqlite"
SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS entries (
    part INTEGER, tab TEXT, key TEXT, stamp INTEGER, value BLOB, PRIMARY KEY (part, tab, key)
);
CREATE INDEX IF NOT EXISTS by_stamp ON entries (part, tab, stamp, key) WHERE stamp IS NOT NULL;
"""
_SHARED = -1  # The partition of the layout, and of format 1's histories.
_IN_TABLE = "FROM entries WHERE part = ? AND tab = ?"
_PAGE, _SEARCHED = 500, 10_000


class SqliteStore(Store):
    """The store in a folder, for one writing process at a time."""

    _unscrubbed, _next_rebuild = False, 0.0

    def __init__(self, folder: Path) -> None:
        self.name, self._folder = f"the state folder {folder}", folder
        self._turn = RLock()
        self._lock_file: IO[bytes] | None = None
        self._tokens: dict[int, str] = {}
        with self._reaching():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._db = sqlite3.connect(folder / FILE, timeout=30, isolation_level="IMMEDIATE", check_same_thread=False)
            (folder / FILE).chmod(0o600)
            self._db.executescript(SCHEMA)

    def layout(self, proposed: bytes | None = None, replacing: bytes | None = None) -> bytes | None:
        with self._reaching(), self._db:
            if proposed is not None:
                self._db.execute(f"DELETE {_IN_TABLE} AND value = ?", (_SHARED, "layout", replacing))
                self._db.execute("INSERT OR IGNORE INTO entries VALUES (?, 'layout', '', NULL, ?)", (_SHARED, proposed))
        return next((value for (value,) in self._rows(f"SELECT value {_IN_TABLE}", _SHARED, "layout")), None)

    def claim(self, partition: int) -> str | None:
        with self._reaching():
            if self._lock_file is None:
                lock_file = (self._folder / "lock").open("ab")
                try:
                    fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    lock_file.close()
                    return None
                self._lock_file = lock_file
            self._tokens[partition] = token_hex(8)
            return self._tokens[partition]

    def renew(self, partition: int) -> None:
        """The lock lasts as long as the process."""

    def release(self, partition: int) -> None:
        with self._turn:
            self._tokens.pop(partition, None)
            if self._lock_file and not self._tokens:
                self._lock_file.close()
                self._lock_file = None

    def in_use(self, partitions: int) -> bool:
        with self._turn:
            if self._tokens:
                return False
            free = self.claim(0) is not None
            self.release(0)
            return not free

    def commit(self, partition: int, token: str, writes: Writes) -> str:
        with self._reaching():
            if self._tokens.get(partition) != token:
                raise Fenced
            if self._unscrubbed and monotonic() >= self._next_rebuild:
                self.scrub()
            with self._db:
                for table, entries in writes.items():
                    self._write(partition, table, entries)
            self._tokens[partition] = token_hex(8)
            return self._tokens[partition]

    def amend(self, partition: int, table: Table, key: str, entry: Entry | None) -> None:
        with self._reaching(), self._db:
            self._write(partition, table, {key: entry and Entry(entry.value, entry.stamp or 0)})

    def postpone(self, partition: int, table: Table, key: str, stamp: int) -> None:
        with self._reaching(), self._db:
            statement = "UPDATE entries SET stamp = ? WHERE part = ? AND tab = ? AND key = ?"
            self._db.execute(statement, (stamp, partition, table, key))

    def fetch(self, partition: int, table: str, keys: Sequence[str]) -> list[bytes | None]:
        found: dict[str, bytes] = {}
        for first in range(0, len(keys), _PAGE):
            some = keys[first : first + _PAGE]
            marks = ",".join("?" * len(some))
            found.update(self._rows(f"SELECT key, value {_IN_TABLE} AND key IN ({marks})", partition, table, *some))
        return [found.get(key) for key in keys]

    def scan(self, partition: int, table: Table, holding: str = "") -> Iterator[tuple[str, bytes]]:
        # A search reads a bounded range of keys at a time, since commits wait meanwhile.
        bound = f"SELECT max(key) FROM (SELECT key {_IN_TABLE} AND key > ? ORDER BY key LIMIT ?)"
        statement, after = f"SELECT key, value {_IN_TABLE} AND key > ? AND key <= ? AND instr(key, ?)", ""
        while last := self._rows(bound, partition, table, after, _SEARCHED if holding else _PAGE)[0][0]:
            yield from self._rows(statement, partition, table, after, last, holding)
            after = last

    def count(self, partition: int, table: Table) -> int:
        return int(self._rows(f"SELECT count(*) {_IN_TABLE}", partition, table)[0][0])

    def oldest(self, partition: int, table: Table, until: int, limit: int) -> list[str]:
        statement = f"SELECT key {_IN_TABLE} AND stamp <= ? ORDER BY stamp, key LIMIT ?"
        return [key for (key,) in self._rows(statement, partition, table, until, limit)]

    def latest(self, partition: int, table: Table, limit: int) -> list[tuple[str, int]]:
        statement = f"SELECT key, stamp {_IN_TABLE} AND stamp IS NOT NULL ORDER BY stamp DESC, key DESC LIMIT ?"
        return self._rows(statement, partition, table, limit)

    def old_histories(self, keys: Sequence[str]) -> list[bytes | None]:
        return self.fetch(_SHARED, "memory", keys)

    def add_old_histories(self, entries: Mapping[str, Entry]) -> None:
        with self._reaching(), self._db:
            self._write(_SHARED, "memory", entries)

    def drop_old_histories(self, keys: Sequence[str] | None = None) -> None:
        with self._reaching(), self._db:
            if keys is None:
                self._db.execute(f"DELETE {_IN_TABLE}", (_SHARED, "memory"))
            else:
                self._write(_SHARED, "memory", dict.fromkeys(keys))

    def snapshot(self, partitions: int) -> Generator[Rows, None, None]:
        # One statement reads one state, and with the write-ahead log it holds up no writer.
        statement = "SELECT part, tab, key, value, stamp FROM entries WHERE value IS NOT NULL AND tab != 'layout'"
        with self._reaching(), closing(self._db.execute(statement + " ORDER BY part, tab")) as cursor:
            while page := cursor.fetchmany(_PAGE):
                for (part, table), rows in groupby(page, itemgetter(0, 1)):
                    entries = {key: Entry(value, stamp) for _, _, key, value, stamp in rows}
                    if part == _SHARED or table in BACKED_UP:
                        yield Rows(None if part == _SHARED else part, table, entries)

    def scrub(self) -> None:
        """`secure_delete` misses the copies that SQLite leaves when it moves rows, so the file is rebuilt.

        That takes at most a twentieth of the time. A rebuild that has to wait is done before a later commit.
        """
        with self._turn:
            started = monotonic()
            self._unscrubbed = started < self._next_rebuild
            if not self._unscrubbed:
                self._rows("VACUUM")
                self._next_rebuild = started + 20 * (monotonic() - started)
            self._rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._turn:
            for partition in list(self._tokens):
                self.release(partition)
            self._db.close()

    def _write(self, partition: int, table: str, entries: Mapping[str, Entry | None]) -> None:
        kept = [(partition, table, key, entry.stamp, entry.value) for key, entry in entries.items() if entry]
        gone = [(partition, table, key) for key, entry in entries.items() if entry is None]
        self._db.executemany("REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", kept)
        self._db.executemany(f"DELETE {_IN_TABLE} AND key = ?", gone)

    def _rows(self, statement: str, *parameters: object) -> list[Any]:
        with self._reaching():
            return self._db.execute(statement, parameters).fetchall()

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            with self._turn:
                yield
        except (sqlite3.Error, OSError) as error:
            raise StoreUnavailable(f"Cannot use {self.name}: {getattr(error, 'strerror', None) or error}.") from None
