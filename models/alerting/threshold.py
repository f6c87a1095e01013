"""Thresholds on the score that follow from a rate of false alerts.

Nobody says which sessions were genuine, so a threshold is a quantile of the scores of recent claimed sessions.
Intruders are among those, and must not raise it, while a change in ordinary traffic must. The two differ in that
intruders mostly pass it clearly, and a drift passes it narrowly:

- Alerts are rationed to a little more than the budget, and each is recorded as only just above the threshold.
- Past the ration, a clear alert is not recorded. A narrow one is, and makes the past fade faster.
- During a sudden wave of clear alerts, almost nothing is recorded.
- A wave that goes on too long is a change after all, and is recorded as it is.
"""

import math
from typing import ClassVar, Self

import numpy as np
from msgspec import Struct

_LOWEST, _WIDTH, _BINS = -20.0, 0.1, 400

# Before any traffic: the score that 1% of genuine sessions pass, and the rise that makes that e times rarer.
_AT_ONE_PERCENT, _SLOPE = -2.1, 1.05
_PRIOR_ALERTS = 3  # The prior weighs as much as the sessions that would raise this many.

_CLEAR_PER_RATE = 4  # A clear alert is further past the threshold where ordinary scores pass it often.
_RATION, _BURST = 1.1, 3.0  # Times the budget, and alerts.
_DRIFT_DECAY = 5  # Extra decay of the histogram, in alerts' worth, when a borderline alert exceeds the budget.

_WAVE_EXCESS, _WAVE_RATE = 2.5, 4  # A wave is on while clear alerts are this many ahead of this many times the budget.
_WAVE_WEIGHT = 0.03
_WAVE_SESSIONS, _WAVE_DAYS = 1000, 3  # It may last for the longer of these,
_FIRST_CALM = 50  # but for no more sessions than came before it, and these.

_MEMORY_ALERTS, _MEMORY_DAYS = 45, 2  # Old scores fade over the longer of these, and faster at first.


class Threshold(Struct, array_like=True):
    """
    >>> threshold, scores = Threshold.at(0.01), np.random.default_rng(0).normal(-6, 1, 50_000)
    >>> alerts = 0
    >>> for score in scores.tolist():
    ...     alerts += score > threshold.level
    ...     threshold.observe(score, rate=0.01, daily=100)
    >>> round(alerts / len(scores), 2)
    0.01
    """

    CLEAR: ClassVar[float] = 0.3  # How far past the level an alert is clear.
    YIELDS: ClassVar[bool] = True  # Whether a long wave is taken for a change.

    level: float
    counts: list[float]
    ration: float = _BURST
    excess: float = 0.0
    wave: int = 0  # Its length so far.
    seen: int = 0
    pending: float = 0.0  # Sessions since the level was settled.

    @classmethod
    def at(cls, rate: float, margin: float = 0.0) -> Self:
        level = margin + _AT_ONE_PERCENT + _SLOPE * math.log(0.01 / rate)
        edges = _LOWEST + _WIDTH * np.arange(_BINS + 1)
        above = np.minimum(np.exp((level - edges) / _SLOPE), 1 / rate) * _PRIOR_ALERTS
        return cls(level, (above[:-1] - above[1:]).tolist())

    def observe(self, score: float, rate: float, daily: float, weight: float = 1.0) -> None:
        """Take a session's score. `daily` is the number of sessions in a day, and an alert counts for `weight`."""
        margin = self.CLEAR + _CLEAR_PER_RATE * min(rate, 0.05)
        clear = score > self.level + margin
        wave, lasting = self._follow_wave(clear, rate, daily) if clear or self.excess or self.wave else (False, False)
        counted = _WAVE_WEIGHT if wave and not lasting else 1.0
        self.seen, self.pending = self.seen + 1, self.pending + counted
        if self.ration < _BURST:
            self.ration += _RATION * rate
        if score <= self.level or lasting:
            self._record(score, counted)
        elif self.ration >= weight:
            self.ration -= weight
            self._record(min(score, self.level + margin), counted * weight)
        elif not clear and not wave:
            self._record(score, weight)
            self.pending += weight * _DRIFT_DECAY / rate
        if self.pending > 10 and self.pending * rate > min(0.3 + self.seen * rate / 100, 2):
            memory = min(max(_MEMORY_ALERTS / rate, daily * _MEMORY_DAYS), _PRIOR_ALERTS / rate + 0.4 * self.seen)
            fade = math.exp(-min(self.pending / memory, 0.25))
            self.counts, self.pending = (np.array(self.counts) * fade).tolist(), 0.0
            self.settle(rate)

    def settle(self, rate: float) -> None:
        """Put the level where `rate` of the recorded scores are above it."""
        above = np.cumsum([0, *reversed(self.counts)])
        self.level = _LOWEST + _WIDTH * (_BINS - float(np.interp(rate * above[-1], above, np.arange(_BINS + 1))))

    def _follow_wave(self, clear: bool, rate: float, daily: float) -> tuple[bool, bool]:
        """Whether a wave is on, and whether it has gone on too long to be one."""
        self.excess = min(max(self.excess + clear - _WAVE_RATE * rate, 0.0), _WAVE_EXCESS + 1.5)
        if self.excess <= _WAVE_EXCESS:
            self.wave = max(self.wave - 1, 0)
            return False, False
        longest = max(_WAVE_SESSIONS, int(daily * _WAVE_DAYS))
        self.wave = min(self.wave + 1, 2 * longest)
        return True, self.YIELDS and self.wave > min(longest, self.seen - self.wave + _FIRST_CALM)

    def _record(self, score: float, weight: float) -> None:
        place = int((score - _LOWEST) / _WIDTH)
        self.counts[0 if place < 0 else place if place < _BINS else -1] += weight


class PliantThreshold(Threshold):
    """For scores in which owners who change devices make a long tail. It follows that further, but never a wave."""

    CLEAR, YIELDS = 1.3, False
