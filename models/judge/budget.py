"""Thresholds of doubt that follow from a rate of false alerts.

Nobody says which sessions were genuine, so a threshold is a quantile of the doubts of recent claimed sessions.
Intruders are among those, and must not raise it. So doubts above the threshold are rationed: only a little more than
the budgeted share is recorded as above it, and each as only a little above. A wave then barely moves the threshold.
When ordinary traffic changes, the bulk of the doubts moves, and the threshold follows that.
"""

import math
from statistics import NormalDist

import numpy as np
from msgspec import Struct

_LOWEST, _WIDTH, _BINS = -20.0, 0.1, 320

# Before any traffic: the doubt that 1% of genuine sessions pass, and the rise that makes that e times rarer.
_AT_ONE_PERCENT, _SLOPE = 0.4, 0.7
_PRIOR_ALERTS = 2  # The prior weighs as much as the sessions that would raise this many.

_RATION = 1.25  # Times the budget.
_BURST = 4.0
_STEP = 1.0

# The bulk is read at these two shares, and extended as the tail of a normal distribution, but not all the way.
_UPPER, _LOWER, _CAUTION = 0.05, 0.2, 0.75
_deviations = NormalDist().inv_cdf

# A wave is on while alerts are this many ahead of this many times the budget. All doubts then count for less.
_WAVE_EXCESS, _WAVE_RATE, _WAVE_HEED = 3, 1.5, 0.15
_WAVE_MARGIN = 0.5  # Only those this far past the threshold count: a drift in ordinary traffic barely crosses it.
_SETTLED = 1000  # Before this many sessions, many alerts are likelier to mean that the prior is wrong.

# Old doubts fade over whichever is longer, and faster at first.
_MEMORY_ALERTS = 20
_MEMORY_DAYS = 2


class Threshold(Struct, array_like=True):
    """
    >>> threshold = Threshold.at(0.01)
    >>> for number in range(20_000):
    ...     threshold.observe(NormalDist(-6).inv_cdf((number * 37 % 1000 + 0.5) / 1000), rate=0.01, daily=100)
    >>> round(threshold.level, 1)
    -3.7
    """

    level: float
    counts: list[float]
    ration: float = _BURST
    excess: float = 0.0
    seen: int = 0
    pending: float = 0.0  # Sessions since the level was settled.

    @classmethod
    def at(cls, rate: float) -> "Threshold":
        level = _AT_ONE_PERCENT + _SLOPE * math.log(0.01 / rate)
        edges = _LOWEST + _WIDTH * np.arange(_BINS + 1)
        above = np.minimum(np.exp((level - edges) / _SLOPE), 1 / rate) * _PRIOR_ALERTS
        return cls(level, (-np.diff(above)).tolist())

    def observe(self, doubt: float, rate: float, daily: float, weight: float = 1.0) -> None:
        """Take a session's doubt. `daily` is the number of sessions in a day, and an alert counts for `weight`."""
        above = doubt > self.level
        self.excess = min(
            max(self.excess + (doubt > self.level + _WAVE_MARGIN) - _WAVE_RATE * rate, 0), 2 * _WAVE_EXCESS
        )
        heed = _WAVE_HEED if self.excess > _WAVE_EXCESS and self.seen > _SETTLED else 1.0
        self.seen, self.pending = self.seen + 1, self.pending + heed
        if self.ration < _BURST:
            self.ration += _RATION * rate
        if not above:
            self._record(doubt, heed)
        elif self.ration >= weight:
            self.ration -= weight
            self._record(min(doubt, self.level + _STEP), heed * weight)
        elif weight == 1:
            self._record(self.level - _WIDTH, heed)
        if self.pending * rate > 0.3:
            memory = min(max(_MEMORY_ALERTS / rate, daily * _MEMORY_DAYS), _PRIOR_ALERTS / rate + 0.7 * self.seen)
            fade = math.exp(-self.pending / memory)
            self.counts, self.pending = [count * fade for count in self.counts], 0.0
            self.settle(rate)

    def settle(self, rate: float) -> None:
        """Put the level where `rate` of the recorded doubts are above it, or where their bulk points if higher."""
        above = np.cumsum([0, *reversed(self.counts)])
        shares = np.array([rate, _UPPER, _LOWER]) * above[-1]
        level, upper, lower = (_LOWEST + _WIDTH * (_BINS - np.interp(shares, above, np.arange(_BINS + 1)))).tolist()
        reach = (_deviations(_UPPER) - _deviations(rate)) / (_deviations(_LOWER) - _deviations(_UPPER))
        bulk = upper + _CAUTION * reach * (upper - lower) if rate < _UPPER else level
        self.level = max(level, bulk if self.ration < 1 else min(bulk, self.level))  # Only too many alerts raise it.

    def _record(self, doubt: float, weight: float) -> None:
        self.counts[min(max(int((doubt - _LOWEST) / _WIDTH), 0), _BINS - 1)] += weight
