"""What a store does. Redis and SQLite both fit behind it, and pass one suite of tests.

State is split into partitions, each with one writer. A writer claims its partition and gets a token.
Each commit must show the token and replaces it, so a writer that was replaced, or whose last commit
the store has lost, cannot write. The users' histories are shared by all partitions, with a change log.
"""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from threading import Event, Thread
from typing import NamedTuple

from clickprint.models.errors import ClickprintError
from clickprint.models.state import Entry, Table, Writes

LEASE_SECONDS = 10
_CHANGES_A_CALL = 200


class StoreUnavailable(ClickprintError):
    """The store cannot be reached, or is full. A commit that raised this may or may not have happened."""


class StoreHeld(ClickprintError):
    """Another process holds a partition that is needed."""

    def __init__(self, store: "Store") -> None:
        super().__init__(f"Another clickprint process is using {store.name}. Stop it first.")


class Fenced(ClickprintError):
    """The token is stale, and nothing was written."""

    def __init__(self) -> None:
        super().__init__("The store has another writer, or has gone back to an earlier state.")


class HistoryChange(NamedTuple):
    """An entry of the change log: a user's key and history, which is None once erased."""

    sequence: int
    key: str
    value: bytes | None


class Rows(NamedTuple):
    """Some entries of one table of a partition, or of the users' histories if `partition` is None."""

    partition: int | None
    table: str
    entries: dict[str, Entry]


class Store(ABC):
    """Safe to share between threads. `name` says which store it is, without any secret."""

    name: str
    identity = ""
    """The deployment's id, once a writer has settled the layout. If the store is emptied, it gets the same again."""

    @abstractmethod
    def layout(self, proposed: bytes | None = None, replacing: bytes | None = None) -> bytes | None:
        """The store's description of itself. It first takes the proposed one, if it has none or has `replacing`."""

    @abstractmethod
    def claim(self, partition: int) -> str | None:
        """A token, or None while another process holds the partition. Each commit renews the hold."""

    @abstractmethod
    def renew(self, partition: int) -> None:
        """Extend this process's hold on a partition."""

    @abstractmethod
    def release(self, partition: int) -> None:
        """Give up this process's hold on a partition."""

    @abstractmethod
    def in_use(self, partitions: int) -> bool:
        """Whether another process holds any of this many partitions."""

    @abstractmethod
    def commit(
        self, partition: int, token: str, writes: Writes, histories: Mapping[str, bytes | None]
    ) -> tuple[str, int]:
        """Write all or nothing. Return the next token, and the sequence number of the last change of a history."""

    @abstractmethod
    def amend(self, partition: int, table: Table, key: str, entry: Entry | None) -> None:
        """Write one key without a token, for the queues: `inbox` and `deliveries`."""

    @abstractmethod
    def postpone(self, partition: int, table: Table, key: str, stamp: int) -> None:
        """Give a key another stamp, if it still exists."""

    @abstractmethod
    def fetch(self, partition: int, table: Table, keys: Sequence[str]) -> list[bytes | None]:
        """The value of each key, or None where there is none."""

    @abstractmethod
    def scan(self, partition: int, table: Table) -> Iterable[tuple[str, bytes]]:
        """Every key of a table with its value, in no order."""

    @abstractmethod
    def count(self, partition: int, table: Table) -> int:
        """The number of keys in a table."""

    @abstractmethod
    def oldest(self, partition: int, table: Table, until: int, limit: int) -> list[str]:
        """Keys with a stamp up to `until`, by stamp and then by key."""

    @abstractmethod
    def newest(self, partition: int, table: Table, limit: int) -> list[str]:
        """Up to `limit` keys, the latest stamp first."""

    @abstractmethod
    def changes(self, since: int, limit: int) -> tuple[list[HistoryChange], int]:
        """The latest change of each history after a sequence number, in order; and the store's last number."""

    @abstractmethod
    def snapshot(self, partitions: int) -> Generator[Rows, None, None]:
        """Every table and history as they stood at one moment, however writers go on meanwhile.

        Only what `amend` and `postpone` change may be newer. Raises ClickprintError if that moment cannot be kept.
        """

    def all_changes(self) -> Iterator[HistoryChange]:
        """The whole change log, in order, fetched a page at a time."""
        since = 0
        while page := self.changes(since, _CHANGES_A_CALL)[0]:
            yield from page
            since = page[-1].sequence

    def scrub(self) -> None:
        """Have what was deleted leave the disk too."""
        return

    @abstractmethod
    def close(self) -> None:
        """Close the connection."""

    @contextmanager
    def held(self, partitions: int) -> Iterator[list[str]]:
        """Hold every partition for as long as a command takes, and give their tokens."""
        done, tokens = Event(), list[str]()

        def keep_holding() -> None:
            while not done.wait(LEASE_SECONDS / 4):
                try:
                    for partition in range(partitions):
                        self.renew(partition)
                except StoreUnavailable:
                    continue  # The commit will tell.

        try:
            for partition in range(partitions):
                if (token := self.claim(partition)) is None:
                    raise StoreHeld(self)
                tokens.append(token)
            Thread(target=keep_holding, daemon=True).start()
            yield tokens
        finally:
            done.set()
            for partition in range(len(tokens)):
                self.release(partition)


class PartitionReader(NamedTuple):
    """One partition, as the pipeline reads it."""

    store: Store
    partition: int

    def fetch(self, table: Table, keys: Sequence[str]) -> list[bytes | None]:
        return self.store.fetch(self.partition, table, keys)

    def scan(self, table: Table) -> Iterable[tuple[str, bytes]]:
        return self.store.scan(self.partition, table)

    def oldest(self, table: Table, until: int, limit: int) -> list[str]:
        return self.store.oldest(self.partition, table, until, limit)
