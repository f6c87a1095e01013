"""How the pipeline sees the store: tables of msgpack values that it reads by key and changes in bulk."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

Table = Literal[
    "head", "sessions", "closed", "counted", "users", "clients", "findings", "resolved", "deliveries", "outbox",
    "inbox", "identifications", "refusals", "logins", "histories", "changes", "progress",
    "outbound", "inbound", "openings", "sources", "intruders", "standings", "finding_log",
]  # fmt: skip


class Entry(NamedTuple):
    """A value, and the time by which it is ordered in its table, if it is."""

    value: bytes
    stamp: int | None = None


Writes = dict[Table, dict[str, Entry | None]]
"""None deletes a key."""


def table_of(key: str) -> Table:
    """Users and clients are kept for different times, and so apart."""
    return "clients" if key.endswith("-client") else "users"


class StateReader(Protocol):
    """What one partition has committed."""

    def fetch(self, table: Table, keys: Sequence[str]) -> list[bytes | None]: ...

    def scan(self, table: Table) -> Iterable[tuple[str, bytes]]: ...

    def oldest(self, table: Table, until: int, limit: int) -> list[str]:
        """Keys with a stamp up to `until`."""


class EmptyState:
    """For a pipeline that starts from nothing and is never committed."""

    def fetch(self, table: Table, keys: Sequence[str]) -> list[bytes | None]:
        return [None] * len(keys)

    def scan(self, table: Table) -> Iterator[tuple[str, bytes]]:
        yield from ()

    def oldest(self, table: Table, until: int, limit: int) -> list[str]:
        return []
