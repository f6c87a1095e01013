"""The ensemble's scores for one session, kept with their signals so that they can be explained and fitted on."""

import numpy as np

from clickprint.models.identification.base import Scores
from clickprint.models.identification.ensemble.compiled import Integers
from clickprint.models.identification.ensemble.features.views import SESSION
from clickprint.models.identification.ensemble.memories import changes
from clickprint.models.identification.ensemble.scoring.hypotheses import Verifier, claim_ratios, summed
from clickprint.models.identification.ensemble.scoring.reading import Reading
from clickprint.models.identification.ensemble.scoring.signals import NAMES, SIGNALS
from clickprint.models.identification.ensemble.training.examples import Example

_KINDS = tuple(dict.fromkeys(signal.kind for signal in SIGNALS if signal.kind))
_OF_KIND = {kind: np.array([signal.kind == kind for signal in SIGNALS]) for kind in _KINDS}
_SIZE_OF_VIEW = np.array([NAMES.index(f"{one.view}.size" if one.view else one.name) for one in SIGNALS])
_FACTORS = {"client": changes.OF_CLIENT, "user_agent": changes.OF_BROWSER, "network": changes.OF_NETWORK}
_DISTANCES = {changes.CHANGED: "provider", changes.NEW_COUNTRY: "country", changes.IMPOSSIBLE: "travel"}


class EnsembleScores(Scores, kw_only=True):
    verifier: Verifier
    reading: Reading
    log_priors: list[float] = []
    confirmed: bool = False  # As in the request.
    example: Example | None = None

    def causes(self) -> dict[str, float]:
        """How far the logit falls when one kind of evidence is made an owner's usual, all else the same."""
        if not self.reading.claim:
            return {}
        change, factors = np.frombuffer(self.features, SESSION, 1)["change"][0], _FACTORS.copy()
        if distance := _DISTANCES.get(change[changes.DISTANCE]):
            factors[distance] = changes.DISTANCE
        if change[changes.SWITCH] == changes.CHANGED:
            factors["device_change"] = changes.SWITCH
        logit, first = summed(self.reading.ratios, self.log_priors), len(self.reading.rows)
        shown = self.reading.signals[first, _SIZE_OF_VIEW] != 0
        causes = {}
        for kind in dict.fromkeys((*_KINDS, *factors)):
            replaced, factor = np.flatnonzero(shown & _OF_KIND.get(kind, False)), factors.get(kind)
            counts = len(replaced) or (factor is not None and change[factor] != changes.UNSHOWN)
            causes[kind] = logit - self._logit_without(replaced, factor) if counts else 0.0
        alone = self.reading.ratios[1] + self.log_priors[0]
        return causes | {"earlier": logit - alone, "resembles": 0.0}

    def _logit_without(self, replaced: Integers, factor: int | None) -> float:
        reading, first = self.reading, len(self.reading.rows)
        signals, changed = reading.signals[first : first + reading.claim].copy(), reading.changes.copy()
        signals[::2, replaced] = self.verifier.weights.typical[replaced]  # The owner's rows.
        if factor is not None:
            changed[:, factor] = np.minimum(changed[:, factor], 0)
        return summed(claim_ratios(self.verifier.networks, signals, changed, self.confirmed), self.log_priors)
