"""Every user's engram, and which of them to score for a session."""

from collections.abc import Sequence

import numpy as np
from xxhash import xxh32_intdigest

from clickprint.models.errors import ClickprintError
from clickprint.models.identification.ensemble import engram
from clickprint.models.identification.ensemble.native import Floats, Integers, Trace, Words
from clickprint.models.identification.ensemble.shortlist import MAX_ROWS, Shortlist

COHORT = 96
_UNCOUNTED = np.zeros(0, np.float32)


class Population:
    """Users have rows with no gaps between them. Up to `cohort` users are all scored; more get a shortlist."""

    def __init__(self, cohort: int = COHORT) -> None:
        self.cohort = cohort
        self.names: list[str] = []
        self._addresses = np.zeros(cohort, np.int64)
        self._lots = np.zeros(cohort, np.float32)
        self._engrams: list[Words] = []
        self._rows: dict[str, int] = {}
        self._shortlist: Shortlist | None = None

    def row(self, user: str) -> int | None:
        return self._rows.get(user)

    def get(self, user: str) -> Words:
        row = self._rows.get(user)
        return engram.EMPTY if row is None else self._engrams[row]

    def put(self, user: str, new: Words) -> None:
        """An engram with no session removes the user."""
        row = self._rows.get(user)
        if new[0]:
            self._set(self._admit(user) if row is None else row, new)
        elif row is not None:
            self._remove(user, row)

    def cohort_for(self, trace: Trace) -> tuple[Sequence[int], Integers, Floats]:
        """The rows to score, the addresses of their engrams and, if some are left out, the users of each feature."""
        users = len(self.names)
        if self._shortlist is None or users <= self.cohort:
            return range(users), self._addresses[:users], _UNCOUNTED
        rows, held_by = self._shortlist.best(trace, self._lots[:users], self.cohort)
        return rows.tolist(), self._addresses[rows], held_by

    def _set(self, row: int, new: Words) -> None:
        if self._shortlist:
            self._shortlist.replace(row, self._engrams[row], new)
        self._engrams[row], self._addresses[row] = new, engram.address(new)

    def _admit(self, user: str) -> int:
        row = len(self.names)
        if row == MAX_ROWS:
            raise ClickprintError(f"One worker holds at most {MAX_ROWS:,} users. Let unseen users expire sooner.")
        if row == len(self._addresses):
            self._addresses, self._lots = np.pad(self._addresses, (0, row)), np.pad(self._lots, (0, row))
        if row == self.cohort and self._shortlist is None:
            self._shortlist = Shortlist()
            for other, known in enumerate(self._engrams):
                self._shortlist.replace(other, engram.EMPTY, known)
        self.names.append(user)
        self._engrams.append(engram.EMPTY)
        self._rows[user], self._lots[row] = row, hash_of(user) / 2**32
        return row

    def _remove(self, user: str, row: int) -> None:
        """The last user moves into the gap."""
        last, moving = len(self.names) - 1, self._engrams[-1]
        self._set(last, engram.EMPTY)
        if row != last:
            self._set(row, moving)
            self.names[row], self._lots[row], self._rows[self.names[last]] = self.names[last], self._lots[last], row
        del self._rows[user], self.names[last], self._engrams[last]
        self._lots[last] = 0


def hash_of(name: str) -> int:
    return xxh32_intdigest(name.encode(errors="replace"))
