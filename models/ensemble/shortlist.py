"""Among many users, the few worth scoring: an inverted index from places to the users who visit them.

Each bucket of keys has a chain of 16-word blocks. A block's first word is the next block, and each other word is
0 or a posting: eight more bits of the key, the user's row, and in how many sessions they had the feature.
"""

import numpy as np

from clickprint.models.ensemble.engram import BUCKETS, DIRECTORY, ENTRIES, LOW_BITS, MAX_ENTRIES, SLOT_BITS
from clickprint.models.ensemble.native import LANES, Floats, Integers, Trace, Words, compiled, i64
from clickprint.models.ensemble.views import FULL_WEIGHT, MAX_VIEWS, PLACES

MAX_ROWS = 1 << 21
POPULARITY_SHIFT = 8  # Keys that differ in only this many low bits share a count.
_COMMON = 4000  # A feature that more users have than this is too dear to follow, and says too little.
_BLOCK = 16
_COUNTS = (0, 1, 2, 3, 5, 8, 14, 30)  # What a posting's last three bits stand for.


class Shortlist:
    def __init__(self) -> None:
        self.popularity = np.zeros(
            1 << 32 - POPULARITY_SHIFT, np.uint32
        )  # Users with each feature, but for collisions.
        self._heads = np.zeros(1 << 20, np.uint32)
        self._blocks = np.zeros((4 * MAX_ENTRIES, _BLOCK), np.uint32)
        self._used = 1  # Block 0 ends every chain, and its first word begins the chain of free blocks.

    def replace(self, row: int, old: Words, new: Words) -> None:
        """Follow a change of one user's engram."""
        if self._used + MAX_ENTRIES > len(self._blocks):
            self._blocks.resize((len(self._blocks) * 5 // 4 + MAX_ENTRIES, _BLOCK), refcheck=False)
        self._used = _replace(row, old, new, self.popularity, self._heads, self._blocks, self._used)

    def best(self, trace: Trace, lots: Floats, users: int, size: int) -> Integers:
        """The rows of up to `size` users who share the session's rarer places. Each row's lot breaks its ties."""
        rows, scores = _score(trace, lots, users, self.popularity, self._heads, self._blocks)
        if len(rows) > size:
            rows = rows[np.argpartition(scores, -size)[-size:]]
        return rows[np.argsort(lots[rows])]


@compiled
def _score(
    trace: Trace, lots: Floats, users: int, popularity: Words, heads: Words, blocks: Words
) -> tuple[Integers, Floats]:
    totals, rows = np.zeros(len(lots), np.float32), np.empty(len(lots) + 1, np.int64)
    gains, found = np.zeros(len(_COUNTS), np.float32), 0
    for feature in trace[1:]:
        key = i64(feature >> 32)
        holders = popularity[key >> POPULARITY_SHIFT]
        if not _indexed(key) or not 0 < holders <= _COMMON:
            continue
        for level, count in enumerate(_COUNTS):
            gains[level] = (feature & FULL_WEIGHT) / FULL_WEIGHT * np.log1p(0.1 * count * users / holders)
        block = heads[key >> 12]
        while block:
            for at in range(1, _BLOCK):
                posting = blocks[block, at]
                if posting and posting >> 24 == key >> 4 & 255:
                    row = (posting >> 3) % MAX_ROWS
                    rows[found] = row
                    found += totals[row] == 0
                    totals[row] += gains[posting & 7]
            block = blocks[block, 0]
    scores = np.zeros(found, np.float32)
    for at in range(found):
        scores[at] = totals[rows[at]] + lots[rows[at]] / 100
    return rows[:found], scores


@compiled
def _replace(row: int, old: Words, new: Words, popularity: Words, heads: Words, blocks: Words, used: int) -> int:
    before, after = _levels(old), _levels(new)
    left = right = 0
    while left < len(before) - 1 or right < len(after) - 1:
        key = min(before[left], after[right]) >> 3
        was = before[left] & 7 if before[left] >> 3 == key else 0
        now = after[right] & 7 if after[right] >> 3 == key else 0
        left, right = left + (was > 0), right + (now > 0)
        if was == now:
            continue
        popularity[key >> POPULARITY_SHIFT] += (now > 0) - (was > 0)
        if _indexed(key):
            posting = (key >> 4 & 255) << 24 | row << 3
            if was:
                _remove(posting | was, key >> 12, heads, blocks)
            if now and popularity[key >> POPULARITY_SHIFT] <= _COMMON:
                used = _insert(posting | now, key >> 12, heads, blocks, used)
    return used


@compiled
def _indexed(key: int) -> bool:
    return key % MAX_VIEWS == PLACES


@compiled
def _levels(engram: Words) -> Integers:
    """Each distinct key in order, with its place in `_COUNTS` as three more bits, and then a larger number."""
    directory, entries = engram[DIRECTORY:].view(np.uint16), engram[ENTRIES:-LANES]
    levels = np.zeros(len(entries) + 2, np.int64)
    for bucket in range(BUCKETS):
        levels[directory[bucket] + 1] = bucket
    size, previous, bucket, count = 0, -1, 0, 0
    for at in range(len(entries)):
        bucket = max(bucket, levels[at + 1])
        key = bucket << LOW_BITS | entries[at] >> SLOT_BITS
        size, count, previous = size + (key != previous), count * (key == previous) + 1, key
        level = 0
        for least in _COUNTS[1:]:
            level += count >= least
        levels[size - 1] = key << 3 | level
    levels[size] = 1 << 35
    return levels[: size + 1]


@compiled
def _insert(posting: int, bucket: int, heads: Words, blocks: Words, used: int) -> int:
    """Only a chain's first block is ever part full."""
    block = heads[bucket]
    if not block or blocks[block, _BLOCK - 1]:
        block = blocks[0, 0]
        if block:
            blocks[0, 0] = blocks[block, 0]
        else:
            block, used = np.uint32(used), used + 1
        blocks[block, 0], heads[bucket] = heads[bucket], block
    blocks[block, _filled(blocks, block) + 1] = posting
    return used


@compiled
def _remove(posting: int, bucket: int, heads: Words, blocks: Words) -> None:
    """The chain's newest posting takes its place."""
    block = first = heads[bucket]
    while block:
        for at in range(1, _BLOCK):
            if blocks[block, at] == posting:
                last = _filled(blocks, first)
                blocks[block, at] = blocks[first, last]
                blocks[first, last] = 0
                if last == 1:
                    heads[bucket], blocks[first, 0], blocks[0, 0] = blocks[first, 0], blocks[0, 0], first
                return
        block = blocks[block, 0]


@compiled
def _filled(blocks: Words, block: int) -> int:
    count = 0
    for at in range(1, _BLOCK):
        count += blocks[block, at] != 0
    return count
