"""Every user's history, and which of them to score for a session.

A small population is scored whole. In a large one, postings from each feature to the users who have it give a
*shortlist* of those who share the session's rarer features. Some users drawn at random stand for all the others.
"""

import math
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.typed import Dict, List

from clickprint.models.identification.ensemble.compiled import Floats, Integers, Keys, Records, compiled, f32, i64
from clickprint.models.identification.ensemble.history import EMPTY, History, first_seen
from clickprint.models.identification.ensemble.views import LEADS, VIEW_COUNT, WEIGHT_BITS

SCORED_WHOLE = 256  # Users. Past that the shortlist shrinks as they grow, since there are also more sessions to score.
_SHORTEST = 36
_AT_RANDOM = 6  # One part in so many of the scored users is drawn at random.
_COMMON = 1024  # A feature that more users have is counted, but gets no more postings.
_MOST_POSTINGS = 2048  # That are followed for one session, the rarest features' first.

_POSTING = np.dtype([("row", np.int32), ("next", np.int32)])


class Cohorts(NamedTuple):
    """The users to score for each session of a batch.

    `rows` and `weights` have a line for each session. A weight is the log of how many users the row stands for.
    `holders` has the number of users with each of the batch's keys, or 0 where only the rows tell.
    """

    rows: Integers
    weights: Floats
    holders: Floats


class UserIndex:
    """Each user has a row, with no gaps between rows. `histories` is a list that compiled code can read."""

    def __init__(self, scored_whole: int = SCORED_WHOLE) -> None:
        self.names: list[str] = []
        self.histories = _new_list(*EMPTY)
        self.scored_whole = scored_whole
        self._rows: dict[str, int] = {}
        self._repeats = np.ones((2, VIEW_COUNT))  # For each view, the stored features that were repeats, and all.
        self._features: Any = None  # By key: its users in the high half, and its first posting in the low half.
        self._postings = np.zeros(1, _POSTING)  # Posting 0 ends every chain, and begins the chain of free ones.
        self._free = 0
        self._scores = np.zeros(0, f32)  # All 0 between calls.

    def row(self, user: str) -> int | None:
        return self._rows.get(user)

    def get(self, user: str) -> History:
        row = self._rows.get(user)
        return EMPTY if row is None else _get(self.histories, row)

    def put(self, user: str, history: History) -> None:
        """Replace a user's history. An empty one removes the user."""
        row = self._rows.get(user)
        if len(history[0]):
            self._set(self._admit(user) if row is None else row, history)
        elif row is not None:
            self._remove(user, row)

    def cohorts(self, sessions: Records, keys: Keys) -> Cohorts:
        users, shape = len(self.names), (len(sessions), len(self.names))
        if users <= self.scored_whole:
            return Cohorts(np.zeros(shape, np.int64) + np.arange(users), np.zeros(shape, f32), np.zeros(len(keys), f32))
        size = max(self.scored_whole**2 // users, min(_SHORTEST, self.scored_whole))
        index = self._features, self._postings, self._repeats[0] / self._repeats[1], self._scores[:users]
        return Cohorts(*_shortlists(sessions, keys, size, *index))

    def _set(self, row: int, history: History) -> None:
        before = _swap(self.histories, row, *history, self._repeats)
        if self._features is not None:
            self._post(row, before, history)

    def _post(self, row: int, before: History, after: History) -> None:
        if self._free < len(after[1]):
            size, more = len(self._postings), len(self._postings) // 4 + len(after[1])
            self._postings = np.concatenate((self._postings, np.zeros(more, _POSTING)))
            self._postings["next"][size:] = [*range(size + 1, size + more), self._postings["next"][0]]
            self._postings["next"][0], self._free = size, self._free + more
        self._free -= _post(self._features, self._postings, row, *before, *after)

    def _admit(self, user: str) -> int:
        row = self._rows[user] = len(self.names)
        if row == len(self._scores):
            self._scores = np.zeros(2 * row + 1, f32)
        if row == self.scored_whole and self._features is None:
            self._features = _new_dict()
            for other in range(row):
                self._post(other, EMPTY, _get(self.histories, other))
        self.names.append(user)
        _resize(self.histories, len(self.names), *EMPTY)
        return row

    def _remove(self, user: str, row: int) -> None:
        """The last user moves into the gap."""
        last = len(self.names) - 1
        moving = _get(self.histories, last)
        self._set(last, EMPTY)
        if row != last:
            self._set(row, moving)
            self.names[row], self._rows[self.names[last]] = self.names[last], row
        del self._rows[user], self.names[last]
        _resize(self.histories, last, *EMPTY)


# Numba compiles the methods of its list and dictionary anew in each process that calls them from Python. These
# wrappers are cached.


@compiled
def _new_list(sessions: Records, keys: Keys) -> Any:
    histories = List([(sessions, keys)])
    histories.pop()
    return histories


@compiled
def _new_dict() -> Any:
    return Dict.empty(numba.int64, numba.int64)


@compiled
def _get(histories: list[History], row: int) -> History:
    return histories[row]


@compiled
def _resize(histories: list[History], size: int, sessions: Records, keys: Keys) -> None:
    if size > len(histories):
        histories.append((sessions, keys))
    else:
        histories.pop()


@compiled
def _swap(histories: list[History], row: int, sessions: Records, keys: Keys, repeats: Records) -> History:
    """Put a history in a row and return the one that was there, keeping `repeats` up to date."""
    before, histories[row] = histories[row], (sessions, keys)
    for sign, counted in (-1, before[0]), (1, sessions):
        for session in counted[1:]:
            for view in range(VIEW_COUNT):
                repeats[0, view] += sign * (i64(session.sizes[view]) - session.new[view])
                repeats[1, view] += sign * i64(session.sizes[view])
    return before


@compiled
def _indexed(sessions: Records, keys: Keys) -> Keys:
    """The keys of the places and devices."""
    kept, size, at = np.empty(len(keys), np.uint32), 0, 0
    for session in sessions:
        for key in keys[at : at + i64(session.sizes[:LEADS].sum())]:
            kept[size], size = key, size + 1
        at += i64(session.sizes.sum())
    return kept[:size]


@compiled
def _post(
    features: dict[int, int], postings: Records, row: int, old: Records, old_keys: Keys, new: Records, new_keys: Keys
) -> int:
    """Follow a change of one row's history. Return how many more postings are in use."""
    before, after, used = _indexed(old, old_keys), _indexed(new, new_keys), 0
    for key in before[first_seen(after, before)]:
        entry = features[i64(key) >> WEIGHT_BITS]
        users, first = (entry >> 32) - 1, entry & 0xFFFFFFFF
        previous, at = 0, first
        while at and postings[at].row != row:
            previous, at = at, postings[at].next
        if at:
            if previous:
                postings[previous].next = postings[at].next
            else:
                first = postings[at].next
            postings[at].next, postings[0].next, used = postings[0].next, at, used - 1
        features[i64(key) >> WEIGHT_BITS] = users << 32 | first
        if not users:
            del features[i64(key) >> WEIGHT_BITS]
    for key in after[first_seen(before, after)]:
        entry = _entry(features, key)
        users, first = (entry >> 32) + 1, entry & 0xFFFFFFFF
        if users <= _COMMON:
            at = postings[0].next
            postings[0].next, postings[at].row, postings[at].next = postings[at].next, row, first
            first, used = at, used + 1
        features[i64(key) >> WEIGHT_BITS] = users << 32 | first
    return used


@compiled
def _shortlists(
    sessions: Records,
    keys: Keys,
    size: int,
    features: dict[int, int],
    postings: Records,
    repeats: Records,
    scores: Floats,
) -> tuple[Integers, Floats, Floats]:
    """`repeats` is the chance, for each view, that a session's own user has one of its features already."""
    users, holders = len(scores), np.zeros(len(keys), f32)
    rows, weights = np.empty((len(sessions), size), np.int64), np.zeros((len(sessions), size), f32)
    gains, chains, found = (
        np.zeros(len(keys), f32),
        np.zeros(len(keys), np.int64),
        np.empty(_MOST_POSTINGS + 1, np.int64),
    )
    end = 0
    for number, session in enumerate(sessions):
        start, seed = end, i64(session.start)
        for view in range(VIEW_COUNT):
            for _ in range(session.sizes[view]):
                entry = _entry(features, keys[end])
                if view < LEADS and entry:
                    holders[end], chains[end] = entry >> 32, entry & 0xFFFFFFFF
                    gains[end] = math.log(repeats[view] * users / holders[end])
                seed, end = seed + i64(keys[end]), end + 1

        count = followed = 0
        for place in _largest(-holders[start:end], end - start):
            key = start + place
            if gains[key] > 0 and holders[key] <= min(_COMMON, _MOST_POSTINGS - followed):
                posting = chains[key]
                while posting:
                    user, posting, followed = i64(postings[posting].row), i64(postings[posting].next), followed + 1
                    found[count] = user
                    count += i64(scores[user] == 0)
                    scores[user] += gains[key]
        best = found[_largest(scores[found[:count]], size - size // _AT_RANDOM)]
        for row in found[:count]:
            scores[row] = 0

        for at, row in enumerate(best):
            rows[number, at], scores[row] = row, 1
        for at in range(len(best), size):
            seed = seed * 0x5851F42D4C957F2D + 1
            row = (seed >> 33 & 0x7FFFFFFF) % users
            while scores[row]:
                row = (row + 1) % users
            rows[number, at], scores[row] = row, 1
            weights[number, at] = math.log((users - len(best)) / (size - len(best)))
        for row in rows[number]:
            scores[row] = 0
    return rows, weights, holders


@compiled
def _entry(features: dict[int, int], key: int) -> int:
    bare = i64(key) >> WEIGHT_BITS
    return features[bare] if bare in features else 0  # noqa: SIM401 (numba types the result of `get` as optional)


@compiled
def _largest(values: Floats, count: int) -> Integers:
    """Where the largest values are, the largest first."""
    best, size = np.empty(count + 1, np.int64), 0
    for at in range(len(values)):
        place = size
        while place and values[best[place - 1]] < values[at]:
            best[place] = best[place - 1]
            place -= 1
        best[place], size = at, min(size + 1, count)
    return best[:size]
