"""Examples to fit on. A claimed session is a right answer for its user, and a false claim for any other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from clickprint.models.identification.ensemble.compiled import Floats, Records, f32
from clickprint.models.records import Ruling

# The other users that are kept: those who scored highest, more of the shortlist, and some from outside it.
RIVALS, _LISTED, DECOYS = 4, 3, 5
OTHER_USERS = RIVALS + _LISTED + DECOYS
LINKS = 4  # The user's own latest sessions, and then other users'.

# An example's columns: its user, the others, the others again as if its user had never enrolled, and the links.
OWNER, OTHERS, OUTSIDE = 0, slice(1, 1 + OTHER_USERS), slice(1 + OTHER_USERS, 1 + 2 * OTHER_USERS)
USERS, LINKED = slice(0, OUTSIDE.stop), slice(OUTSIDE.stop, OUTSIDE.stop + LINKS)
NOBODY = f32(-30)  # The log of the weight of an empty place.
STEP = f32(1 / 512)  # Signals are kept as whole numbers of this, in 16 bits.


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
