"""The compiled memories, against their formulas written out."""

import math
from itertools import pairwise
from random import Random

import numpy as np
import pytest
from numba.typed import List

from clickprint.models.identification.ensemble.features.history import unpack
from clickprint.models.identification.ensemble.features.views import ITEM, features_of
from clickprint.models.identification.ensemble.index.background import background_of
from clickprint.models.identification.ensemble.index.population import add_session, empty_population, history_at
from clickprint.models.identification.ensemble.memories.read import read_memories
from clickprint.models.identification.ensemble.memories.scan import query_of
from clickprint.models.identification.ensemble.params import PARAMS
from clickprint.models.simulation.traffic import START
from clickprint.models.time import DAY, HOUR, Calendar
from tests.models.alerting.play import session

NOW = START + 20 * DAY


def reading(user, start, items):
    """Far enough apart that each item has its own burst."""
    return session(user, start, [f"a.example/s/{item}" for item in items])


def read(histories, probe):
    population = empty_population()
    for row, sessions in enumerate(histories):
        for one in sessions:
            add_session(population, row, features_of(one, Calendar()))
    record, keys = unpack(features_of(probe, Calendar()))
    query, background = query_of(record, keys, 30), background_of(population, keys, -1)
    listed = List([history_at(population, row) for row in range(len(histories))])
    by_view, totals, _ = read_memories(
        query, background, listed, len(listed), np.zeros(2, np.uint8), np.zeros((2, 256), int)
    )
    return by_view[:, ITEM], totals


@pytest.fixture(params=range(3))
def case(request):
    rng = Random(request.param)
    histories = [
        [reading(f"u{user}", START + day * DAY + user * HOUR, rng.sample(range(25), 4)) for day in range(user, 18, 2)]
        for user in range(5)
    ]
    probe = reading(None, NOW, rng.sample(range(25), 2))  # Both keep their full weight.
    return histories, probe, *read(histories, probe)


def slow(one):
    return PARAMS.slow_days / (PARAMS.slow_days + (NOW - one.start) / DAY)


def test_the_hebbian_memory(case):
    histories, probe, items, _ = case
    everybody, expected = 1 + sum(map(len, histories)), np.zeros(len(histories))
    for page in probe.pages:
        counts = np.array([sum(slow(one) for one in own if page in one.pages) for own in histories]) ** 0.75
        mass = sum(sum(page in one.pages for one in own) ** 0.75 for own in histories)
        expected += np.log1p(counts / (mass + 0.3) * everybody / PARAMS.slow_smoothing)
    assert items["slow_odds"] == pytest.approx(expected, rel=5e-3)  # A mass is kept in whole 32nds.


def test_a_feature_that_its_holders_come_back_to_is_smoothed_less(case):
    histories, probe, items, _ = case
    everybody, expected = 1 + sum(map(len, histories)), np.zeros(len(histories))
    weights = np.array([sum(map(slow, own)) for own in histories])
    for page in probe.pages:
        having = [[one for one in own if page in one.pages] for own in histories]
        counts, sessions = np.array([sum(map(slow, own)) for own in having]), sum(map(len, having))
        repeats = (sessions - np.count_nonzero(counts) + 0.5) / (sessions + 1.5)
        smoothing = PARAMS.most_smoothing * (1 - repeats) ** 2 + PARAMS.least_smoothing
        ratios = (counts * everybody / (sessions + 0.5) + smoothing) / (weights + smoothing)
        expected += np.log(ratios) * (counts > 0)
    assert items["loyal_odds"] == pytest.approx(expected, abs=1e-3)


def test_the_dense_memory(case):
    histories, probe, items, _ = case
    stored = [one for own in histories for one in own]
    having = {page: sum(page in one.pages for one in stored) for page in probe.pages}
    rarity = {page: (1 - math.log(count + 1) / math.log(len(stored) + 2)) ** 1.5 for page, count in having.items()}

    def term(one):
        overlap = sum(rarity.get(page, 0) for page in one.pages)
        sharpened = PARAMS.beta * overlap / math.sqrt(sum(rarity.values()) * len(one.pages))
        return slow(one) ** 2 * (math.exp(sharpened) - 1 - sharpened)

    assert items["dense"] == pytest.approx([sum(map(term, own)) for own in histories], rel=1e-3)


def test_the_associative_memory(case):
    histories, probe, _, totals = case
    pages = sorted({page for own in histories for one in own for page in one.pages} | set(probe.pages))
    has = np.array([[any(page in one.pages for one in own) for page in pages] for own in histories], float)
    holders, asked = has.sum(axis=0), np.isin(pages, probe.pages)
    readers = has @ (asked / (holders + 2)) / (has.sum(axis=1) + 2)
    weights = (has / (holders + 1)) @ has.T * (1 - np.eye(len(has)))
    recalled, shared = weights @ readers, weights.sum(axis=1)
    smoothing = 0.3 * recalled.mean()
    expected = np.log((recalled + smoothing) / (shared / shared.sum() * recalled.sum() + smoothing))
    assert totals["associated"] == pytest.approx(expected, abs=1e-3)


def test_a_session_within_the_gap_is_passed_over(case):
    histories, probe, items, totals = case
    busy = [[*histories[0], reading("u0", NOW - HOUR // 4, range(25))], *histories[1:]]
    busy_items, busy_totals = read(busy, probe)
    own = ["seen", "stored", "usual", "recent"], ["sessions", "slow", "idle", "today", "same_hour", "concurrent"]
    assert busy_items[own[0]].tolist() == items[own[0]].tolist()
    assert busy_totals[own[1]].tolist() == totals[own[1]].tolist()


def test_an_absence_ages_a_history_no_further_than_its_limit():
    weights = [
        read([[reading("u0", NOW - days * DAY, [1])]], reading(None, NOW, [1]))[1]["slow"].item()
        for days in (1, 20, 28, 900)
    ]
    assert all(one > other for one, other in pairwise(weights[:3])) and weights[2] == pytest.approx(weights[3])
