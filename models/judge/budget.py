"""Thresholds of doubt that follow from a rate of false alerts.

Nobody says which sessions were genuine, so a threshold is a quantile of the doubts of recent claimed sessions.
Intruders are among those, and must not raise it. So doubts above the threshold are rationed: only a little more than
the budgeted share of them is recorded, and each as only a little above. A wave then barely moves the threshold, while
a lasting change in ordinary traffic still does, by degrees.
"""

import math

import numpy as np
from msgspec import Struct

_LOWEST, _WIDTH, _BINS = -20.0, 0.2, 200

# Before any traffic: the doubt that 1% of genuine sessions pass, and the rise that makes it e times rarer.
_AT_ONE_PERCENT, _SLOPE = -0.9, 1.0
_PRIOR_ALERTS = 3  # The prior weighs as much as the sessions that would raise this many.

_RATION = 1.4  # Times the budget.
_BURST = 4
_FIRST_RATION = 12  # A new site's traffic may be unlike the prior.
_STEP = 2.0

# Old doubts fade over whichever is longer.
_MEMORY_ALERTS = 20
_MEMORY_DAYS = 4


class Threshold(Struct, array_like=True):
    """
    >>> threshold = Threshold.at(0.01)
    >>> for number in range(20_000):
    ...     threshold.observe(number * 37 % 1000 / 100 - 10, rate=0.01, daily=100)
    >>> round(threshold.level, 1)
    -0.1
    """

    level: float
    counts: list[float]
    ration: float = _FIRST_RATION
    pending: int = 0

    @classmethod
    def at(cls, rate: float) -> "Threshold":
        level = _AT_ONE_PERCENT + _SLOPE * math.log(0.01 / rate)
        edges = _LOWEST + _WIDTH * np.arange(_BINS + 1)
        above = np.minimum(np.exp((level - edges) / _SLOPE), 1 / rate) * _PRIOR_ALERTS
        return cls(level, (-np.diff(above)).tolist())

    def observe(self, doubt: float, rate: float, daily: float) -> None:
        """Take a session's doubt. `daily` is the number of sessions in a day."""
        self.ration = min(self.ration + _RATION * rate, max(self.ration - 0.005, _BURST))
        if doubt > self.level:
            if self.ration < 1:
                return
            self.ration -= 1
            doubt = min(doubt, self.level + _STEP)
        self.counts[min(max(int((doubt - _LOWEST) / _WIDTH), 0), _BINS - 1)] += 1
        self.pending += 1
        if self.pending * rate > 0.5:
            fade = math.exp(-self.pending / max(_MEMORY_ALERTS / rate, daily * _MEMORY_DAYS))
            self.counts, self.pending = [count * fade for count in self.counts], 0
            self.settle(rate)

    def settle(self, rate: float) -> None:
        """Put the level where `rate` of the recorded doubts are above it."""
        above = np.cumsum([0, *reversed(self.counts)])
        self.level = _LOWEST + _WIDTH * (_BINS - float(np.interp(rate * above[-1], above, np.arange(_BINS + 1))))
