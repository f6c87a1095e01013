"""A small row in memory for each finding and each user, by which lists are filtered and sorted.

An index is built when it is first asked for, and then decodes only what has changed. It decides which items are on a
page, and those are then read from the store, so no page shows what has gone. Every call blocks on the store.
"""

import unicodedata
from collections.abc import Iterator
from threading import Lock
from typing import Literal, NamedTuple

from xxhash import xxh3_128_intdigest

from clickprint.models.alerting.records import Severity
from clickprint.models.findings.records import Finding, Kind, Status
from clickprint.models.findings.tracker import decode_finding
from clickprint.models.pipeline.account_cache import decode_account
from clickprint.models.pipeline.standing import Standing
from clickprint.streams.stores.queries import StateQueries

FindingTable = Literal["findings", "resolved"]

_PAGE = 500
_STROKED = str.maketrans("øłđħı", "oldhi")  # Unicode does not split these into a letter and an accent.


def searchable(text: str) -> str:
    """Text without its case and its accents.

    >>> searchable("Zoë Łukasz-SØREN")
    'zoe lukasz-soren'
    """
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).translate(_STROKED)


class FindingRow(NamedTuple):
    """`text` is what a search looks in: the user, and the clients and addresses of every session."""

    id: str
    partition: int
    user: str
    kind: Kind
    status: Status
    severity: Severity
    risk: float
    created: int
    updated: int
    clients: set[str]
    ips: set[str]
    text: str

    @classmethod
    def of(cls, one: Finding, partition: int) -> "FindingRow":
        """The row of a finding in a partition."""
        clients = {session.client for session in one.flagged if session.client}
        ips = {device.ip for session in one.flagged for device in session.devices if device.ip}
        text = searchable("\n".join([one.user, *clients, *ips]))
        facts = one.user, one.kind, one.status, one.severity, one.risk, one.created, one.updated
        return cls(one.id, partition, *facts, clients, ips, text)


class FindingIndex:
    """A partition's table is read again only after a step has written to it, which its checkpoint counts."""

    def __init__(self, queries: StateQueries) -> None:
        self._queries, self._turn = queries, Lock()
        self._writes: dict[tuple[int, FindingTable], int] = {}
        self._rows: dict[tuple[int, FindingTable], dict[int, FindingRow]] = {}  # By a hash of the stored value.

    def rows(self, table: FindingTable) -> list[FindingRow]:
        """Those of the open or of the resolved findings, in no order."""
        with self._turn:
            for partition, checkpoint in enumerate(self._queries.checkpoints()):
                if (writes := checkpoint.totals.get("written:" + table, 0)) != self._writes.get((partition, table)):
                    self._rows[partition, table] = dict(self._read(partition, table))
                    self._writes[partition, table] = writes
            return [row for partition in self._queries.partitions for row in self._rows[partition, table].values()]

    def _read(self, partition: int, table: FindingTable) -> Iterator[tuple[int, FindingRow]]:
        known = self._rows.get((partition, table), {})
        for _, value in self._queries.store.scan(partition, table):
            digest = xxh3_128_intdigest(value)
            yield digest, known.get(digest) or FindingRow.of(decode_finding(value), partition)


class UserIndex:
    """Accounts are ordered in the store by when they were last touched, so the newest are read until a known one."""

    def __init__(self, queries: StateQueries) -> None:
        self._queries, self._turn = queries, Lock()
        self._standings: dict[str, Standing] = {}
        self._read_until: dict[int, int] = {}

    def standings(self, users: list[str]) -> dict[str, Standing]:
        """The standing of each of these users. One who has no account is left out."""
        with self._turn:
            for partition, checkpoint in enumerate(self._queries.checkpoints()):
                self._follow(partition)
                self._read_until[partition] = checkpoint.updated
            return {user: standing for user in users if (standing := self._standings.get(user))}

    def _follow(self, partition: int) -> None:
        store, since, limit = self._queries.store, self._read_until.get(partition, -1), 8
        done: set[str] = set()
        while keys := [key for key in store.newest(partition, "users", limit) if key not in done]:
            for first in range(0, len(keys), _PAGE):
                for value in filter(None, store.fetch(partition, "users", keys[first : first + _PAGE])):
                    if (account := decode_account(value)).user is None:
                        continue
                    if account.seen <= since:
                        return
                    self._standings[account.user] = Standing.of(account, self._queries.latest_finding(account))
            done.update(keys)
            if len(done) < limit:
                return
            limit *= 4
