"""A user's history: the features of their latest sessions, in order of start.

It is two arrays, a record for each session and all their keys in a row. Every memory is read from them, so a
session that is taken out leaves nothing behind. A history is never changed in place.
"""

import numpy as np

from clickprint.models.errors import ClickprintError
from clickprint.models.identification.ensemble.compiled import Keys, Records, compiled, i64
from clickprint.models.identification.ensemble.params import PARAMS
from clickprint.models.identification.ensemble.views import SESSION, VIEW_COUNT, WEIGHT_BITS

History = tuple[Records, Keys]

EMPTY: History = np.zeros(0, SESSION), np.zeros(0, np.uint32)
MAGIC = b"hs2"


def encode(history: History) -> bytes:
    """The stored form: MAGIC, a byte for the number of sessions, and the two arrays."""
    sessions, keys = history
    return b"".join((MAGIC, bytes([len(sessions)]), sessions.tobytes(), keys.tobytes()))


def decode(blob: bytes) -> History:
    """Raises ClickprintError unless the blob is whole, since compiled code checks no bounds."""
    count = blob[len(MAGIC)] if len(blob) > len(MAGIC) and blob.startswith(MAGIC) else 0
    first_key = len(MAGIC) + 1 + count * SESSION.itemsize
    if 0 < count <= PARAMS.most_sessions and first_key <= len(blob):
        sessions = np.frombuffer(bytearray(blob[len(MAGIC) + 1 : first_key]), SESSION)
        if len(blob) == first_key + 4 * int(sessions["sizes"].sum()):
            return sessions, np.frombuffer(bytearray(blob[first_key:]), np.uint32)
    raise ClickprintError("A stored history is damaged, or was made by another method. Restore the store.")


def as_features(history: History, latest: int = PARAMS.most_sessions) -> list[bytes]:
    """The features of its latest sessions, oldest first."""
    sessions, keys = history
    features, end = [], len(keys)
    for at in range(len(sessions) - 1, max(len(sessions) - latest, 0) - 1, -1):
        start = end - size_of(sessions, at)
        features.append(sessions[at : at + 1].tobytes() + keys[start:end].tobytes())
        end = start
    return features[::-1]


@compiled
def size_of(sessions: Records, at: int) -> int:
    """The number of a session's keys."""
    size = 0
    for view in range(VIEW_COUNT):
        size += i64(sessions[at].sizes[view])
    return size


@compiled
def add(sessions: Records, keys: Keys, session: Records, its_keys: Keys) -> History:
    """The history with one more session, in place of any with its id, and without the oldest that no longer fit."""
    sessions, keys = without(sessions, keys, session[0].id)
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
    return sessions[dropped:], keys[first_key:]


@compiled
def without(sessions: Records, keys: Keys, session_id: int) -> History:
    """The history without the session whose id has this hash."""
    first_key = 0
    for at in range(len(sessions)):
        size = size_of(sessions, at)
        if sessions[at].id == session_id:
            sessions, keys = (
                _spliced(sessions, at, at + 1, sessions[:0]),
                _spliced(keys, first_key, first_key + size, keys[:0]),
            )
            _count_new(sessions, keys, at, first_key)
            break
        first_key += size
    return sessions, keys


@compiled
def first_seen(known: Keys, keys: Keys) -> Records:
    """For each key, whether it is neither among the known ones nor earlier among the keys."""
    cells = 64
    while cells < 8 * len(keys):
        cells *= 2
    first, table = np.zeros(len(keys), np.bool_), np.zeros(cells, np.int32)  # The table has places in `keys`, from 1.
    for at in range(len(keys)):
        cell = _cell_of(keys[at], keys, table)
        if table[cell] == 0:
            table[cell], first[at] = at + 1, True
    for key in known:
        cell = _cell_of(key, keys, table)
        if table[cell]:
            first[table[cell] - 1] = False
    return first


@compiled
def _spliced(items: Records, start: int, stop: int, others: Records) -> Records:
    """A copy with `others` in place of some items. Numba takes seconds to compile `concatenate`."""
    result, shift = np.empty(len(items) - (stop - start) + len(others), items.dtype), len(others) - (stop - start)
    for at in range(start):
        result[at] = items[at]
    for at in range(len(others)):
        result[start + at] = others[at]
    for at in range(stop, len(items)):
        result[at + shift] = items[at]
    return result


@compiled
def _cell_of(key: int, keys: Keys, table: Records) -> int:
    """The cell of an open-addressed table that has this key, or else the empty one where it would go."""
    cell = i64(key >> WEIGHT_BITS) & len(table) - 1
    while table[cell] and (keys[table[cell] - 1] ^ key) >> WEIGHT_BITS:
        cell = (cell + 1) & len(table) - 1
    return cell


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
