"""Patterns, bagging, and the model that each method keeps."""

import random

import numpy as np
import pytest

from benchmarks import literal_hopfield as literal
from clickprint.models.identification.base import PRIOR_LOGIT, Probe
from clickprint.models.identification.paper.model import METHODS, SESSIONS_PER_USER, PaperModel
from clickprint.models.identification.paper.patterns import (
    BAG,
    CELLS_PER_SESSION,
    NEURONS,
    bagged,
    pattern,
    pooled,
    row_of,
    trace_of,
)
from clickprint.models.interests.tagging.genres import GENRES
from clickprint.models.records import Session
from clickprint.models.time import HOUR, Calendar

each_method = pytest.mark.parametrize("method", METHODS)


def session(*visits):
    """Each visit is a tag and an hour."""
    visits = sorted(visits, key=lambda visit: visit[1])
    times, pages = [hour * HOUR for _, hour in visits], [tag for tag, _ in visits]
    return Session("s", None, None, min(times), max(times), len(times), times, pages, {tag: (tag,) for tag in pages})


def trace(*visits):
    return trace_of(session(*visits), Calendar())


def score(model, features, claimed=None):
    return model.score(Probe(features, claimed))


def names(model, probe):
    return [candidate.user for candidate in score(model, probe).candidates]


def test_a_pattern_has_a_neuron_for_each_genre_and_local_hour():
    visits = pooled([trace_of(session(("news", 8), ("news", 8), ("search", 23)), Calendar("Asia/Tokyo"))])
    assert {neuron: visits[neuron] for neuron in np.flatnonzero(visits)} == {5 * 24 + 17: 2, 8: 1}
    assert pattern(visits) == 1 << 5 * 24 + 17 | 1 << 8


def test_rows_are_as_in_stored_state():
    assert (row_of("search"), row_of("sex"), row_of("example.org"), NEURONS) == (0, 31, 86, 3072)


def test_bagging_keeps_habits_and_loses_single_visits():
    visits = np.array([50_000, 0, 20_000] + [1] * 100)
    drawn = bagged(visits, seed=1)
    assert drawn.sum() == BAG and drawn[0] == pytest.approx(713, abs=60) and not drawn[1]
    assert pattern(drawn) & 0b111 == 0b101 and pattern(drawn).bit_count() < 10


@each_method
def test_candidates_are_those_of_the_literal_method(method):
    """With so few visits, a bag holds every one of them."""
    rng, model, history = random.Random(3), PaperModel(method, Calendar()), {}

    def visits():
        return [(rng.choice(GENRES[:2]), rng.randrange(4)) for _ in range(2)]

    def vector(seen):
        return np.array([1 if (genre, hour) in seen else -1 for genre in GENRES[:2] for hour in range(24)])

    rank = getattr(literal, {"tournament": "tournament", "all-pairs": "all_pairs"}.get(method, "nearest"))
    for number in range(40):
        seen, users = visits(), sorted(history)
        expected = rank([vector(history[user]) for user in users], vector(seen))
        assert names(model, trace(*seen)) == [users[player] for player in expected[:5]]
        model.learn(user := f"u{rng.randrange(15)}", str(number), trace(*seen))
        history[user] = history.get(user, []) + seen


@each_method
def test_a_false_claim_surprises_and_scoring_changes_nothing(method):
    model, probe = PaperModel(method, Calendar()), trace(("news", 9), ("news", 10))
    assert score(model, probe, "ann").candidates == []
    model.learn("ann", "1", probe)
    model.learn("bob", "2", trace(("games", 21), ("games", 22)))
    model.drain()
    true, false = score(model, probe, "ann"), score(model, probe, "bob")
    assert true.candidates == false.candidates and true.logit < PRIOR_LOGIT < false.logit
    assert score(model, probe, "ann") == true and model.drain() == {}


@each_method
def test_another_worker_mirrors_learning_unlearning_and_erasure(method):
    model, other, probe = PaperModel(method, Calendar()), PaperModel(method, Calendar()), trace(("news", 9))

    def assert_both_name(*users):
        for user, blob in model.drain().items():
            other.load(user, blob)
        assert names(model, probe) == list(users) and score(other, probe) == score(model, probe)
        assert other.drain() == {}

    model.learn("bob", "1", trace(("games", 21)))
    model.learn("bob", "2", probe)
    model.learn("ann", "3", trace(("games", 21)))
    assert_both_name("bob", "ann")
    assert model.unlearn("bob", "2") and not model.unlearn("bob", "2") and not model.unlearn("cy", "2")
    assert_both_name("ann", "bob")
    model.unlearn("ann", "3")
    assert_both_name("bob")


def test_model_is_bounded():
    model, crawl = PaperModel("hamming", Calendar()), trace(*((f"{n}.example", n % 12) for n in range(2000)))
    for number in range(SESSIONS_PER_USER + 20):
        model.learn("ann", str(number), crawl)
    assert len(model.drain()["ann"]) < SESSIONS_PER_USER * (4 * CELLS_PER_SESSION + 10)
    assert not model.unlearn("ann", "19") and model.unlearn("ann", "20")
