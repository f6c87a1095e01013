"""Examples to fit on. A claimed session is a right answer for its user, and a false claim for any other."""

import math
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from clickprint.models.identification.ensemble.compiled import Floats, Integers, Records, f32
from clickprint.models.records import Ruling

_RIVALS, _DECOYS = 5, 7  # The other users who scored highest, and some more at random.
_OTHERS = _RIVALS + _DECOYS
LINKS = 4  # The user's own latest sessions, and then other users'.

# An example's columns: its user, the others, the others again as if its user had never enrolled, and the links.
OWNER, OTHERS, OUTSIDE = 0, slice(1, 1 + _OTHERS), slice(1 + _OTHERS, 1 + 2 * _OTHERS)
USERS, LINKED = slice(0, OUTSIDE.stop), slice(OUTSIDE.stop, OUTSIDE.stop + LINKS)
NOBODY = f32(-30)  # The log of the weight of an empty place.


class Example(Struct, gc=False):
    """The signals of one session, with a row for each of the columns above. It names no user or site.

    `weights` is the log of how many users each column stands for. `label` is None while the session is in doubt.
    """

    time: int
    signals: Records
    weights: Floats
    label: Ruling | None = "user"


class Examples(NamedTuple):
    """Examples side by side, in time order."""

    signals: Records
    weights: Floats
    genuine: Records  # False for a confirmed intruder's, and for one in doubt.
    intruder: Records

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Examples":
        labels = np.array([one.label for one in examples])
        signals, weights = np.stack([one.signals for one in examples]), np.stack([one.weights for one in examples])
        return cls(signals, weights, labels == "user", labels == "intruder")

    def at(self, rows: slice | Records) -> "Examples":
        return Examples(*(part[rows] for part in self))


class Cohort(NamedTuple):
    """The users that a session was scored against: their columns of signals, their logits and their weights."""

    columns: Integers
    logits: Floats
    weights: Floats


def make_example(signals: Floats, owner: int, cohorts: Sequence[Cohort], links: Sequence[int], seed: int) -> Example:
    """Pick the columns to keep. `cohorts` are the session's own and, if it has one, the stranger's."""
    columns, kept, rng = np.full(LINKED.stop, owner), np.full(LINKED.stop, NOBODY), Random(seed)
    for first, cohort in zip((OTHERS.start, OUTSIDE.start), cohorts, strict=False):
        others = np.flatnonzero((cohort.weights > NOBODY) & (cohort.columns != owner))
        ranked = others[np.argsort(-cohort.logits[others])].tolist()
        rest = ranked[_RIVALS:]
        picked = ranked[:_RIVALS] + rng.sample(rest, min(len(rest), _DECOYS))
        columns[first : first + len(picked)] = cohort.columns[picked]
        kept[first : first + len(picked)] = cohort.weights[picked]
        kept[first + _RIVALS : first + len(picked)] += math.log(max(len(rest) / _DECOYS, 1))
    columns[LINKED][: len(links)], kept[LINKED][: len(links)], kept[OWNER] = links, 0, 0
    return Example(0, signals[:, columns].T.astype(np.float16, order="C"), kept)
