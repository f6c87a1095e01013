"""Which users to score for a session.

The postings of its features give every user who shares one a rough score: their share of each feature's mass, less for
a broad history and for a dormant one. The best make the *shortlist*, and only their histories are read.
"""

import math

import numpy as np

from clickprint.models.identification.ensemble.compiled import Integers, borrowing, compiled, f32, i64, u64
from clickprint.models.identification.ensemble.features.views import LEADS
from clickprint.models.identification.ensemble.index.background import Background
from clickprint.models.identification.ensemble.index.population import SAMPLED_ROWS, Population
from clickprint.models.identification.ensemble.index.postings import COUNT_BITS, MASS, MASS_UNIT
from clickprint.models.identification.ensemble.memories.scan import MINUTES_PER_DAY, Query
from clickprint.models.identification.ensemble.params import PARAMS

_DAMPED = (MASS / MASS_UNIT).astype(f32)
_DORMANT = 0.1  # What a long dormant user counts for. One who is active counts for 1 more.
_HISTORY_COST = 150  # What a history costs to score beyond its keys, in keys.


@compiled
def shortlist_size(population: Population) -> int:
    """Short histories say less and cost less, so more are read. More users bring more sessions, so then fewer are."""
    users = max(population.users, 1)
    affordable = PARAMS.scanned_keys // (population.features.sum() // users + _HISTORY_COST)
    return max(min(affordable, PARAMS.scanned_pairs // users), PARAMS.shortest_shortlist)


@compiled
def shortlist(
    population: Population, query: Query, background: Background, size: int, absent: int, timeless: bool
) -> Integers:
    """The rows of up to `size` users, other than the one in `absent`. If `timeless`, dormancy does not count."""
    if size and background.users > size:
        return _best_of(population, _sharing(population, query, background), query.start, size, absent, timeless)
    rows, everybody, kept = population.rows, np.empty(min(size, population.users) + 1, np.int64), 0
    for row in range(len(population.histories) if size else 0):
        if rows[row].keys and row != absent:
            everybody[kept], kept = row, kept + 1
    return everybody[:kept]


@compiled
def drawn(population: Population, count: int, seed: int, listed: Integers, absent: int) -> Integers:
    """The rows of up to `count` users at random, other than those that are `listed` and the one in `absent`."""
    rows, chosen, size = population.rows, np.empty(count, np.int64), 0
    for _ in range(4 * count if population.users else 0):
        seed = seed * 0x5851F42D4C957F2D + 1
        row = (seed >> 33 & 0x7FFFFFFF) % len(population.histories)
        if size < count and rows[row].keys and row != absent and place_in(listed, row) == place_in(chosen[:size], row):
            chosen[size], size = row, size + 1
    return chosen[:size]


@borrowing
def place_in(rows: Integers, row: int) -> int:
    """Where a row is among some, or -1."""
    for at in range(len(rows)):
        if rows[at] == row:
            return at
    return -1


@compiled
def _best_of(population: Population, sharing: Integers, start: int, size: int, absent: int, timeless: bool) -> Integers:
    """The best of the rows that `_sharing` has scored, in order. It clears their scores."""
    best, scores = np.empty(size + 1, np.int64), np.empty(size + 1, f32)
    rows, typical = population.rows, f32(0.3 * population.features.sum() / population.users)
    kept, least = 0, f32(0)  # The score to beat, once the list is full.
    for row in sharing:
        user, place = rows[u64(row)], kept
        shared, breadth, user.score = user.score, user.keys + typical, 0
        if row == absent or (shared * (1 + _DORMANT)) ** 2 < least**2 * breadth:  # Most stop here, undivided.
            continue
        idle = f32(0 if timeless else abs(start - user.latest)) * f32(1 / MINUTES_PER_DAY / PARAMS.fast_days)
        score = shared * (f32(_DORMANT) + 1 / (f32(1) + idle)) / math.sqrt(breadth)
        while place and scores[place - 1] < score:
            best[place], scores[place], place = best[place - 1], scores[place - 1], place - 1
        best[place], scores[place], kept = row, score, min(kept + 1, size)
        least = scores[kept - 1] if kept == size else least
    return best[:kept]


@compiled
def _sharing(population: Population, query: Query, background: Background) -> Integers:
    """The rows that share one of the session's rarer features. Each is given its `score`, for the caller to clear."""
    rows, cells, pool, holders = population.rows, population.cells, population.pool, background.holders
    features, rarest = 0, f32(population.users)
    for view in query.views:  # The views of manner come last, and serve only while they count everybody.
        if view < LEADS or len(population.histories) <= SAMPLED_ROWS:
            rarest = min(rarest, holders[features]) if holders[features] else rarest
            features += 1
    most = max(PARAMS.most_postings // max(features, 1), 128)
    found, count = np.empty(min(population.users, features * most) + 1, np.int64), 0
    for feature in range(features):
        if 0 < holders[feature] <= max(most, rarest):
            cell, gain = (
                cells[background.cells[feature]],
                query.weights[feature] / (background.mass[feature] + f32(0.5)),
            )
            for posting in pool[cell.first : cell.first + min(i64(cell.holders), most)]:
                found[count] = posting >> COUNT_BITS
                user = rows[u64(found[count])]
                count += user.score == 0
                user.score += gain * _DAMPED[posting % (1 << COUNT_BITS)]
    return found[:count]
