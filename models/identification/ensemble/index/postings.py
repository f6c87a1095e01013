"""The Hebbian weights by feature: which users have had each one, and in how many sessions.

A hash table has a cell for each feature. Its *postings*, one for each user in order of row, lie in one pool, in a block
whose size is the next power of two. A block that is given up joins the list of free ones of its size.
"""

import numpy as np

from clickprint.models.identification.ensemble.compiled import Integers, Keys, Records, borrowing, compiled, i64, u64
from clickprint.models.identification.ensemble.features.views import WEIGHT_BITS
from clickprint.models.identification.ensemble.params import PARAMS

COUNT_BITS = 8  # A posting is a row, and below it the count.
MASS_UNIT = 32
MASS = np.round(np.arange(1 << COUNT_BITS) ** PARAMS.damping * MASS_UNIT).astype(np.int64)
"""What a user adds to a feature's mass, by their count. Whole numbers can be taken out again exactly."""

# `key` is one more than the feature's hash, or 0 in an empty cell. `first` is where its block begins.
CELL = np.dtype([(name, np.uint32) for name in ("key", "first", "holders", "sessions", "mass")])


class Postings:
    cells: Records
    filled: int  # Cells with a key. One that has lost its last holder stays until the table is rebuilt.
    pool: Keys
    used: int  # Of the pool.
    free: Integers  # By the log of the size, the first free block or 0. A free block begins with the next one's place.


@borrowing
def cell_of(cells: Records, key: int) -> int:
    """The place of a feature's cell, or else of the empty one where it would go."""
    wanted = (i64(key) >> WEIGHT_BITS) + 1
    at = wanted & len(cells) - 1
    while cells[at].key and cells[at].key != wanted:
        at = at + 1 & len(cells) - 1
    return at


@borrowing
def find_row(block: Keys, row: int) -> tuple[int, int]:
    """Where a row's posting is or would go in a block, and its count."""
    low, high = 0, len(block)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if i64(block[middle]) >> COUNT_BITS < row else (low, middle)
    found = low < len(block) and i64(block[low]) >> COUNT_BITS == row
    return low, i64(block[low]) % (1 << COUNT_BITS) if found else 0


@compiled
def make_room(postings: Postings, keys: int) -> None:
    """Rebuild the table if so many new features could crowd it."""
    old = postings.cells
    if postings.filled + keys > 0.7 * len(old):
        kept, size = 0, 1024
        for cell in old:
            kept += cell.holders > 0
        while size < 2 * (kept + keys):
            size *= 2
        cells = np.zeros(size, CELL)
        for cell in old:
            if cell.holders:
                cells[cell_of(cells, i64(cell.key) - 1 << WEIGHT_BITS)] = cell
        postings.cells, postings.filled = cells, kept


@compiled
def post(postings: Postings, keys: Keys, row: int, sign: int) -> None:
    """Count one session's features for a row, or with a `sign` of -1 take them out. `make_room` comes first."""
    cells, pool = postings.cells, postings.pool
    for key in keys:
        cell = cells[cell_of(cells, i64(key))]
        if not cell.key:
            cell.key, postings.filled = (i64(key) >> WEIGHT_BITS) + 1, postings.filled + 1
        first, holders = i64(cell.first), i64(cell.holders)
        at, count = find_row(pool[first : first + holders], row)
        if count == 0:
            if holders & holders - 1 == 0:  # The block is full.
                first, pool = _move(postings, first, holders, holders, max(2 * holders, 1)), postings.pool
            for later in range(first + holders, first + at, -1):
                pool[u64(later)] = pool[u64(later - 1)]  # With unsigned indices, the loop is vectorised.
            holders += 1
        pool[first + at] = row << COUNT_BITS | count + sign
        if count + sign == 0:
            holders -= 1
            for later in range(first + at, first + holders):
                pool[u64(later)] = pool[u64(later + 1)]
            if holders & holders - 1 == 0:
                first, pool = _move(postings, first, holders, max(2 * holders, 1), holders), postings.pool
        cell.first, cell.holders, cell.sessions = first, holders, cell.sessions + sign
        cell.mass += MASS[count + sign] - MASS[count]


@compiled
def _move(postings: Postings, first: int, count: int, size: int, new_size: int) -> int:
    """Move so many postings from a block to one of another size, and return its place. A size of 0 is no block."""
    free, target = postings.free, 0
    if new_size:
        target = free[_log2(new_size)]
        if target:
            free[_log2(new_size)] = postings.pool[target]
        else:
            target, postings.used = postings.used, postings.used + new_size
    pool = postings.pool
    if postings.used > len(pool):
        old, pool = pool, np.empty(postings.used * 3 // 2, np.uint32)
        for at in range(len(old)):
            pool[at] = old[at]
        postings.pool = pool
    for at in range(count):
        pool[target + at] = pool[first + at]
    if size:
        pool[first], free[_log2(size)] = free[_log2(size)], first
    return target


@compiled
def _log2(size: int) -> int:
    power = 0
    while size >> power > 1:
        power += 1
    return power
