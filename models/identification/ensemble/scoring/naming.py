"""From the fusion's log-odds to the candidates."""

import math

from clickprint.models.identification.base import CANDIDATES, STRANGERS
from clickprint.models.identification.ensemble.compiled import Floats, Integers, compiled
from clickprint.models.identification.ensemble.features.views import CLIENT
from clickprint.models.identification.ensemble.index.background import Background
from clickprint.models.identification.ensemble.memories.scan import SESSIONS, Query
from clickprint.models.identification.ensemble.scoring.network import Network
from clickprint.models.identification.ensemble.scoring.signals import mask_without

MEAN_ODDS = (1 - STRANGERS) / STRANGERS  # A user's odds against nobody where a session says nothing.
_MOST_LOGIT, _LEAST_LOGIT = 60.0, -100.0


def namer(fusion: Network) -> Network:
    """The network that gives a user's log-odds against nobody. Only a claim says whose other clients to look at."""
    return fusion.reading(mask_without("concurrent")).plus(math.log(MEAN_ODDS))


@compiled
def candidates(rows: Integers, logits: Floats, users: int) -> list[tuple[int, float]]:
    """The likeliest rows, with probabilities that leave room for nobody.

    The users who were not scored are each taken to fit as the worst one who was.
    """
    total, least = 0.0, MEAN_ODDS
    for logit in logits:
        if logit > _LEAST_LOGIT:
            total, least = total + _odds(logit), min(least, _odds(logit))
    rest = 1 + users + (users - len(rows)) * least
    best, taken = [(0, 0.0) for _ in range(0)], [logit <= _LEAST_LOGIT for logit in logits]
    for _ in range(CANDIDATES):
        first = -1
        for at in range(len(rows)):
            if not taken[at] and (first < 0 or logits[at] > logits[first]):
                first = at
        if first >= 0:
            odds, taken[first] = _odds(logits[first]), True
            best.append((rows[first], odds / (rest + total)))
    return best


@compiled
def contested(query: Query, counts: Floats, background: Background, logits: Floats) -> float:
    """How much of a session is another listed user's own, and not the likeliest one's: a sign of several people.

    It is the largest sum, for any one of them, of their squared shares of the places that the likeliest never had.
    """
    first, most = 0, 0.0
    for at in range(len(logits)):
        first = at if logits[at] > logits[first] else first
    for other in range(len(logits)):
        own = 0.0
        for feature in range(len(query.views)):
            if (
                query.views[feature] < CLIENT
                and counts[other, feature, SESSIONS] > 1 > counts[first, feature, SESSIONS]
            ):
                own += (counts[other, feature, SESSIONS] / (background.sessions[feature] + 1)) ** 2
        most = max(most, own)
    return most


@compiled
def _odds(logit: float) -> float:
    return math.exp(min(logit, _MOST_LOGIT))
