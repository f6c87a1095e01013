"""A user's history: the features of their latest sessions, in order of start.

It is two arrays, a record for each session and all their keys in a row. Every memory is read from them, so a
session that is taken out leaves nothing behind. A history is never changed in place.
"""

import numpy as np

from clickprint.models.errors import ClickprintError
from clickprint.models.identification.ensemble.compiled import Keys, Records, borrowing, compilable, compiled, i64, u64
from clickprint.models.identification.ensemble.features.key_table import MOST_KEYS, KeyTable, find, sift, table_of
from clickprint.models.identification.ensemble.features.views import RECORD_WORDS, SESSION, VIEW_COUNT, offset_of
from clickprint.models.identification.ensemble.params import PARAMS

History = tuple[Records, Keys]

MAGIC = b"hs2 "
"""A stored history is this, and then each session's features."""

_SIZES = offset_of("sizes")


def encode(history: History) -> bytes:
    return MAGIC + pack(*history).tobytes()


def features_in(blob: bytes) -> bytes:
    """Those of a stored history's sessions, one after another.

    Raises ClickprintError unless the blob is whole, since compiled code checks no bounds.
    """
    features = blob[len(MAGIC) :]
    if blob.startswith(MAGIC) and len(features) % 4 == 0:
        sessions, keys = _count_whole(features)
        if 0 < sessions <= PARAMS.most_sessions and keys <= MOST_KEYS and len(features) == 4 * _words(sessions, keys):
            return features
    raise ClickprintError("A stored history is damaged, or was made by another method. Restore the store.")


def decode(blob: bytes) -> History:
    """Raises as `features_in` does."""
    return unpack(features_in(blob))


@compiled
def pack(sessions: Records, keys: Keys) -> Keys:
    """Each session's features, one after another."""
    records, first_key = np.frombuffer(sessions, np.uint32), 0
    words = np.empty(len(records) + len(keys), np.uint32)
    for at in range(len(sessions)):
        size, start = size_of(sessions, at), _words(at, first_key)
        _copy(records[at * RECORD_WORDS :], words[start:], i64(RECORD_WORDS))
        _copy(keys[first_key:], words[start + RECORD_WORDS :], size)
        first_key += size
    return words


@compiled
def unpack(features: bytes) -> History:
    """The reverse of `pack`. It stops at a session that is cut short."""
    words, (count, key_count) = np.frombuffer(features, np.uint32), _count_whole(features)
    sessions, keys = np.empty(count, SESSION), np.empty(key_count, np.uint32)
    records, first_key = np.frombuffer(sessions, np.uint32), 0
    for at in range(count):
        start = _words(at, first_key)
        _copy(words[start:], records[at * RECORD_WORDS :], i64(RECORD_WORDS))
        size = size_of(sessions, at)
        _copy(words[start + RECORD_WORDS :], keys[first_key:], size)
        first_key += size
    return sessions, keys


@borrowing
def size_of(sessions: Records, at: int) -> int:
    """The number of a session's keys."""
    size = 0
    for view in range(VIEW_COUNT):
        size += i64(sessions[at].sizes[view])
    return size


@compiled
def part(sessions: Records, keys: Keys, first: int, last: int) -> History:
    """The sessions from `first` up to, but without, `last`."""
    first_key = last_key = 0
    for at in range(last):
        last_key += size_of(sessions, at)
        if at < first:
            first_key = last_key
    return sessions[first:last], keys[first_key:last_key]


@borrowing
def place_of(sessions: Records, session_id: int) -> int:
    """Where the session with this hash of an id is, or -1."""
    for at in range(len(sessions)):
        if sessions[at].id == session_id:
            return at
    return -1


@compiled
def add(sessions: Records, keys: Keys, session: Records, its_keys: Keys) -> tuple[History, History]:
    """The history with one more session, and apart from it the oldest sessions, which no longer fit."""
    at, first_key = len(sessions), len(keys)
    while at and sessions[at - 1].start > session[0].start:
        at -= 1
        first_key -= size_of(sessions, at)
    sessions, keys = _spliced(sessions, at, at, session), _spliced(keys, first_key, first_key, its_keys)
    _count_new(sessions, keys, at, first_key)
    dropped = first_key = 0
    while len(sessions) - dropped > PARAMS.most_sessions or len(keys) - first_key > PARAMS.most_features:
        first_key += size_of(sessions, dropped)
        dropped += 1
    return (sessions[dropped:], keys[first_key:]), (sessions[:dropped], keys[:first_key])


@compiled
def without(sessions: Records, keys: Keys, session_id: int) -> History:
    """The history without the session whose id has this hash."""
    at = place_of(sessions, session_id)
    if at >= 0:
        first_key, size = len(part(sessions, keys, i64(0), at)[1]), size_of(sessions, at)
        sessions = _spliced(sessions, at, at + 1, sessions[:0])
        keys = _spliced(keys, first_key, first_key + size, keys[:0])
        _count_new(sessions, keys, at, first_key)
    return sessions, keys


@compiled
def first_seen(known: Keys, keys: Keys) -> Records:
    """For each key, whether it is neither among the known ones nor earlier among the keys."""
    table, first, places = table_of(keys), np.empty(len(keys), np.bool_), np.empty(len(known), np.uint32)
    _mark_first(table, known, places[: sift(table, known, places)], first)
    return first


@borrowing
def _count_whole(features: bytes) -> tuple[int, int]:
    """The sessions that are whole, and their keys."""
    sessions = keys = i64(0)
    while 4 * _words(sessions + 1, keys) <= len(features):
        sizes, with_next = 4 * _words(sessions, keys) + _SIZES, keys
        for view in range(VIEW_COUNT):
            with_next += features[sizes + view]
        if 4 * _words(sessions + 1, with_next) > len(features):
            break
        sessions, keys = sessions + 1, with_next
    return sessions, keys


@compilable
def _words(sessions: int, keys: int) -> int:
    """The length of so many sessions' features, in words of 32 bits."""
    return sessions * RECORD_WORDS + keys


@borrowing
def _mark_first(table: KeyTable, known: Keys, places: Keys, first: Records) -> None:
    for at in range(len(first)):
        first[at] = find(table, table.keys[at]) == at
    for place in places:
        found = find(table, known[place])
        if found >= 0:
            first[u64(found)] = False


@borrowing
def _copy(source: Records, target: Records, count: int) -> None:
    """Numba takes seconds to compile an assignment to a slice, or `concatenate`."""
    for at in range(count):
        target[at] = source[at]


@compiled
def _spliced(items: Records, start: int, stop: int, others: Records) -> Records:
    """A copy with `others` in place of some items."""
    result = np.empty(len(items) - (stop - start) + len(others), items.dtype)
    _copy(items, result, start)
    _copy(others, result[start:], len(others))
    _copy(items[stop:], result[start + len(others) :], len(items) - stop)
    return result


@compiled
def _count_new(sessions: Records, keys: Keys, at: int, first_key: int) -> None:
    """Count the new features of every session from one on."""
    first, key = first_seen(keys[:first_key], keys[first_key:]), 0
    for later in range(at, len(sessions)):
        session = sessions[later]
        for view in range(VIEW_COUNT):
            session.new[view] = 0
            for _ in range(session.sizes[view]):
                session.new[view], key = session.new[view] + first[key], key + 1
