"""The sums that the memories make, from which the signals are worked out.

There is one of each for every pair of a session and a history. Sums over a session's features
count each by its weight. Sums over a history's sessions count each by its slow weight, unless they say otherwise.
"""

from typing import NamedTuple

import numpy as np

from clickprint.models.identification.ensemble.compiled import Floats, Records, f32
from clickprint.models.identification.ensemble.views import VIEW_COUNT


class ViewSums(NamedTuple):
    """Each has a row for each view."""

    size: Floats  # The session's features,
    known: Floats  # those that anybody has,
    seen: Floats  # and those that this history has.
    stored: Floats  # The history's features,
    mean_stored: Floats  # and everybody's, for each session.
    later: Floats  # The history's features, counted more the later they came,
    later_new: Floats  # and those of them that were new.
    slow_odds: Floats  # Log-ratios of the history's share of a feature to everybody's, by slow weights,
    fast_odds: Floats  # by fast weights,
    streak_odds: Floats  # and by streak weights.
    personal: Floats  # The history's largest share of any one feature.
    usual: Floats  # How often its sessions have the features that it has,
    recent: Floats  # and how lately they had them.
    unexpected: Floats  # How often an average history of its size would have the features that it lacks.
    missed: Floats  # How active the user has been since somebody first had the features that it lacks.
    strays: Floats  # The log-ratio of an outsider's chance of so many new features to the history's own.
    dense: Floats  # The sum of exponentials in the dense memory's energy.


class HistorySums(NamedTuple):
    sessions: Floats  # Not weighted.
    slow: Floats
    fast: Floats  # By fast weights.
    today: Floats  # By weights that fall to a quarter in a day.
    idle: Floats  # Days since the latest session.
    same_minute: Floats  # Sessions on other days that began at nearly this time of day,
    same_hour: Floats  # sessions that began around it,
    same_week: Floats  # around this time of the week,
    same_days: Floats  # at the weekend if this one did, else on a weekday,
    same_days_hour: Floats  # and both on such a day and around this time.
    length: Floats  # The log of their pageviews.
    same_length: Floats  # Sessions about as long as this one.
    concurrent: Floats  # Sessions that overlapped this one. Not weighted.
    associated: Floats  # The associative memory's log-ratio, for all who had the session's items,
    together: Floats  # and for those who had them at about the same time.
    same_age: Floats  # How much likelier the age of the items is for this history than for everybody, less 1,
    same_popularity: Floats  # and their popularity.
    readers: Floats  # These are the same for every history: how many those were,
    readers_together: Floats
    pageviews: Floats  # the log of the session's pageviews,
    everybody: Floats  # everybody's sessions,
    users: Floats  # and their number.


def zeros(pairs: int) -> tuple[Records, Records]:
    """What compiled code fills in: a ViewSums record for each pair and view, and a HistorySums record for each pair."""
    return np.zeros((pairs, VIEW_COUNT), _VIEW_RECORD), np.zeros(pairs, _HISTORY_RECORD)


def by_field(by_view: Records, sums: Records) -> tuple[Floats, HistorySums]:
    """The same numbers with the pairs last, where numpy is quickest. The first array has the fields of ViewSums."""
    views = by_view.view(f32).reshape(*by_view.shape, -1).T.copy()
    return views, HistorySums(*sums.view(f32).reshape(len(sums), -1).T.copy())


_VIEW_RECORD = np.dtype([(name, f32) for name in ViewSums._fields])
_HISTORY_RECORD = np.dtype([(name, f32) for name in HistorySums._fields])
