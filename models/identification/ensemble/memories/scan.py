"""One pass over a history: the weight and timing of each stored session, and which of a session's features it has.

Stored sessions that come within the session gap of the one being scored are passed over. So who is busy elsewhere
does not count against them.
"""

from typing import NamedTuple

import numpy as np

from clickprint.models.identification.ensemble.compiled import (
    Floats,
    Integers,
    Keys,
    Records,
    borrowing,
    compiled,
    f32,
    i64,
    u64,
)
from clickprint.models.identification.ensemble.features.key_table import KeyTable, find, sift, table_of
from clickprint.models.identification.ensemble.features.views import CLIENT, VIEW_COUNT, WEIGHT_BITS
from clickprint.models.identification.ensemble.params import PARAMS

MINUTES_PER_DAY = 1440
SLOW, STREAK, LATEST, SESSIONS, COUNTS = range(5)
_FAST, _AGE, _DAYS, _LENGTH, _ALIKE, TIMINGS = range(COUNTS, COUNTS + 6)

_WEIGHTS = (PARAMS.weight_step ** np.arange(1 << WEIGHT_BITS)).astype(f32)
_LOGS = np.log(np.arange(1, 2049)).astype(f32)  # Of each number of pageviews, up to the most that a session keeps.


class Query(NamedTuple):
    """The session being scored. The last three have an entry for each of its features."""

    start: int
    end: int
    blind: tuple[int, int]  # From a gap before its start to a gap after its end.
    log_pageviews: float
    table: KeyTable
    views: Integers
    weights: Floats


class Matches(NamedTuple):
    """What the scans of some histories found. Stored sessions are numbered in the order that they were scanned.

    `counts[history, feature]` has the feature's SLOW and STREAK weight, how fresh its LATEST session is, and the number
    of its SESSIONS.
    """

    counts: Floats
    oldest: Floats  # For each feature, the age in days of the shortlist's oldest session with it.
    places: Records  # The places that each stored session shares with the query, one session after another.
    stored: Records  # A STORED record for each stored session that shares a place.
    # Room for the scan under way, with a column for each session. Its rows are what the session adds to `counts`, then
    # its fast weight, its age and distance in days, the log of its pageviews, and whether its kind of day is alike.
    timing: Floats


STORED = np.dtype([("history", np.int32), ("end", np.int32), ("weight", f32), ("sizes", f32, CLIENT)])


@compiled
def query_of(session: Records, keys: Keys, gap: int) -> Query:
    views, weights, at = np.empty(len(keys), np.int64), np.empty(len(keys), f32), 0
    for view in range(VIEW_COUNT):
        for _ in range(session[0].sizes[view]):
            views[at], weights[at], at = view, _WEIGHTS[keys[at] % len(_WEIGHTS)], at + 1
    start, end, length = i64(session[0].start), i64(session[0].end), _log(session[0].pageviews)
    return Query(start, end, (start - gap, end + gap), length, table_of(keys), views, weights)


@compiled
def apart(session: np.void, blind: tuple[int, int]) -> bool:
    """Whether a stored session is far enough from the query to count."""
    return bool((session["end"] <= blind[0]) | (session["start"] >= blind[1]))


@borrowing
def scan(
    query: Query,
    sessions: Records,
    keys: Keys,
    history: int,
    listed: bool,
    matches: Matches,
    stored: int,
    by_view: Records,
    sums: Records,
) -> int:
    """Scan the history with this number, and write its sums. It may be `listed`, on the shortlist.

    `stored` is the number of records in `matches.stored`, of which the first is a dummy. Return the new number.
    """
    timing = matches.timing
    _time(query, sessions, timing, sums[history])
    _compare_times(query, len(sessions), timing, sums[history])
    for at in range(len(query.views)):
        view = query.views[at]
        if at == 0 or view != query.views[at - 1]:
            _total(sessions, view, timing[SLOW], sums[history].sessions, by_view[history, view])
    return _match(query, sessions, keys, history, listed, matches, stored)


@borrowing
def _time(query: Query, sessions: Records, timing: Floats, sums: np.void) -> None:
    """Fill in a column of `timing` for each session, from the newest back. One that is passed over has no weight."""
    start, end, longest = query.start, query.end, f32(PARAMS.longest_absence_days)
    visible = concurrent = age = f32(0)
    streak, later, idle, weekend = f32(1), start, longest, _at_weekend(start)
    for number in range(len(sessions) - 1, -1, -1):
        at = u64(number)  # An unsigned index needs no check of its sign.
        session = sessions[at]
        counts = f32(apart(session, query.blind))
        days = _days(abs(start - session.start))
        pause = min(_days(max(start - session.end, session.start - end)), longest)
        if counts:
            if session.start < later:
                age, later = age + min(_days(later - session.start), longest), session.start
            visible, idle = visible + f32(1), min(idle, pause)
        else:
            concurrent += f32(session.start <= end and start <= session.end)
        timing[STREAK, at], timing[LATEST, at], timing[SESSIONS, at] = streak, longest - pause, counts
        timing[_AGE, at], timing[_DAYS, at] = age if session.start < start else days, days
        timing[_LENGTH, at], timing[_ALIKE, at] = _log(session.pageviews), _at_weekend(session.start) == weekend
        streak *= f32(PARAMS.streak_decay) if counts else f32(1)
    sums["sessions"], sums["idle"], sums["concurrent"] = visible, idle, concurrent


@borrowing
def _compare_times(query: Query, count: int, timing: Floats, sums: np.void) -> None:
    """Fill in the slow and fast weights, and sum the kernels over them. The loop has no branch, so is vectorised."""
    slows, fasts, counted, ages = timing[SLOW], timing[_FAST], timing[SESSIONS], timing[_AGE]
    all_days, lengths, alikes, log_pageviews = timing[_DAYS], timing[_LENGTH], timing[_ALIKE], query.log_pageviews
    for at in range(count):
        slows[at] = counted[at] * _falling(ages[at] * f32(1 / PARAMS.slow_days))
        fasts[at] = counted[at] * _square(_falling(ages[at] * f32(1 / PARAMS.fast_days)))
    slow_sum = fast_sum = today = length = same_length = f32(0)
    same_minute = same_hour = same_week = same_days = same_days_hour = f32(0)
    for at in range(count):
        slow, days = slows[at], all_days[at]
        off_day, off_week = days - np.rint(days), days - f32(7) * np.rint(days * f32(1 / 7))
        near = slow * _falling(_square(_square(off_day * f32(24 / PARAMS.same_hour_hours))))
        slow_sum, fast_sum = slow_sum + slow, fast_sum + fasts[at]
        today += counted[at] * _square(_falling(ages[at]))
        same_minute += slow * f32(days > 0.5) * _falling(_square(off_day * f32(24 / PARAMS.same_minute_hours)))
        same_week += slow * f32(days > 1) * _falling(_square(_square(off_week * f32(24 / PARAMS.same_week_hours))))
        same_hour += near
        same_days += slow * alikes[at]
        same_days_hour += near * alikes[at]
        length += slow * lengths[at]
        same_length += slow * _falling(f32(4) * _square(lengths[at] - log_pageviews))
    sums["slow"], sums["fast"], sums["today"] = slow_sum, fast_sum, today
    sums["same_minute"], sums["same_hour"], sums["same_week"] = same_minute, same_hour, same_week
    sums["same_days"], sums["same_days_hour"] = same_days, same_days_hour
    sums["length"], sums["same_length"], sums["pageviews"] = length, same_length, log_pageviews


@borrowing
def _total(sessions: Records, view: int, slows: Floats, visible: float, sums: np.void) -> None:
    """Sum the features of one view."""
    stored = later = later_new = f32(0)
    for at in range(len(sessions)):
        session, weight = sessions[at], slows[at] * f32(at)
        stored += slows[at] * f32(session.sizes[u64(view)])
        later += weight * f32(session.sizes[u64(view)])
        later_new += weight * f32(session.new[u64(view)])
    sums["stored"], sums["later"], sums["later_new"] = stored, later / (visible + 1), later_new / (visible + 1)


@borrowing
def _match(
    query: Query, sessions: Records, keys: Keys, history: int, listed: bool, matches: Matches, stored: int
) -> int:
    """Find the query's features among the keys, and add each session's weights to their counts."""
    table, views, timing = query.table, query.views, matches.timing
    counts, oldest, places, records = matches.counts[history], matches.oldest, matches.places, matches.stored
    last_key, last_place = u64(0), u64(records[stored - 1].end)
    # The free end of `places` first takes the places in `keys` of possible matches, and those are then written over.
    hit, last_hit = last_place, last_place + u64(sift(table, keys, places[last_place:]))
    for at in range(len(sessions)):
        session, first_place = sessions[at], last_place
        for view in range(VIEW_COUNT):
            last_key += u64(session.sizes[view])
        slow, streak, latest = timing[SLOW, at], timing[STREAK, at], timing[LATEST, at]
        days = f32(listed) * timing[_DAYS, at]
        while hit < last_hit and places[hit] < last_key:
            found, hit = find(table, keys[places[hit]]), hit + u64(1)
            if found < 0 or not slow:
                continue
            feature = u64(found)
            counts[feature, SLOW] += slow
            counts[feature, STREAK] += streak
            counts[feature, LATEST] = max(counts[feature, LATEST], latest)
            counts[feature, SESSIONS] += f32(1)
            oldest[feature] = max(oldest[feature], days)
            places[last_place] = feature
            last_place += u64(views[feature] < CLIENT)
        record = records[u64(stored)]
        record.history, record.end, record.weight = history, last_place, slow
        for view in range(CLIENT):
            record.sizes[view] = session.sizes[view]
        stored += last_place > first_place
    return stored


@compiled
def _days(minutes: int) -> float:
    return f32(minutes) * f32(1 / MINUTES_PER_DAY)


@compiled
def _square(value: float) -> float:
    return value * value


@compiled
def _falling(value: float) -> float:
    """1 at 0, and a half at 1."""
    return f32(1) / (f32(1) + value)


@compiled
def _log(pageviews: int) -> float:
    return f32(_LOGS[max(min(i64(pageviews), len(_LOGS)), 1) - 1])


@compiled
def _at_weekend(minute: int) -> bool:
    return u64(minute) % u64(7 * MINUTES_PER_DAY) >= u64(5 * MINUTES_PER_DAY)
