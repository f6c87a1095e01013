"""The rows of the table `standings` as numpy columns, so that millions can be searched at once."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from operator import attrgetter
from string import digits
from typing import Any

import numpy as np
from numpy.dtypes import StringDType
from numpy.typing import NDArray

from clickprint.models.pipeline.accounts.standing import StandingRow
from clickprint.streams.stores.indexes.text import searchable

ENROLLING, NORMAL, COMPROMISED = range(3)
SPARE = 50_000
"""The users that can be added before the columns have to be built again."""

_CHUNK = 50_000
_KEY = "S16"
_FACTS = np.dtype([("state", "u1"), ("risk", "i4"), ("last_session", "u4"), ("muted_until", "u4")])
_LATEST = 2**32 - 1


class UserColumns:
    """The users that it is built from come first. Those that `put` adds follow as they came."""

    def __init__(self, rows: Iterable[tuple[str, StandingRow]]) -> None:
        self._keys, self._names, sort_names, facts = map(np.concatenate, zip(*_chunks(iter(rows)), strict=True))
        self._facts = np.concatenate([facts, np.zeros(SPARE, _FACTS)])
        self._by_key, self._by_name = _order_of(self._keys), np.argsort(sort_names, kind="stable").astype(np.int32)
        self._added: dict[str, int] = {}  # By key, its row.
        self._added_names: list[str] = []
        self._added_after: list[int] = []  # For each, how many of the first users come before it by name.
        self._ranks: NDArray[np.uint32] | None = None
        self._searched = "", np.ones(len(facts), bool)

    def __len__(self) -> int:
        return len(self._keys) + len(self._added)

    @property
    def facts(self) -> NDArray[Any]:
        """Each user's `state`, `risk`, `last_session` and `muted_until`."""
        return self._facts[: len(self)]

    def put(self, key: str, row: StandingRow) -> bool:
        """Take a user's new row. Return False if the user is new and there is no room."""
        [at] = self.find([key])
        if at < 0:
            if len(self._added) == SPARE:
                return False
            at = self._added[key] = len(self)
            self._added_names.append(name := searchable(row.user))
            place = bisect_left(self._by_name, _natural(name), key=lambda other: _natural(self._names[other]))
            self._added_after.append(place)
            self._ranks = None
        self._facts[at : at + 1] = _facts([row])
        return True

    def find(self, keys: list[str]) -> NDArray[np.intp]:
        """The row of each key, or -1."""
        wanted = np.frombuffer(bytes.fromhex("".join(keys)), _KEY)
        rows = np.searchsorted(self._keys, wanted, sorter=self._by_key)
        found = rows < len(self._keys)
        rows[found] = self._by_key[rows[found]]
        found[found] = self._keys[rows[found]] == wanted[found]
        rows[~found] = [self._added.get(keys[at], -1) for at in np.flatnonzero(~found)]
        return rows

    def keys(self, rows: Iterable[int]) -> list[str]:
        """The key of each row."""
        first, added = len(self._keys), list(self._added)
        return [self._keys[at : at + 1].tobytes().hex() if at < first else added[at - first] for at in rows]

    def holding(self, text: str) -> NDArray[np.bool_]:
        """For each user, whether the name holds this text, which is `searchable`."""
        added = np.array([text in name for name in self._added_names], bool)
        if self._searched[0] != text:  # The console asks the same again every two seconds.
            self._searched = text, np.strings.find(self._names, text) >= 0
        return np.concatenate([self._searched[1], added])

    def ranks(self) -> NDArray[np.uint32]:
        """Each user's place by name, from 0."""
        if self._ranks is None:
            first, after = len(self._keys), np.array(self._added_after, np.intp)
            added = np.array(sorted(range(len(after)), key=lambda at: _natural(self._added_names[at])), np.intp)
            self._ranks = np.empty(len(self), np.uint32)
            self._ranks[self._by_name] = np.arange(first) + np.bincount(after, minlength=first + 1).cumsum()[:first]
            self._ranks[first + added] = after[added] + np.arange(len(added))
        return self._ranks


def _chunks(rows: Iterator[tuple[str, StandingRow]]) -> Iterator[tuple[NDArray[Any], ...]]:
    """Keys, names, what the names sort by, and facts, in one or more parts so that few objects are alive at once."""
    while True:
        some = dict(islice(rows, _CHUNK))
        names = [searchable(row.user) for row in some.values()]
        yield (
            np.frombuffer(bytes.fromhex("".join(some)), _KEY),
            np.array(names, StringDType()),
            np.array(list(map(_natural, names)), StringDType()),
            _facts(some.values()),
        )
        if len(some) < _CHUNK:
            return


def _facts(rows: Collection[StandingRow]) -> NDArray[Any]:
    def column(name: str) -> NDArray[np.int64]:
        return np.fromiter(map(attrgetter(name), rows), np.int64, len(rows))

    facts = np.empty(len(rows), _FACTS)
    facts["state"] = np.where(column("compromised"), COMPROMISED, np.where(column("enrolled"), NORMAL, ENROLLING))
    facts["risk"] = column("risk")
    for name in "last_session", "muted_until":
        facts[name] = column(name).clip(0, _LATEST)
    return facts


def _order_of(keys: NDArray[Any]) -> NDArray[np.intp]:
    """Numbers sort far faster than bytes. The second sort then finds next to nothing out of order."""
    nearly = np.argsort(keys.view(">u8")[::2].astype(np.uint64))
    return nearly[np.argsort(keys[nearly], kind="stable")]


def _natural(name: str) -> str:
    """What names are sorted by, so that u9 comes before u10.

    >>> sorted(["u10", "ua", "u9", "u"], key=_natural)
    ['u', 'u9', 'u10', 'ua']
    """
    stem = name.rstrip(digits)
    return f"{stem}\x01{chr(32 + len(name) - len(stem))}{name[len(stem) :]}"
