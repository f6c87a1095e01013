"""Among many users, the few worth scoring: an inverted index from features to the users who have them.

Each bucket of keys has a chain of 16-word blocks. A block's first word is the next block, and each other word is
0 or a posting: eight more bits of the key, the user's row, and roughly in how many sessions they had the feature.
"""

import numpy as np

from clickprint.models.identification.ensemble.engram import (
    BUCKETS,
    DIRECTORY,
    ENTRIES,
    LOW_BITS,
    MAX_ENTRIES,
    SLOT_BITS,
)
from clickprint.models.identification.ensemble.native import LANES, Floats, Integers, Trace, Words, compiled, i64, u64
from clickprint.models.identification.ensemble.views import FULL_WEIGHT

MAX_ROWS = 1 << 21
_COMMON = 3000  # A bucket with more users than this is too dear to follow, and its feature says too little.
_BLOCK = 16
_BUCKET_SHIFT, _TAG_SHIFT = 11, 3  # Where in a key its bucket begins, and its eight more bits.
_COUNTS = (0, 1, 2, 3, 5, 8, 14, 30)  # What a posting's last three bits stand for.


class Shortlist:
    def __init__(self) -> None:
        self._heads = np.zeros((1 << 32 - _BUCKET_SHIFT, 2), np.uint32)  # The first block, and the users of its keys.
        self._blocks = np.zeros((4 * MAX_ENTRIES, _BLOCK), np.uint32)
        self._used = 1  # Block 0 ends every chain, and its first word begins the chain of free blocks.

    def replace(self, row: int, old: Words, new: Words) -> None:
        """Follow a change of one user's engram."""
        if self._used + MAX_ENTRIES > len(self._blocks):
            self._blocks.resize((len(self._blocks) * 9 // 8 + MAX_ENTRIES, _BLOCK), refcheck=False)
        changes = _changes(_levels(old), _levels(new))
        _fetch(changes, self._heads, self._blocks)
        self._used = _apply(changes, row, self._heads, self._blocks, self._used)

    def best(self, trace: Trace, lots: Floats, size: int) -> tuple[Integers, Floats]:
        """The rows of up to `size` users who share the session's rarer features, and how many users have each feature.

        Each row's lot breaks its ties.
        """
        rows, scores, holders = _score(trace, lots, self._heads, self._blocks)
        if len(rows) > size:
            rows = rows[np.argpartition(scores, -size)[-size:]]
        return rows[np.argsort(lots[rows])], holders


@compiled
def _score(trace: Trace, lots: Floats, checkpoints: Words, blocks: Words) -> tuple[Integers, Floats, Floats]:
    totals, rows, found = np.zeros(len(lots), np.float32), np.empty(len(lots) + 1, np.int64), 0
    holders, gains = np.zeros(len(trace), np.float32), np.zeros(len(_COUNTS), np.float32)
    postings = np.empty(_COMMON + 1, np.uint32)
    for number in range(1, len(trace)):
        key, weight = i64(trace[number] >> 32), (trace[number] & FULL_WEIGHT) / FULL_WEIGHT
        block, holders[number], count = checkpoints[key >> _BUCKET_SHIFT, 0], checkpoints[key >> _BUCKET_SHIFT, 1], 0
        if holders[number] > _COMMON:
            continue
        while block:
            for at in range(1, _BLOCK):
                postings[u64(count)] = blocks[block, at]
                count += (
                    (blocks[block, at] >> 24 == key >> _TAG_SHIFT & 255) & (blocks[block, at] > 0) & (count < _COMMON)
                )
            block = blocks[block, 0]
        holders[number] = count
        for level in range(len(_COUNTS)):
            gains[level] = weight * np.log1p(0.1 * _COUNTS[level] * len(lots) / max(count, 1))
        for posting in postings[:count]:
            row = (posting >> 3) % MAX_ROWS
            rows[found] = row
            found += totals[row] == 0
            totals[row] += gains[posting & 7]
    scores = np.zeros(found, np.float32)
    for at in range(found):
        scores[at] = totals[rows[at]] + lots[rows[at]] / 100
    return rows[:found], scores, holders


@compiled
def _changes(before: Integers, after: Integers) -> Integers:
    """Each key whose level differs, followed by three bits for the old level and three for the new."""
    changes = np.empty(len(before) + len(after), np.int64)
    left = right = count = 0
    while left < len(before) - 1 or right < len(after) - 1:
        key = min(before[left], after[right]) >> 3
        was, now = (before[left] & 7) * (before[left] >> 3 == key), (after[right] & 7) * (after[right] >> 3 == key)
        changes[count] = key << 6 | was << 3 | now
        left, right, count = left + (was > 0), right + (now > 0), count + (was != now)
    return changes[:count]


@compiled
def _fetch(changes: Integers, checkpoints: Words, blocks: Words) -> int:
    """Read what `_apply` will need. With no branch between them, the cache misses overlap."""
    total = 0
    for change in changes:
        total += checkpoints[u64(change >> 6 + _BUCKET_SHIFT), 0]
    for change in changes:
        block = checkpoints[u64(change >> 6 + _BUCKET_SHIFT), 0]
        total += blocks[block, 0] + blocks[block, _BLOCK - 1]
    return total


@compiled
def _apply(changes: Integers, row: int, checkpoints: Words, blocks: Words, used: int) -> int:
    for change in changes:
        key, was, now = change >> 6, change >> 3 & 7, change & 7
        bucket, posting = key >> _BUCKET_SHIFT, (key >> _TAG_SHIFT & 255) << 24 | row << 3
        checkpoints[bucket, 1] += (now > 0) - (was > 0)
        if was:
            _remove(posting | was, bucket, checkpoints, blocks)
        if now and checkpoints[bucket, 1] <= _COMMON:
            used = _insert(posting | now, bucket, checkpoints, blocks, used)
    return used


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
def _insert(posting: int, bucket: int, checkpoints: Words, blocks: Words, used: int) -> int:
    """Only a chain's first block is ever part full."""
    block = checkpoints[bucket, 0]
    if not block or blocks[block, _BLOCK - 1]:
        block = blocks[0, 0]
        if block:
            blocks[0, 0] = blocks[block, 0]
        else:
            block, used = np.uint32(used), used + 1
        blocks[block, 0], checkpoints[bucket, 0] = checkpoints[bucket, 0], block
    blocks[block, _filled(blocks, block) + 1] = posting
    return used


@compiled
def _remove(posting: int, bucket: int, checkpoints: Words, blocks: Words) -> None:
    """The chain's newest posting takes its place."""
    block = first = checkpoints[bucket, 0]
    while block:
        for at in range(1, _BLOCK):
            if blocks[block, at] == posting:
                last = _filled(blocks, first)
                blocks[block, at] = blocks[first, last]
                blocks[first, last] = 0
                if last == 1:
                    checkpoints[bucket, 0], blocks[first, 0], blocks[0, 0] = blocks[first, 0], blocks[0, 0], first
                return
        block = blocks[block, 0]


@compiled
def _filled(blocks: Words, block: int) -> int:
    count = 0
    for at in range(1, _BLOCK):
        count += blocks[block, at] != 0
    return count
