"""How far everybody's sessions have moved from what the model expects, as on a site's first weekend or in a holiday.

Owners then all look a little like intruders, for too short a time for a threshold or a fit to follow. Attacks change
the oddest sessions and leave the plainest as they were. So the drift is read off the plainest quarter.
"""

from msgspec import Struct

_PLAINEST = 0.25
_STEP, _FIRST_STEP = 0.02, 4.0  # The quartile's step shrinks from the second to the first.
_NOISE, _MOST = 0.3, 2.5  # A smaller rise is no drift, and no more than this is taken off.
_USUAL_SESSIONS, _USUAL_DAYS = 3000, 14  # The usual quartile is a mean over the longer of these.
_ATTACKED, _RECENT = 0.35, 50  # With this share of so many sessions alerted, too few are owners' to tell.


class Drift(Struct, array_like=True):
    """It follows the sessions' log-ratios against their owners.

    >>> drift = Drift()
    >>> for ratio in [-3, -2, -1, 0] * 1000 + [-1, 0, 1, 2] * 150:
    ...     drift.observe(ratio - drift.allowance, alerted=False, daily=1000)
    >>> 0.5 < drift.allowance < 2
    True
    """

    allowance: float = 0.0  # What to take off a session's log-ratio.
    quartile: float = 0.0
    usual: float = 0.0
    alerted: float = 0.0
    seen: int = 0

    def observe(self, ratio: float, alerted: bool, daily: float) -> None:
        """Take a ratio from which the allowance has been taken off. `daily` is the number of sessions in a day."""
        self.alerted += (alerted - self.alerted) / _RECENT
        if alerted or self.alerted > _ATTACKED:
            return
        self.seen += 1
        below = ratio + self.allowance < self.quartile
        self.quartile += max(_FIRST_STEP / self.seen, _STEP) * (_PLAINEST - below)
        self.usual += (self.quartile - self.usual) / min(self.seen, max(_USUAL_SESSIONS, _USUAL_DAYS * daily))
        self.allowance = min(max(self.quartile - self.usual - _NOISE, 0.0), _MOST)
