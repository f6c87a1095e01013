"""Hebbian memories, one for each view.

A user's weight on a feature is the decayed sum over the sessions that had it (Hebb's rule). The energy of a session
is minus the sum of its features' weights, each read as a log-ratio against everybody's weight on that feature.
"""

import math

import numpy as np

from clickprint.models.identification.ensemble.compiled import Records, compiled, f32
from clickprint.models.identification.ensemble.features.views import CLIENT, HOST, LEADS, VIEW_COUNT
from clickprint.models.identification.ensemble.index.background import Background
from clickprint.models.identification.ensemble.memories.scan import LATEST, SESSIONS, SLOW, STREAK, Matches, Query
from clickprint.models.identification.ensemble.params import PARAMS

_ZERO, _ONE = f32(0), f32(1)


@compiled
def read_hebbian(query: Query, matches: Matches, background: Background, by_view: Records, sums: Records) -> None:
    counts, views, weights, everybody = matches.counts, query.views, query.weights, background.everybody
    size, known, common = np.zeros(VIEW_COUNT, f32), np.zeros(VIEW_COUNT, f32), np.ones(VIEW_COUNT, f32)
    commonness = np.zeros(VIEW_COUNT, f32)
    for feature in range(len(views)):
        view, weight, mass = views[feature], weights[feature], background.mass[feature]
        usual_streak = background.sessions[feature] / everybody[view] * f32(1 / (1 - PARAMS.streak_decay))
        size[view] += weight
        known[view] += weight * f32(mass > 0)
        common[view] = min(common[view], (background.holders[feature] - _ONE) / f32(background.users + 1))
        share = (background.sessions[feature] + f32(0.5)) / everybody[view]
        commonness[view] += weight * math.log(share)
        smoothing = _smoothing(background.sessions[feature], background.holders[feature])

        for history in range(len(sums)):
            out, own, count = by_view[history, view], sums[history], counts[history, feature]
            if count[SLOW]:
                # The counts may leave a history out, so its own share of the mass is a floor.
                whole = _damped(count[SESSIONS])
                rarity = everybody[view] / (max(mass, whole) + f32(0.3))
                days = f32(PARAMS.longest_absence_days) - count[LATEST]
                out.slow_odds += weight * math.log(
                    _ONE + _damped(count[SLOW]) * rarity * f32(1 / PARAMS.slow_smoothing)
                )
                out.loyal_odds += weight * math.log((count[SLOW] / share + smoothing) / (own.slow + smoothing))
                out.streak_odds += weight * math.log(_ONE + count[STREAK] / (usual_streak + f32(0.003)))
                out.usual += weight * math.log(_ONE + f32(20) * count[SLOW] / (own.slow + _ONE))
                out.personal = max(out.personal, whole / (max(mass, whole) + f32(0.5)))
                out.freshest = max(out.freshest, count[LATEST])
                out.seen += weight
                out.recent += weight / (_ONE + f32(2) * days)
            elif mass and view < LEADS:  # Each of these rises from 0 towards 1.
                chances = min(max(matches.oldest[feature] - own.idle, _ZERO), f32(7)) * own.fast
                out.lacking += weight * own.slow / (own.slow + f32(2) * smoothing)
                out.missed += weight * chances / (chances + f32(10))

    for history in range(len(sums)):
        sums[history].everybody, sums[history].users = everybody[HOST], background.users
        for view in range(VIEW_COUNT):
            out = by_view[history, view]
            out.size, out.known, out.common = size[view], known[view], common[view]
            out.commonness, out.mean_stored = commonness[view], background.mean_size[view]
            if view < CLIENT and out.seen < out.size / 2:
                out.strays = _straying(out.size - out.seen, out.seen, (out.later_new + 0.25) / (out.later + 0.5))


@compiled
def _smoothing(sessions: float, holders: float) -> float:
    """In sessions. It is small for a feature that its holders have again and again, such as their own browser."""
    repeats = (sessions - holders + f32(0.5)) / (sessions + f32(1.5))
    return f32(PARAMS.most_smoothing) * (_ONE - repeats) ** 2 + f32(PARAMS.least_smoothing)


@compiled
def _straying(new: float, seen: float, rate: float) -> float:
    """An outsider's count of new features is binomial. The owner's is beta-binomial about their own `rate`."""
    if rate > 0.5:
        return 0.0
    a, b = PARAMS.novelty_steadiness * rate, PARAMS.novelty_steadiness * (1 - rate)
    owner = _log_beta(a + new, b + seen) - _log_beta(a, b)
    return max(new * math.log(PARAMS.outsider_novelty) + seen * math.log(1 - PARAMS.outsider_novelty) - owner, 0.0)


@compiled
def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


@compiled
def _damped(count: float) -> float:
    return f32(count ** f32(PARAMS.damping))
