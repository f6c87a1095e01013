"""The sums that the memories make, from which the signals are worked out.

There is one of each for every pair of a session and a history. Sums over a session's features
count each by its weight. Sums over a history's sessions count each by its slow weight, unless they say otherwise.
"""

from typing import NamedTuple

import numpy as np

from clickprint.models.identification.ensemble.compiled import compiled, f32
from clickprint.models.identification.ensemble.features.views import CLIENT, LEADS


class ViewSums(NamedTuple):
    """There is one for each view."""

    size: float  # The session's features,
    known: float  # those that anybody has,
    seen: float  # and those that this history has.
    common: float  # The share of other users who have the rarest of them.
    commonness: float  # The log of the share of everybody's sessions that have them.
    stored: float  # The history's features,
    mean_stored: float  # and everybody's, for each session.
    later: float  # The history's features, counted more the later they came,
    later_new: float  # and those of them that were new.
    slow_odds: float  # Log-ratios of the history's share of a feature to everybody's, by slow weights,
    streak_odds: float  # and by streak weights.
    loyal_odds: float  # The same, smoothed less for a feature that its holders come back to.
    lacking: float  # The features that it lacks, counted more for a long history and where their holders come back.
    personal: float  # The history's largest share of any one feature.
    usual: float  # How often its sessions have the features that it has,
    recent: float  # how lately they had them,
    freshest: float  # and the days to spare, before the longest absence, of the one that they had last.
    missed: float  # How active the user has been since somebody first had the features that it lacks.
    strays: float  # The log-ratio of an outsider's chance of so many new features to the history's own.
    dense: float  # The sum of exponentials in the dense memory's energy.


class HistorySums(NamedTuple):
    sessions: float  # Not weighted.
    slow: float
    fast: float  # By fast weights.
    today: float  # By weights that fall to a quarter in a day.
    idle: float  # Days since the latest session.
    same_minute: float  # Sessions on other days that began at nearly this time of day,
    same_hour: float  # sessions that began around it,
    same_week: float  # around this time of the week,
    same_days: float  # at the weekend if this one did, else on a weekday,
    same_days_hour: float  # and both on such a day and around this time.
    length: float  # The log of their pageviews.
    same_length: float  # Sessions about as long as this one.
    concurrent: float  # Sessions that overlapped this one. Not weighted.
    associated: float  # The associative memory's log-ratio, for all who had the session's items,
    together: float  # and for those who had them at about the same time.
    same_age: float  # How much likelier the age of the items is for this history than for everybody, less 1,
    same_popularity: float  # and their popularity.
    readers: float  # These are the same for every history: how many those were,
    readers_together: float
    pageviews: float  # the log of the session's pageviews,
    everybody: float  # everybody's sessions,
    users: float  # and their number.


VIEW_SUMS = np.dtype([(name, f32) for name in ViewSums._fields])
HISTORY_SUMS = np.dtype([(name, f32) for name in HistorySums._fields])

_SHOWS_DEVICES = 0.25  # Devices count once about this share of a history's sessions show them.


@compiled
def compared(in_view: ViewSums, sums: HistorySums, view: int) -> bool:
    """A view says nothing of a history that has none of its features."""
    least = _SHOWS_DEVICES * sums.slow if CLIENT <= view < LEADS else -in_view.seen
    return in_view.size > 0 and in_view.stored > least
