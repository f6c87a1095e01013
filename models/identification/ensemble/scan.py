"""One pass over a history: the weight and timing of each stored session, and which of a session's features it has.

Stored sessions that come within the session gap of the one being scored are passed over. So who is busy elsewhere
does not count against them.
"""

from typing import NamedTuple

import numpy as np

from clickprint.models.identification.ensemble.compiled import Floats, Integers, Keys, Records, compiled, f32, i64, u64
from clickprint.models.identification.ensemble.params import PARAMS
from clickprint.models.identification.ensemble.views import CLIENT, VIEW_COUNT, WEIGHT_BITS

MINUTES_PER_DAY = 1440
SLOW, FAST, STREAK, LATEST, SESSIONS, COUNTS = range(6)

_LOGS = np.log(np.arange(1, 2049)).astype(f32)  # Of each number of pageviews, up to the most that a session keeps.


class Query(NamedTuple):
    """The session being scored. `table` is a perfect hash, from `cell_of` a key to its place in `keys`."""

    start: int
    end: int
    blind: tuple[int, int]  # From a gap before its start to a gap after its end.
    log_pageviews: float
    keys: Keys  # Without their weights, and followed by one that matches nothing.
    views: Integers
    weights: Floats
    table: Records
    multiplier: int


class Matches(NamedTuple):
    """What the scans of some histories found. Stored sessions are numbered in the order that they were scanned.

    `counts[history, feature]` has the feature's SLOW, FAST and STREAK weight, how fresh its LATEST session is, and the
    number of its SESSIONS.
    """

    counts: Floats
    oldest: Floats  # For each feature, the age in days of the shortlist's oldest session with it.
    places: Records  # The places that each stored session shares with the query, one session after another.
    stored: Records  # A STORED record for each stored session that shares a place.


STORED = np.dtype([("history", np.int32), ("end", np.int32), ("weight", f32), ("sizes", f32, CLIENT)])


@compiled
def query_of(session: Records, keys: Keys, gap: int) -> Query:
    views, weights, bare = np.empty(len(keys), np.int64), np.empty(len(keys), f32), np.empty(len(keys) + 1, np.uint32)
    at, bare[-1] = 0, 0xFFFFFFFF
    for view in range(VIEW_COUNT):
        for _ in range(session[0].sizes[view]):
            views[at], weights[at] = view, PARAMS.weight_step ** (keys[at] % (1 << WEIGHT_BITS))
            bare[at], at = keys[at] >> WEIGHT_BITS, at + 1
    cells = 256
    while cells < len(keys) ** 2 // 4:
        cells *= 2
    table, multiplier, at = np.empty(cells, np.uint16), 0x2545F491, 0
    table.fill(len(keys))
    while at < len(keys):  # Try multipliers until no two keys share a cell.
        cell = _cell_of(bare[at], multiplier, cells)
        if table[cell] == len(keys) or bare[table[cell]] == bare[at]:
            table[cell], at = at, at + 1
        else:
            for key in bare[:at]:
                table[_cell_of(key, multiplier, cells)] = len(keys)
            multiplier, at = multiplier * 0x5851F42D + 2 & 0x7FFFFFFF, 0
    start, end, length = i64(session[0].start), i64(session[0].end), _log(session[0].pageviews)
    return Query(start, end, (start - gap, end + gap), length, bare, views, weights, table, multiplier)


@compiled
def apart(session: np.void, blind: tuple[int, int]) -> bool:
    """Whether a stored session is far enough from the query to count."""
    return bool((session["end"] <= blind[0]) | (session["start"] >= blind[1]))


@compiled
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
    start, end, blind, log_pageviews, wanted, views, _, table, multiplier = query
    counts, oldest, places, records = matches.counts[history], matches.oldest, matches.places, matches.stored
    totals, longest, weekend = np.zeros((3, VIEW_COUNT), f32), f32(PARAMS.longest_absence_days), _at_weekend(start)
    visible = slow_sum = fast_sum = today = length = same_length = concurrent = age = f32(0)
    same_minute = same_hour = same_week = same_days = same_days_hour = f32(0)
    streak, later, idle = f32(1), start, longest
    first_key, last_place = u64(len(keys)), u64(records[stored - 1].end)  # Unsigned indexes need no check of sign.
    for at in range(len(sessions) - 1, -1, -1):
        session, last_key = sessions[u64(at)], first_key
        for view in range(VIEW_COUNT):
            first_key -= u64(session.sizes[view])
        if not apart(session, blind):
            concurrent += f32(session.start <= end and start <= session.end)
            continue

        days, pause = (
            _days(abs(start - session.start)),
            min(_days(max(start - session.end, session.start - end)), longest),
        )
        if session.start < later:
            age, later = age + min(_days(later - session.start), longest), session.start
        its_age = age if session.start < start else days
        slow, fast = (
            _falling(its_age * f32(1 / PARAMS.slow_days)),
            _square(_falling(its_age * f32(1 / PARAMS.fast_days))),
        )
        visible, slow_sum, fast_sum, idle = visible + f32(1), slow_sum + slow, fast_sum + fast, min(idle, pause)
        today += _square(_falling(its_age))

        off_day, off_week = days - np.rint(days), days - f32(7) * np.rint(days * f32(1 / 7))
        near = slow * _falling(_square(_square(off_day * f32(24 / PARAMS.same_hour_hours))))
        alike = f32(_at_weekend(session.start) == weekend)
        same_minute += slow * f32(days > 0.5) * _falling(_square(off_day * f32(24 / PARAMS.same_minute_hours)))
        same_week += slow * f32(days > 1) * _falling(_square(_square(off_week * f32(24 / PARAMS.same_week_hours))))
        same_hour += near
        same_days += slow * alike
        same_days_hour += near * alike
        length += slow * _log(session.pageviews)
        same_length += slow * _falling(f32(4) * _square(_log(session.pageviews) - log_pageviews))
        for view in range(VIEW_COUNT):
            totals[0, view] += slow * f32(session.sizes[view])
            totals[1, view] += slow * f32(at) * f32(session.sizes[view])
            totals[2, view] += slow * f32(at) * f32(session.new[view])

        # Note every key, and move on only past a match: a branch here would often be mispredicted.
        first_place = found = last_place
        for key in range(first_key, last_key):
            feature = table[_cell_of(keys[key] >> WEIGHT_BITS, multiplier, len(table))]
            places[found] = feature
            found += u64(wanted[feature] == keys[key] >> WEIGHT_BITS)
        for match in range(first_place, found):
            feature = places[match]
            counts[feature, SLOW] += slow
            counts[feature, FAST] += fast
            counts[feature, STREAK] += streak
            counts[feature, LATEST] = max(counts[feature, LATEST], longest - pause)
            counts[feature, SESSIONS] += f32(1)
            oldest[feature] = max(oldest[feature], f32(listed) * days)
            places[last_place] = feature
            last_place += u64(views[feature] < CLIENT)
        if last_place > first_place:
            record, stored = records[u64(stored)], stored + 1
            record.history, record.end, record.weight = history, last_place, slow
            for view in range(CLIENT):
                record.sizes[view] = session.sizes[view]
        streak *= f32(PARAMS.streak_decay)

    for view in range(VIEW_COUNT):
        out = by_view[history, view]
        out.stored, out.later, out.later_new = (
            totals[0, view],
            totals[1, view] / (visible + 1),
            totals[2, view] / (visible + 1),
        )
    own = sums[history]
    own.sessions, own.slow, own.fast, own.today, own.idle = visible, slow_sum, fast_sum, today, idle
    own.same_minute, own.same_hour, own.same_week = same_minute, same_hour, same_week
    own.same_days, own.same_days_hour, own.concurrent = same_days, same_days_hour, concurrent
    own.length, own.same_length, own.pageviews = length, same_length, log_pageviews
    return stored


@compiled
def _days(minutes: int) -> float:
    return f32(minutes) * f32(1 / MINUTES_PER_DAY)


@compiled
def _square(value: float) -> float:
    return value * value


@compiled
def _cell_of(key: int, multiplier: int, cells: int) -> int:
    return u64(i64(key) * multiplier >> 24 & cells - 1)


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
