"""Each contest ranks as the same contest between weight-matrix networks does, ties included."""

import random

import pytest

from benchmarks import literal_hopfield as literal
from clickprint.models.identification.paper import ranking as contests
from clickprint.models.identification.paper.network import memoised_network

NAMES = ["nearest", "tournament", "all_pairs"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("size", "density"), [(3, 0.5), (7, 0.5), (24, 0.1), (72, 0.05), (72, 0.9)])
def test_whole_rankings_agree(name, size, density):
    rng, upsets = random.Random(size), 0
    for players in list(range(14)) * 8:
        probe, *exemplars = (sum((rng.random() < density) << i for i in range(size)) for _ in range(players + 1))
        expected = getattr(literal, name)([literal.bipolar(e, size) for e in exemplars], literal.bipolar(probe, size))
        assert getattr(contests, name)(exemplars, probe, size) == expected
        upsets += expected != contests.nearest(exemplars, probe, size)
    assert upsets or name == "nearest" or density > 0.5, "sparse cases must include some where the networks matter"


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("players", [1, 3, 5, 7, 11])
def test_the_odd_one_out_can_win(name, players):
    exemplars = [0b1111 << 4 * player for player in range(players)]
    assert getattr(contests, name)(exemplars, exemplars[-1], 4 * players)[0] == players - 1


def test_a_network_can_overturn_a_lead_of_one_and_is_built_once():
    memoised_network.cache_clear()
    assert contests.nearest([0b001, 0b011], 0b001, 3) == [0, 1]
    assert contests.tournament([0b001, 0b011], 0b001, 3) == contests.all_pairs([0b001, 0b011], 0b001, 3) == [1, 0]
    assert memoised_network.cache_info().misses == 1
