"""Every user's history, and counts over them all, as one object that compiled code reads and changes.

Each user has a row. All counts are whole numbers that follow from the histories alone, so a session or a user that is
taken out leaves no trace in them.
"""

from typing import Any

import numba
import numpy as np
from numba.experimental import structref
from numba.typed import List

from clickprint.models.identification.ensemble.compiled import Integers, Keys, Records, compiled, f32, i64
from clickprint.models.identification.ensemble.features import history
from clickprint.models.identification.ensemble.features.history import History
from clickprint.models.identification.ensemble.features.views import LEADS, SESSION, TRAIT_COUNT, VIEW_COUNT
from clickprint.models.identification.ensemble.index.postings import CELL, Postings, make_room, post
from clickprint.models.identification.ensemble.memories.changes import COUNTS_SHAPE, count_change

SAMPLED_ROWS = 1024
"""The manner of a session has many features that never come again, so only this many users' are counted."""

# `keys` is 0 for a row that nobody has. `score` is 0 between calls.
_ROW = np.dtype([("keys", np.int32), ("latest", np.int32), ("score", f32)])


class Population(structref.StructRefProxy, Postings):
    """Its fields exist in compiled code alone."""

    histories: list[History]
    rows: Records
    users: int
    sessions: Integers  # For each view: the sessions that are counted in it,
    features: Integers  # and their features.
    traits: Integers  # The sessions with each value of each trait.
    changes: Integers  # The sessions with each change of device.


@structref.register
class _PopulationType(numba.types.StructRef):
    pass


def _array(dtype: Any, dimensions: int = 1) -> Any:
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "C")


structref.define_boxing(_PopulationType, Population)
_HISTORY = numba.types.Tuple((_array(SESSION), _array(np.uint32)))
_TYPE = _PopulationType(  # type: ignore[no-untyped-call]
    [
        ("cells", _array(CELL)),
        ("filled", numba.int64),
        ("pool", _array(np.uint32)),
        ("used", numba.int64),
        ("free", _array(np.int64)),
        ("histories", numba.types.ListType(_HISTORY)),
        ("rows", _array(_ROW)),
        ("users", numba.int64),
        ("sessions", _array(np.int64)),
        ("features", _array(np.int64)),
        ("traits", _array(np.int64, 2)),
        ("changes", _array(np.int64, len(COUNTS_SHAPE))),
    ]
)


@compiled
def empty_population() -> Population:
    new: Population = structref.new(_TYPE)  # type: ignore[call-arg]
    new.cells, new.filled = np.zeros(1024, CELL), 0
    new.pool, new.used, new.free = np.zeros(1024, np.uint32), 1, np.zeros(32, np.int64)
    new.histories, new.rows, new.users = List.empty_list(_HISTORY), np.zeros(0, _ROW), 0
    new.sessions, new.features = np.zeros(VIEW_COUNT, np.int64), np.zeros(VIEW_COUNT, np.int64)
    new.traits, new.changes = np.zeros((TRAIT_COUNT, 256), np.int64), np.zeros(COUNTS_SHAPE, np.int64)
    return new


@compiled
def history_at(population: Population, row: int) -> History:
    """A row that nobody has, or has ever had, is empty."""
    if 0 <= row < len(population.histories):
        return population.histories[row]
    return np.zeros(0, SESSION), np.zeros(0, np.uint32)


@compiled
def replace_history(population: Population, row: int, sessions: Records, keys: Keys) -> None:
    """A new row must be the next one."""
    old, old_keys = history_at(population, row)
    _count(population, row, old, old_keys, i64(-1))
    _count(population, row, sessions, keys, i64(1))
    _keep(population, row, sessions, keys)


@compiled
def add_session(population: Population, row: int, features: bytes) -> None:
    """It takes the place of any session with the same id."""
    session, its_keys = history.unpack(features)
    remove_session(population, row, i64(session[0].id))
    sessions, keys = history_at(population, row)
    (sessions, keys), (dropped, their_keys) = history.add(sessions, keys, session, its_keys)
    _count(population, row, session, its_keys, i64(1))
    _count(population, row, dropped, their_keys, i64(-1))
    _keep(population, row, sessions, keys)


@compiled
def remove_session(population: Population, row: int, session_id: int) -> History:
    """Take out the session whose id has this hash, and return it. The result is empty if there is none."""
    sessions, keys = history_at(population, row)
    at = history.place_of(sessions, session_id)
    if at < 0:
        return sessions[:0], keys[:0]
    session, its_keys = history.part(sessions, keys, at, at + 1)
    _count(population, row, session, its_keys, i64(-1))
    sessions, keys = history.without(sessions, keys, session_id)
    _keep(population, row, sessions, keys)
    return session, its_keys


@compiled
def counted_views(row: int) -> int:
    """How many of the views, from the first on, are counted for a row."""
    return VIEW_COUNT if row < SAMPLED_ROWS else LEADS


@compiled
def _count(population: Population, row: int, sessions: Records, keys: Keys, sign: int) -> None:
    """Add sessions to the counts, or with a `sign` of -1 take them out."""
    make_room(population, len(keys) * (sign > 0))
    counted, first_key = counted_views(row), 0
    for at in range(len(sessions)):
        session, size = sessions[at], 0
        for view in range(counted):
            population.sessions[view] += sign
            population.features[view] += sign * i64(session.sizes[view])
            size += i64(session.sizes[view])
        post(population, keys[first_key : first_key + size], row, sign)
        first_key += history.size_of(sessions, at)
        for trait in range(TRAIT_COUNT):
            population.traits[trait, session.traits[trait]] += sign
        count_change(population.changes, session, sign)


@compiled
def _keep(population: Population, row: int, sessions: Records, keys: Keys) -> None:
    if row == len(population.histories):
        population.histories.append((sessions, keys))
    if row == len(population.rows):
        old, population.rows = population.rows, np.zeros(2 * row + 16, _ROW)
        for at in range(row):
            population.rows[at] = old[at]
    population.histories[row], summary = (sessions, keys), population.rows[row]
    population.users += (len(sessions) > 0) - (summary.keys > 0)
    summary.keys, summary.latest = (len(keys) + 1, sessions[-1].start) if len(sessions) else (0, 0)
