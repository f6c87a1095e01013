"""Hebbian memories, one for each view.

A user's weight on a feature is the decayed sum over the sessions that had it (Hebb's rule). The energy of a session
is minus the sum of its features' weights, each read as a log-ratio against everybody's weight on that feature.
"""

import math

import numpy as np

from clickprint.models.identification.ensemble.compiled import Floats, Records, compiled, f32
from clickprint.models.identification.ensemble.params import PARAMS
from clickprint.models.identification.ensemble.scan import FAST, LATEST, SLOW, STREAK, Matches, Query
from clickprint.models.identification.ensemble.views import CLIENT, LEADS, VIEW_COUNT

_ZERO, _ONE = f32(0), f32(1)


@compiled
def read_hebbian(
    query: Query, matches: Matches, holders: Floats, cohort: int, users: int, by_view: Records, sums: Records
) -> None:
    """The first `cohort` histories stand for all `users`. Any after them are scored, but change nobody else's sums.

    `holders` says how many users have each feature; those outside the cohort are taken to be like those in it.
    """
    counts, oldest, views, weights = matches.counts, matches.oldest, query.views, query.weights
    scale, active, all_slow, all_fast = f32(users / cohort), _ZERO, _ONE, _ONE
    size, known, stored = np.zeros(VIEW_COUNT, f32), np.zeros(VIEW_COUNT, f32), np.zeros(VIEW_COUNT, f32)
    for history in range(cohort):
        active += scale * f32(sums[history].sessions > 0)
        all_slow += scale * sums[history].slow
        all_fast += scale * sums[history].fast
        for view in range(VIEW_COUNT):
            stored[view] += scale * by_view[history, view].stored

    for feature in range(len(views)):
        view, weight = views[feature], weights[feature]
        slow_mass = fast_mass = streak_mass = holding = _ZERO
        for history in range(cohort):
            slow_mass += _damped(counts[feature, history, SLOW])
            fast_mass += _damped(counts[feature, history, FAST])
            streak_mass += counts[feature, history, STREAK]
            holding += f32(counts[feature, history, SLOW] > 0)
        if view < LEADS:
            spread = max(holders[feature] / max(holding, _ONE), _ONE)
        else:  # These views are not indexed. A feature that many of the cohort have is taken to be common.
            spread = _ONE + (scale - _ONE) * holding / (holding + f32(8))
        slow_mass, fast_mass, streak_mass = slow_mass * spread, fast_mass * spread, streak_mass * spread
        size[view] += weight
        known[view] += weight * f32(holding > 0)

        for history in range(len(sums)):
            out, own, count = by_view[history, view], sums[history], counts[feature, history, SLOW]
            if count:
                slow, fast = _damped(count), _damped(counts[feature, history, FAST])
                slow_share, fast_share = (
                    slow / (max(slow_mass, slow) + f32(0.3)),
                    fast / (max(fast_mass, fast) + f32(0.3)),
                )
                streak = counts[feature, history, STREAK] / (streak_mass / (active + _ONE) + f32(0.003))
                days = f32(PARAMS.longest_absence_days) - counts[feature, history, LATEST]
                out.slow_odds += weight * math.log(_ONE + slow_share * all_slow * f32(1 / PARAMS.slow_smoothing))
                out.fast_odds += weight * math.log(_ONE + fast_share * all_fast * f32(1 / PARAMS.fast_smoothing))
                out.streak_odds += weight * math.log(_ONE + streak)
                out.personal = max(out.personal, slow / (max(slow_mass, slow) + f32(0.5)))
                out.seen += weight
                out.usual += weight * math.log(_ONE + f32(20) * count / (own.slow + _ONE))
                out.recent += weight / (_ONE + f32(2) * days)
            elif holding and view < LEADS:  # Each of these rises from 0 towards 1.
                expected = own.slow * slow_mass / all_slow
                chances = min(max(oldest[feature] - own.idle, _ZERO), f32(7)) * own.fast
                out.unexpected += weight * expected / (expected + _ONE)
                out.missed += weight * chances / (chances + f32(10))

    for history in range(len(sums)):
        sums[history].everybody, sums[history].users = all_slow, active
        for view in range(VIEW_COUNT):
            out = by_view[history, view]
            out.size, out.known, out.mean_stored = size[view], known[view], stored[view] / all_slow
            if view < CLIENT and out.seen < out.size / 2:
                out.strays = _straying(out.size - out.seen, out.seen, (out.later_new + 0.25) / (out.later + 0.5))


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
    """The count to the power of 3/4, since repeats are not independent."""
    return math.sqrt(count * math.sqrt(count))
