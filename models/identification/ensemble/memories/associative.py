"""An associative (classical Hopfield) memory of items, which scores users who have never had the session's items.

Each user's items are one stored pattern, so the weight between two items is how many users have both. The session's
items recall those that go with them, and a user scores by how many of those they have. The matrix of weights is never
made: recall goes from the session's items to their readers, and from the readers to their other items.
"""

import math

import numpy as np

from clickprint.models.identification.ensemble.compiled import Records, compiled, f32, i64, u64
from clickprint.models.identification.ensemble.features.history import History
from clickprint.models.identification.ensemble.features.views import HOST, ITEM, SECTION, VIEW_COUNT, WEIGHT_BITS
from clickprint.models.identification.ensemble.index.background import Background
from clickprint.models.identification.ensemble.memories.scan import LATEST, SLOW, Matches, Query, apart
from clickprint.models.identification.ensemble.params import PARAMS

_ITEM = np.dtype([("key", np.uint32), ("history", np.int32), ("holders", f32), ("recalled", f32, 2)])
_EVER, _TOGETHER, _SHARED = range(3)
_SMOOTHING = 0.3  # In average users' worth of evidence.


@compiled
def read_associative(
    query: Query, histories: list[History], matches: Matches, background: Background, listed: int, sums: Records
) -> None:
    """The first `listed` histories are the stored patterns."""
    readers, ever, together = _readers(query, matches, background, listed), 0.0, 0.0
    for history in range(listed):
        ever, together = ever + readers[history, _EVER], together + readers[history, _TOGETHER]
    if not ever:
        return

    table, cells, ends = _items(query.blind, histories)
    for history in range(listed):
        for kind in range(2):
            # Somebody who reads everything says little.
            readers[history, kind] /= ends[history + 1] - ends[history] + 2
        for at in range(ends[history], ends[history + 1]):
            item = table[cells[at]]
            item.holders += 1
            for kind in range(2):
                item.recalled[kind] += readers[history, kind]

    # What each history recalls from the others, and how much it shares with them. The last row is the shortlist's.
    found = np.zeros((len(histories) + 1, 3), f32)
    for history in range(len(histories)):
        itself = f32(history < listed)
        for at in range(ends[history], ends[history + 1]):
            item = table[cells[at]]
            rarity = f32(1) / (item.holders + f32(1))
            found[history, _SHARED] += rarity * (item.holders - itself)
            for kind in range(2):
                found[history, kind] += rarity * max(item.recalled[kind] - readers[history, kind], f32(0))
        for kind in range(3):
            found[-1, kind] += itself * found[history, kind]
    for history in range(len(histories)):
        out, share = sums[history], found[history, _SHARED] / (found[-1, _SHARED] + 1e-9)
        out.associated = _log_ratio(found[history, _EVER], found[-1, _EVER], share, listed)
        out.together = _log_ratio(found[history, _TOGETHER], found[-1, _TOGETHER], share, listed)
        out.readers, out.readers_together = ever, together


@compiled
def _log_ratio(recalled: float, total: float, share: float, listed: int) -> float:
    """What a history recalls, against its expected share of what the whole shortlist does."""
    smoothing = _SMOOTHING * total / listed + 1e-7
    return math.log((recalled + smoothing) / (share * total + smoothing))


@compiled
def _readers(query: Query, matches: Matches, background: Background, listed: int) -> Records:
    """How much of the session's items each history has: at any time, and at about the same time."""
    readers, counts = np.zeros((len(matches.counts), 2), f32), matches.counts
    for feature, view in enumerate(query.views):
        if view == ITEM and background.holders[feature]:
            share = 1 / (background.holders[feature] + 2)
            for history in range(listed):
                if counts[history, feature, SLOW]:
                    hours = 24 * (PARAMS.longest_absence_days - counts[history, feature, LATEST])
                    readers[history, _EVER] += share
                    readers[history, _TOGETHER] += share / (1 + hours / PARAMS.together_hours)
    return readers


@compiled
def _items(blind: tuple[int, int], histories: list[History]) -> tuple[Records, Records, Records]:
    """A table of the histories' latest items, the cells of each history's, and where each history's cells end."""
    keys = np.empty(len(histories) * PARAMS.associated_items, np.uint32)
    ends, count = np.zeros(len(histories) + 1, np.int64), 0
    for history, (sessions, its_keys) in enumerate(histories):
        start, room = len(its_keys), count + PARAMS.associated_items
        for at in range(len(sessions) - 1, -1, -1):
            session = sessions[u64(at)]
            for view in range(VIEW_COUNT):
                start -= i64(session.sizes[view])
            first_item = start + i64(session.sizes[HOST]) + i64(session.sizes[SECTION])
            items = i64(session.sizes[ITEM]) * apart(session, blind)
            if count + items > room:
                break
            for item in range(items):
                keys[u64(count + item)] = (its_keys[u64(first_item + item)] >> WEIGHT_BITS) + 1
            count += items
        ends[history + 1] = count

    size = 64
    while size < 1.5 * count:
        size *= 2
    table, cells, kept, start = np.zeros(size, _ITEM), np.empty(count, np.uint32), 0, 0
    for history in range(len(histories)):
        for key in keys[start : ends[history + 1]]:
            cell = i64(key) & size - 1
            while table[cell].key and table[cell].key != key:
                cell = cell + 1 & size - 1
            cells[kept], kept = cell, kept + (table[cell].history != history + 1)  # Once for each history.
            table[cell].key, table[cell].history = key, history + 1
        start, ends[history + 1] = ends[history + 1], kept
    return table, cells, ends
