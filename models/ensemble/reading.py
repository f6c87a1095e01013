"""What the ensemble made of one session, kept so that it can be learned from and explained."""

import numpy as np

from clickprint.models.ensemble import claims
from clickprint.models.ensemble.energies import GENERAL, READINGS
from clickprint.models.ensemble.native import Floats
from clickprint.models.ensemble.network import Network
from clickprint.models.ensemble.views import VIEWS
from clickprint.models.memory import Recall

INPUTS = (*GENERAL, *(f"{view}.{reading}" for view in VIEWS for reading in READINGS))

# The fusion's inputs behind each kind of evidence, as the starts of their names.
_KINDS = {
    "sites": ("places.", "leads.", "novelty"),
    "habits": ("places.dense", "leads.dense", "hour_dense", "week_dense"),
    "order": ("steps.", "opening.", "closing.", "returns."),
    "hour": ("when.", "hour", "week"),
    "dormant": ("activity", "idle"),
}
_KIND_OF = [
    max(
        ((len(start), kind) for kind, starts in _KINDS.items() for start in starts if name.startswith(start)),
        default=(0, ""),
    )[1]
    for name in INPUTS
]


class Reading(Recall, kw_only=True):
    """`energies` and the fusion's `units` have a column for each voter, and then those of `claims.inputs`."""

    fusion: Network
    verifier: Network
    energies: Floats
    units: Floats
    voters: int
    claimed: int | None = None  # The claimed user's place among the voters, or -1.
    accounts: Floats | None = None  # The verifier's inputs,
    likeliest: int = 0  # and the column that it scored highest.

    def causes(self) -> dict[str, float]:
        """How far the doubt falls when one kind of evidence is made what is typical of an owner, all else the same."""
        if self.accounts is None:
            return {}
        owner = self.voters + max(2 * self.likeliest - 1, 0)
        energies = np.repeat(self.energies[:, [owner]], len(_KINDS), axis=1)
        for column, kind in enumerate(_KINDS):
            rows = [row for row, its_kind in enumerate(_KIND_OF) if its_kind == kind]
            energies[rows, column] = self.fusion.typical[rows]
        gains = self.fusion.run(energies)[-1] - self.units[-1, owner]

        accounts = np.repeat(self.accounts[:, [self.likeliest]], len(_KINDS) + 3, axis=1)
        accounts[claims.OWNER, : len(_KINDS)] += gains
        accounts[claims.CLAIMED, : len(_KINDS)] += gains
        accounts[claims.OTHERS, -3] = 0
        accounts[:, -2] = self.accounts[:, 0]
        *without, doubt = self.verifier.run(accounts)[-1].tolist()
        return {kind: doubt - lowered for kind, lowered in zip([*_KINDS, "resembles", "earlier"], without, strict=True)}
