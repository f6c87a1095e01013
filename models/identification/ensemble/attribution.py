"""The ensemble's scores for one session, kept with their signals so that they can be explained and fitted on."""

import numpy as np

from clickprint.models.identification.base import Scores
from clickprint.models.identification.ensemble.compiled import Floats
from clickprint.models.identification.ensemble.examples import Example
from clickprint.models.identification.ensemble.hypotheses import Verifier, over_access
from clickprint.models.identification.ensemble.signals import NAMES, SIGNALS

_KINDS = tuple(dict.fromkeys(signal.kind for signal in SIGNALS if signal.kind))
_OF_KIND = np.array([[signal.kind == kind for kind in _KINDS] for signal in SIGNALS])
_SIZE_OF_VIEW = [NAMES.index(f"{signal.view}.size" if signal.view else signal.name) for signal in SIGNALS]


class EnsembleScores(Scores, kw_only=True):
    """With a claim, `signals` has a column for the claimed user and then two for each chain of suspects."""

    verifier: Verifier
    signals: Floats | None = None
    log_priors: list[float] = []
    example: Example | None = None

    def causes(self) -> dict[str, float]:
        """How far the logit falls when one kind of evidence is made an owner's usual, all else the same."""
        if self.signals is None:
            return {}
        owner, chains = self.signals[:, :1], self.signals[:, 1:]
        shown = (owner[_SIZE_OF_VIEW] != 0) & _OF_KIND
        hypotheses = []
        for replaced in shown.T:
            usual = self.signals.copy()
            usual[replaced, ::2] = self.verifier.weights.typical[replaced, None]  # The owner's columns.
            hypotheses.append(over_access(self.verifier.ratios(usual[:, :1], usual[:, 1:])) + self.log_priors)
        causes = {
            kind: self.logit - float(np.logaddexp.reduce(one)) for kind, one in zip(_KINDS, hypotheses, strict=True)
        }
        alone = float(over_access(self.verifier.ratios(owner, chains))[0]) + self.log_priors[0]
        return causes | {"earlier": self.logit - alone, "resembles": 0.0}
