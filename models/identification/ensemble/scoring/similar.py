"""Which accounts are the same person's: the Hopfield paper's task, with a whole history as the probe.

Each of some sessions from across an account's history is named as if that account had never enrolled, and the
probabilities are pooled. Whether another account is still active says nothing here, so those signals are hidden.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from clickprint.models.identification.base import CANDIDATES
from clickprint.models.identification.ensemble.features import history
from clickprint.models.identification.ensemble.scoring.naming import candidates, namer
from clickprint.models.identification.ensemble.scoring.network import Network, log_odds
from clickprint.models.identification.ensemble.scoring.reading import UNSEEN, Reading
from clickprint.models.identification.ensemble.scoring.signals import mask_without
from clickprint.models.identification.ensemble.weights import Weights

SHORTLIST = 32
_SESSIONS = 48
_TIMELESS = mask_without("activity", "today", "idle", "traffic_share", "recent", "freshest", "missed")
_NOBODY = 0.12  # An account whose mean probability is this is as likely to be the same person's as not.
_SHARPNESS = 2


def probes(own: history.History) -> Iterator[bytes]:
    """The features of sessions that are spread evenly over a history."""
    count = len(own[0])
    for at in np.linspace(0, count - 1, min(count, _SESSIONS)).round().astype(int).tolist():
        yield history.pack(*history.part(*own, at, at + 1)).tobytes()


def timeless_namer(weights: Weights) -> Network:
    """The namer, with the signals of who is active held at an owner's usual."""
    return namer(weights.fusion).rescaled(_TIMELESS, weights.typical * (1 - _TIMELESS))


def named(reading: Reading, network: Network, users: int) -> list[tuple[int, float]]:
    """The likeliest rows for one probe, with their probabilities."""
    logits = log_odds(network, reading.signals)
    logits[reading.logits == UNSEEN] = UNSEEN
    return candidates(reading.rows, logits, users)


def pooled(namings: Iterable[dict[str, float]]) -> list[tuple[str, float]]:
    """The likeliest accounts, from each probe's probabilities. A few probes convince less than many."""
    totals, count = Counter[str](), 2
    for naming in namings:
        totals.update(naming)
        count += 1
    odds = {user: (total / count / _NOBODY) ** _SHARPNESS for user, total in totals.most_common(CANDIDATES)}
    return [(user, one / (1 + sum(odds.values()))) for user, one in odds.items()]
