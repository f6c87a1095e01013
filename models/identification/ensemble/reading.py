"""What the ensemble made of one session, kept so that it can be learned from and explained."""

import math
from operator import add

import numpy as np

from clickprint.models.identification.base import Recall
from clickprint.models.identification.ensemble import claims
from clickprint.models.identification.ensemble.energies import ENERGIES
from clickprint.models.identification.ensemble.native import Floats
from clickprint.models.identification.ensemble.network import Network, log_total

# The kind of evidence that an energy is, by the start of its name. The first match counts.
_KINDS = {
    "habits": ("dense", "hour_dense", "week_dense"),
    "sites": ("places.", "leads.", "new", "strays"),
    "order": ("steps.", "opening.", "closing.", "returns."),
    "hour": ("hour", "week"),
    "dormant": ("activity", "idle"),
}
_KIND_OF = [next((kind for kind, starts in _KINDS.items() if name.startswith(starts)), None) for name in ENERGIES]


class Reading(Recall, kw_only=True):
    """`energies` and the fusion's `units` have a column for each voter, and then those that `claims.inputs` takes."""

    fusion: Network
    verifier: Network
    energies: Floats
    units: Floats
    voters: int
    claimed: int | None = None  # The claimed user's place among the voters, or -1.
    returns: list[claims.Return] = []
    others: float = 0.0
    likeliest: int = 0  # The account that the verifier scored highest.

    def weigh(self, claimed: int, returns: list[claims.Return]) -> None:
        """Set the doubt: the summed odds of every account in which the session is not the owner's."""
        self.claimed, self.returns = claimed, returns
        self.others = log_total(self.units[-1, : self.voters], claimed)
        accounts = self.accounts()
        odds = self._odds(accounts)
        top = max(odds)
        self.doubt, self.likeliest = top + math.log(sum([math.exp(one - top) for one in odds])), odds.index(top)
        self.notes = accounts.item(claims.OWNER, self.likeliest), accounts.item(claims.SUSPECT, self.likeliest)
        if self.likeliest:
            self.follows = tuple([suspect.id for suspect in returns[self.likeliest - 1].chain])

    def accounts(self) -> Floats:
        """The verifier's inputs."""
        return claims.inputs(self.returns, self.energies[:, self.voters :], self.units[-1, self.voters :], self.others)

    def causes(self) -> dict[str, float]:
        """How far the likeliest account's odds fall when one kind of evidence is made ordinary, all else the same."""
        if self.claimed is None:
            return super().causes()
        accounts = self.accounts()
        alone = accounts[:, [self.likeliest]]
        alone[claims.OTHERS] = 0
        changed = {kind: self._with_typical(kind) for kind in _KINDS} | {"resembles": alone, "earlier": accounts[:, :1]}
        columns = np.ascontiguousarray(np.hstack([*changed.values(), accounts[:, [self.likeliest]]]))
        *lowered, odds = self._odds(columns)
        return {kind: odds - one for kind, one in zip(changed, lowered, strict=True)}

    def _odds(self, accounts: Floats) -> list[float]:
        return list(map(add, self.verifier.run(accounts)[-1].tolist(), claims.foreignness(accounts)))

    def _with_typical(self, kind: str) -> Floats:
        energies = self.energies[:, self.voters :].copy()
        rows = [row for row, its_kind in enumerate(_KIND_OF) if its_kind == kind]
        energies[rows, max(2 * self.likeliest - 1, 0)] = self.fusion.typical[rows]
        return claims.inputs(self.returns, energies, self.fusion.run(energies)[-1], self.others)[:, [self.likeliest]]
