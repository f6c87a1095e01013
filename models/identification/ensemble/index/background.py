"""The background model: how common a session's features are among everybody, read from the population's counts."""

from typing import NamedTuple

import numpy as np

from clickprint.models.identification.ensemble.compiled import Floats, Integers, Keys, compiled, f32, i64
from clickprint.models.identification.ensemble.features.views import VIEW_COUNT
from clickprint.models.identification.ensemble.index.population import Population, counted_views, history_at
from clickprint.models.identification.ensemble.index.postings import MASS, MASS_UNIT, cell_of, find_row


class Background(NamedTuple):
    cells: Integers  # For each feature: the place of its cell,
    holders: Floats  # the users who have it,
    sessions: Floats  # the sessions that have it,
    mass: Floats  # and the sum of each user's damped count.
    everybody: Floats  # For each view: one more than the sessions that were counted,
    mean_size: Floats  # and their features each.
    users: int


@compiled
def background_of(population: Population, keys: Keys, absent: int) -> Background:
    """The user in the row `absent`, if it is not -1, is taken never to have enrolled."""
    cells, pool, places = population.cells, population.pool, np.empty(len(keys), np.int64)
    holders, sessions, mass = np.empty(len(keys), f32), np.empty(len(keys), f32), np.empty(len(keys), f32)
    for feature in range(len(keys)):
        places[feature] = cell_of(cells, i64(keys[feature]))
        cell = cells[places[feature]]
        own = find_row(pool[cell.first : cell.first + cell.holders], absent)[1] if absent >= 0 else 0
        holders[feature], sessions[feature] = cell.holders - (own > 0), cell.sessions - own
        mass[feature] = (cell.mass - MASS[own]) / MASS_UNIT
    everybody, mean_size = np.empty(VIEW_COUNT, f32), np.empty(VIEW_COUNT, f32)
    left_out = history_at(population, absent)[0]
    for view in range(VIEW_COUNT):
        counted, features = population.sessions[view] + 1, population.features[view]
        if view < counted_views(absent):
            for session in left_out:
                counted, features = counted - 1, features - i64(session.sizes[view])
        everybody[view], mean_size[view] = counted, features / counted
    return Background(places, holders, sessions, mass, everybody, mean_size, population.users - (len(left_out) > 0))
