"""Finds a page of users by name, state and risk, in a copy of the table `standings`.

The copy is built at the first search. It then follows the accounts that were written since, which the store orders by
time. Deletions cannot be followed, so after one it is built again: at once if that is quick, and else meanwhile.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from threading import Lock, Thread
from typing import Literal, NamedTuple

import numpy as np

from clickprint.models.ids import owner_key, partition_of
from clickprint.models.pipeline.accounts.standing import RISK_UNITS, StandingRow, decode_standing
from clickprint.models.time import SECOND
from clickprint.streams.stores.base import StoreUnavailable
from clickprint.streams.stores.indexes.user_columns import COMPROMISED, ENROLLING, NORMAL, SPARE, UserColumns
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.rationed import Rationed

Order = Literal["name", "risk", "last_session"]

_ALERTED = 3
_STATES = {"enrolling": ENROLLING, "normal": NORMAL, "compromised": COMPROMISED, "alerted": _ALERTED}
_QUICK_SECONDS = 0.3


class Search(NamedTuple):
    """`text` is `searchable`, and `exact` is the user who leads the list if found. None is no filter."""

    text: str
    exact: str
    state: str | None
    muted: bool | None
    sort: Order
    offset: int
    limit: int


class _Copy(NamedTuple):
    columns: UserColumns
    read_until: list[int]  # For each partition, on the wall clock.


class UserIndex:
    """Safe to share between threads. A search blocks on the store."""

    def __init__(self, queries: StateQueries) -> None:
        self._queries, self._turn = queries, Lock()
        self._copy: _Copy | None = None
        self._builder: Thread | None = None
        self._building, self._counting = Rationed(_QUICK_SECONDS), Rationed(_QUICK_SECONDS / 10)

    def search(self, search: Search, alerted: Mapping[str, float], now: int) -> tuple[int, list[str]]:
        """How many users match, and the keys of those on the page. `alerted` has each open finding's user and risk."""
        with self._turn:
            columns = self._current()
            facts, rows = columns.facts, columns.find([owner_key(user) for user in alerted])
            risks = (np.fromiter(alerted.values(), float) * RISK_UNITS).astype(np.int32)[rows >= 0]
            rows, [exact] = rows[rows >= 0], columns.find([owner_key(search.exact)])
            matches = columns.holding(search.text) if search.text else np.ones(len(columns), bool)
            if exact >= 0:
                matches[exact] = True
            if search.state:
                states = facts["state"].copy()
                states[rows[states[rows] != COMPROMISED]] = _ALERTED
                matches &= states == _STATES[search.state]
            if search.muted is not None:
                matches &= (facts["muted_until"] > now // SECOND) == search.muted
            order = columns.ranks().astype(np.int64)  # The name is in the low bits, and so breaks ties.
            if search.sort != "name":
                values = facts[search.sort].astype(np.int64)
                if search.sort == "risk":
                    values[rows] = np.maximum(values[rows], risks) + 1  # Of equals, the alerted come first.
                order -= values << 30
            if exact >= 0:
                order[exact] = np.iinfo(np.int64).min
            found = np.flatnonzero(matches)
            total, first, last = len(found), search.offset, min(search.offset + search.limit, len(found))
            if first >= last:
                return total, []
            page = found[np.argpartition(order[found], (first, last - 1))[first:last]]
            return total, columns.keys(page[np.argsort(order[page])].tolist())

    def _current(self) -> UserColumns:
        if (copy := self._copy) is None:
            copy = self._copy = self._build()
        followed = self._follow(copy)
        if followed and (not self._building.is_due() or self._counts_agree(copy)):
            return copy.columns
        if self._building.is_quick():
            copy = self._copy = self._build()
        elif self._builder is None:
            self._builder = Thread(target=self._build_meanwhile, daemon=True)
            self._builder.start()
        return copy.columns

    def _counts_agree(self, copy: _Copy) -> bool:
        """Users may come at any moment, so the store is counted on both sides of following it."""
        if not self._counting.is_due():
            return True
        with self._counting:
            before = self._queries.count_users()
            return self._follow(copy) and before <= len(copy.columns) <= self._queries.count_users()

    def _build_meanwhile(self) -> None:
        try:
            with suppress(StoreUnavailable):  # The next search meets the same error, and reports it.
                self._copy = self._build()
        finally:
            self._builder = None

    def _build(self) -> _Copy:
        with self._building:
            read_until = [checkpoint.updated for checkpoint in self._queries.checkpoints()]
            return _Copy(UserColumns(self._all_rows()), read_until)

    def _all_rows(self) -> Iterator[tuple[str, StandingRow]]:
        for partition in self._queries.partitions:
            for key, value in self._queries.store.scan(partition, "standings"):
                row = decode_standing(value)
                yield key, self._with_finding(key, row) if row.finding else row

    def _follow(self, copy: _Copy) -> bool:
        """Return False if too much has changed."""
        store, most = self._queries.store, SPARE // len(copy.read_until)
        for partition, checkpoint in enumerate(self._queries.checkpoints()):
            since, limit = copy.read_until[partition], 16
            while len(keys := [key for key, seen in store.latest(partition, "users", limit) if seen > since]) == limit:
                if limit > most:
                    return False
                limit *= 8
            for key, value in zip(keys, store.fetch(partition, "standings", keys), strict=True):
                if value and not copy.columns.put(key, self._with_finding(key, decode_standing(value))):
                    return False
            copy.read_until[partition] = checkpoint.updated
        return True

    def _with_finding(self, key: str, row: StandingRow) -> StandingRow:
        """A compromised account's risk is at least its finding's, which is in its own partition or is a campaign."""
        partitions = partition_of(key, len(self._queries.partitions)), 0
        if row.finding and (finding := self._queries.finding(row.finding, partitions)):
            row.risk = max(row.risk, int(finding.risk * RISK_UNITS))
        return row
