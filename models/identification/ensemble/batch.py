"""Lays out which histories each session of a batch is scored against, and works out the signals of every pair."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from clickprint.models.identification.base import Probe, Suspect
from clickprint.models.identification.ensemble import hypotheses, sums
from clickprint.models.identification.ensemble.examples import LINKS, NOBODY
from clickprint.models.identification.ensemble.index import UserIndex
from clickprint.models.identification.ensemble.memories import EXTRA, LOOSE, NO_ROW, read_memories
from clickprint.models.identification.ensemble.params import PARAMS
from clickprint.models.identification.ensemble.signals import signals_of
from clickprint.models.identification.ensemble.views import hash_of, unpack

_NONE = 0, 0


class Claim(Struct, gc=False):
    """A claimed probe, and the columns of its user, its chains of suspects and, for an example, its links.

    Each chain has two columns: its own, and the user's without it.
    """

    probe: int
    owner: int
    chains: list[list[Suspect]]
    first_chain: int
    links: range
    stranger: int | None = None  # The line on which it is scored again, as if its user had never enrolled.


class Batch:
    """`signals` has a column for each pair. `rows`, `columns` and `weights` have a line for each session's cohort.

    The first lines are the probes'. Any after them are strangers: see `Claim.stranger`. A weight is the log of how
    many users a history stands for, or NOBODY if it has no session to compare. `claims` leaves out users with none.
    """

    def __init__(self, index: UserIndex, probes: Sequence[Probe], gap_minutes: int) -> None:
        owners = [None if probe.claimed is None else index.row(probe.claimed) for probe in probes]
        # Every other example is enough. What only its user has is then new to everybody, as an outsider's would be.
        strangers = [
            at for at, probe in enumerate(probes) if probe.example and owners[at] is not None and probe.features[0] % 2
        ]
        self.sessions, keys = unpack([probe.features for probe in (*probes, *(probes[at] for at in strangers))])
        self.rows, weights, holders = index.cohorts(self.sessions, keys)
        absent = np.array([NO_ROW] * len(probes) + [owners[at] for at in strangers], np.int64)

        self._users, self._extras, self._loose = (
            len(index.names),
            list[tuple[int, int, int, tuple[int, int]]](),
            list[bytes](),
        )
        size, firsts, claims = self.rows.shape[1], [], {}
        for at, row in enumerate([*owners, *[None] * len(strangers)]):
            firsts.append(at * size + len(self._extras))
            if row is not None:
                claims[at] = self._claim(at, probes[at], row, firsts[at])
        for line, at in enumerate(strangers, len(probes)):
            claims[at].stranger = line

        by_view, totals = sums.zeros(self.rows.size + len(self._extras))
        histories = index.histories, self.rows, absent, holders, np.array(self._extras, EXTRA), unpack(self._loose)
        read_memories(self.sessions, keys, gap_minutes, *histories, by_view, totals)
        for at, claim in claims.items():
            if probes[at].concurrent:
                totals["concurrent"][claim.owner] += 1
        self.signals, self.visible = signals_of(by_view, totals), totals["sessions"] > 0
        self.columns = np.array(firsts)[:, None] + np.arange(size)
        self.weights = np.where(self.visible[self.columns], weights, NOBODY)
        self.claims = [claim for claim in claims.values() if self.visible[claim.owner]]

    def _claim(self, at: int, probe: Probe, row: int, first: int) -> Claim:
        size, extras = self.rows.shape[1], self._extras
        if size == self._users:
            owner = first + row
        elif row in (rows := self.rows[at].tolist()):
            owner = first + rows.index(row)
        else:
            owner = first + size
            extras.append((at, row, PARAMS.most_sessions, _NONE))
        chains = hypotheses.chains(probe.suspects) if probe.suspects else []
        first_chain = (at + 1) * size + len(extras)
        for chain in chains:
            omitted = hash_of(chain[0].id), hash_of(chain[-1].id)
            extras += (at, LOOSE, len(chain), _NONE), (at, row, PARAMS.most_sessions, omitted)
            self._loose += [suspect.features for suspect in chain]
        if probe.example:
            draw = self.sessions["id"].item(at) >> 1
            others = [(row + 1 + (draw >> 4 * n) % (self._users - 1)) % self._users for n in range(1, LINKS)]
            extras += [(at, other, 1 + draw % 5 // 3, _NONE) for other in (row, *others)]
        return Claim(
            at, owner, chains, first_chain, range(first_chain + 2 * len(chains), (at + 1) * size + len(extras))
        )
