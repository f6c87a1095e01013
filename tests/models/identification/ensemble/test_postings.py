"""The postings, against a dictionary of counts."""

from collections import Counter, defaultdict
from random import Random

import numba
import numpy as np
import pytest

from clickprint.models.identification.ensemble.index import postings
from clickprint.models.identification.ensemble.index.population import empty_population


@numba.njit
def arrays(population):
    return population.cells, population.pool, population.used


@pytest.mark.parametrize("seed", range(3))
def test_they_follow_any_adding_and_taking_out(seed):
    rng, population, counts, posted = Random(seed), empty_population(), defaultdict(Counter), []
    for step in range(3000):
        if posted and rng.random() < (0.3 if step < 2000 else 0.9):
            sign, (row, keys) = -1, posted.pop(rng.randrange(len(posted)))
        else:
            sign, row, keys = 1, rng.randrange(70), {int(rng.paretovariate(0.3)) % 5000 for _ in range(8)}
            posted.append((row, keys))
        postings.make_room(population, len(keys))
        postings.post(population, np.array([key << 3 for key in keys], np.uint32), row, sign)
        for key in keys:
            counts[key][row] += sign
    cells, pool, _ = arrays(population)
    for key, by_row in counts.items():
        cell, expected = cells[postings.cell_of(cells, key << 3)], sorted((+by_row).items())
        assert [divmod(one, 256) for one in pool[cell["first"] :][: cell["holders"]].tolist()] == expected
        assert cell["sessions"] == by_row.total() and cell["mass"] == sum(postings.MASS[count] for _, count in expected)


def test_features_that_come_and_go_take_no_more_room():
    population = empty_population()
    for step in range(2000):
        keys = np.arange(50 * step, 50 * step + 50, dtype=np.uint32) << 3
        for sign in 1, -1:
            postings.make_room(population, len(keys))
            postings.post(population, keys, 0, sign)
    cells, _, used = arrays(population)
    assert len(cells) == 1024 and used < 100
