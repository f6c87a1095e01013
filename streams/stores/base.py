"""What a store does. Redis and SQLite both fit behind it, and pass one suite of tests.

State is split into partitions, each with one writer. A writer claims its partition and gets a token.
Each commit must show the token and replaces it, so a writer that was replaced, or whose last commit
the store has lost, cannot write. No write spans two partitions, so they can lie on different servers.
"""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from threading import Event, Thread
from typing import NamedTuple, get_args

from clickprint.models.errors import ClickprintError
from clickprint.models.ids import partition_of
from clickprint.models.state import Entry, Table, Writes

LEASE_SECONDS = 10
BACKED_UP: list[Table] = ["inbox", *(one for one in get_args(Table) if one not in ("inbox", "changes", "progress"))]
"""The others only pass news between running workers. The inbox comes first, since a worker may empty it at any time."""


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


class Rows(NamedTuple):
    """Some entries of one table of a partition, or of format 1's histories if `partition` is None."""

    partition: int | None
    table: str
    entries: dict[str, Entry]


class Store(ABC):
    """Safe to share between threads. `name` says which store it is, without any secret."""

    name: str
    shared = False
    """Whether several workers can use it at once."""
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
    def commit(self, partition: int, token: str, writes: Writes) -> str:
        """Write all or nothing, and return the next token. Raises Fenced if this one is stale."""

    @abstractmethod
    def amend(self, partition: int, table: Table, key: str, entry: Entry | None) -> None:
        """Write one key without a token, for tables that steps do not own, such as `inbox` and `deliveries`."""

    @abstractmethod
    def postpone(self, partition: int, table: Table, key: str, stamp: int) -> None:
        """Give a key another stamp, if it still exists."""

    @abstractmethod
    def fetch(self, partition: int, table: Table, keys: Sequence[str]) -> list[bytes | None]:
        """The value of each key, or None where there is none."""

    def fetch_each(self, table: Table, keys: Mapping[int, Sequence[str]]) -> dict[int, list[bytes | None]]:
        """As `fetch`, from several partitions at once."""
        return {partition: self.fetch(partition, table, some) for partition, some in keys.items()}

    def fetch_by_owner(self, table: Table, partitions: int, keys: Sequence[str]) -> list[bytes | None]:
        """As `fetch`, for owners' keys: each is read from the partition that it falls in."""
        numbers = [partition_of(key, partitions) for key in keys]
        wanted: dict[int, list[str]] = {}
        for number, key in zip(numbers, keys, strict=True):
            wanted.setdefault(number, []).append(key)
        rows = {number: iter(values) for number, values in self.fetch_each(table, wanted).items()}
        return [next(rows[number]) for number in numbers]

    @abstractmethod
    def scan(self, partition: int, table: Table, holding: str = "") -> Iterable[tuple[str, bytes]]:
        """Every key of a table that has the text `holding` in it, with its value, in no order."""

    @abstractmethod
    def count(self, partition: int, table: Table) -> int:
        """The number of keys in a table."""

    @abstractmethod
    def oldest(self, partition: int, table: Table, until: int, limit: int) -> list[str]:
        """Keys with a stamp up to `until`, by stamp and then by key."""

    @abstractmethod
    def latest(self, partition: int, table: Table, limit: int) -> list[tuple[str, int]]:
        """Up to `limit` keys with their stamps, the latest first."""

    def newest(self, partition: int, table: Table, limit: int) -> list[str]:
        """As `latest`, without the stamps."""
        return [key for key, _ in self.latest(partition, table, limit)]

    @abstractmethod
    def old_histories(self, keys: Sequence[str]) -> list[bytes | None]:
        """As `fetch`, from where format 1 kept all histories, outside the partitions."""

    @abstractmethod
    def add_old_histories(self, entries: Mapping[str, Entry]) -> None:
        """Write some of a backup's histories where format 1 kept them."""

    @abstractmethod
    def drop_old_histories(self, keys: Sequence[str] | None = None) -> None:
        """Delete some of format 1's histories, or else all."""

    @abstractmethod
    def snapshot(self, partitions: int) -> Generator[Rows, None, None]:
        """Each partition's BACKED_UP tables as they stood at one moment, however writers go on meanwhile.

        Only what `amend` and `postpone` change may be newer. Raises ClickprintError if that moment cannot be kept.
        """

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


class PartitionReader:
    """One partition, as the pipeline reads it."""

    def __init__(self, store: Store, partition: int) -> None:
        self.store, self.partition = store, partition

    def fetch(self, table: Table, keys: Sequence[str]) -> list[bytes | None]:
        return self.store.fetch(self.partition, table, keys)

    def scan(self, table: Table) -> Iterable[tuple[str, bytes]]:
        return self.store.scan(self.partition, table)

    def oldest(self, table: Table, until: int, limit: int) -> list[str]:
        return self.store.oldest(self.partition, table, until, limit)
