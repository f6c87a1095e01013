"""A small row in memory for each finding, by which lists are filtered and sorted.

The index is built when it is first asked for, and then decodes only what has changed. It decides which items are on a
page, and those are then read from the store, so no page shows what has gone. Every call blocks on the store.
"""

from threading import Lock
from typing import Literal, NamedTuple

from clickprint.models.alerting.records import Severity
from clickprint.models.findings.change_log import changed_between, last_change
from clickprint.models.findings.records import Finding, Kind, Status
from clickprint.models.findings.tracker import decode_finding
from clickprint.streams.stores.base import PartitionReader
from clickprint.streams.stores.indexes.text import searchable
from clickprint.streams.stores.queries import StateQueries

FindingTable = Literal["findings", "resolved"]


class FindingRow(NamedTuple):
    """`text` is what a search looks in: the accounts, and the clients and addresses of every session."""

    id: str
    partition: int
    user: str
    kind: Kind
    status: Status
    severity: Severity
    risk: float
    created: int
    updated: int
    accounts: tuple[str, ...]
    clients: tuple[str, ...]
    ips: tuple[str, ...]
    text: str

    @classmethod
    def of(cls, one: Finding, partition: int) -> "FindingRow":
        """The row of a finding in a partition."""
        accounts = tuple(one.accounts)
        clients = tuple({session.client for session in one.flagged if session.client})
        ips = tuple({device.ip for session in one.flagged for device in session.devices if device.ip})
        text = searchable("\n".join([*accounts, *clients, *ips]))
        facts = one.user, one.kind, one.status, one.severity, one.risk, one.created, one.updated
        return cls(one.id, partition, *facts, accounts, clients, ips, text)


class FindingIndex:
    """A partition's table is read whole once, and then followed by the log of the findings that each step wrote."""

    def __init__(self, queries: StateQueries) -> None:
        self._queries, self._turn = queries, Lock()
        self._read_until: dict[tuple[int, FindingTable], int] = {}
        self._rows: dict[tuple[int, FindingTable], dict[str, FindingRow]] = {}

    def rows(self, table: FindingTable) -> list[FindingRow]:
        """Those of the open or of the resolved findings, in no order."""
        with self._turn:
            return [row for partition in self._queries.partitions for row in self._follow(partition, table).values()]

    def _follow(self, partition: int, table: FindingTable) -> dict[str, FindingRow]:
        state, at = PartitionReader(self._queries.store, partition), (partition, table)
        if (last := last_change(state)) == (since := self._read_until.get(at)):
            return self._rows[at]
        if since is None or (changed := changed_between(state, since, last)) is None:
            self._rows[at] = {key: FindingRow.of(decode_finding(value), partition) for key, value in state.scan(table)}
        else:
            for key, value in zip(keys := list(changed), state.fetch(table, keys), strict=True):
                if value:
                    self._rows[at][key] = FindingRow.of(decode_finding(value), partition)
                else:
                    self._rows[at].pop(key, None)
        self._read_until[at] = last
        return self._rows[at]
