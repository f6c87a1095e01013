import json
from itertools import product
from random import Random

import numpy as np
import pytest

from clickprint.models.errors import ClickprintError
from clickprint.models.interests import summary
from clickprint.models.interests.clustering import directions, repeated_bisection
from clickprint.models.interests.profile import Interests
from clickprint.models.interests.summary import describe_population, describe_user
from clickprint.models.interests.tagging.tagger import Tagger
from tests.models.interests.curves import browse, on_weekdays

TAGGER = Tagger()


@pytest.mark.parametrize(
    ("days", "due"),
    [
        pytest.param(range(70), "2026-05-04", id="daily: Monday"),
        pytest.param(on_weekdays((1, 2, 3, 4, 5)), "2026-05-05", id="Tuesday to Saturday: Tuesday"),
        pytest.param(on_weekdays([2], 60), "2026-05-06", id="Wednesdays, the last one missed: Wednesday"),
        pytest.param(on_weekdays((5, 6)), "2026-05-09", id="weekends: Saturday"),
        pytest.param(range(4, 70, 14), "2026-05-08", id="every second Friday"),
        pytest.param([2, 5, 21, 24, 47, 66], "2026-05-16", id="sporadic: a median cycle after the last"),
        pytest.param([2, 10, 21, 24, 47], "2026-05-05", id="sporadic and overdue: a whole number of cycles"),
        pytest.param([2, 5, 21, 24], None, id="faded"),
        pytest.param([10, 60], None, id="twice"),
        pytest.param([68, 69], None, id="one burst"),
    ],
)
def test_when_an_interest_is_due(days, due):
    user = describe_user("ann", browse({"tag": days}), TAGGER)
    assert (user["last_day"], user["tags"][0]["due"]) == ("2026-05-03", due)


def test_a_user_is_listed_by_class_and_visits_without_sensitive_tags():
    interests = browse({"news": range(70), "a.example": {3}, "b.example": {5}, "health": {1}, "x.church": {1}})
    interests.count({"news": 80, "a.example": 1, "b.example": 2})
    rows = describe_user("ann", interests, TAGGER)["tags"]
    assert [(row["tag"], row["pattern"], row["visits"]) for row in rows] == [
        ("b.example", "C1", 2),
        ("a.example", "C1", 1),
        ("news", "C2", 80),
    ]
    assert (rows[0]["days"], rows[0]["last_seen"]) == ([5], "2026-02-28")
    assert describe_user("new", Interests(), TAGGER)["tags"] == []


def test_the_distribution_counts_users_with_28_days():
    old, young = browse({"news": range(28), "a": {1}, "b": {2}, "health": {3}}, 28), browse({"c": {1}}, 27)
    old.count({"news": 97, "a": 1, "b": 1, "health": 1})
    population = describe_population([old, young, Interests()], TAGGER)
    shares = {row["pattern"]: (row["tag_share"], row["visit_share"]) for row in population["distribution"]}
    assert (population["users"], population["short_history"]) == (1, 2)
    assert (shares["C1"], shares["C2"], shares["C3"]) == ((0.75, 0.03), (0.25, 0.97), (0, 0))
    assert "health" not in json.dumps(population)


def crowd():
    """Each user takes up the same three rhythms, some weeks later than the last user did."""
    rhythms = {"work": range(5), "match": (5, 6)}
    return [
        browse(
            {tag: {day + 7 * user for day in on_weekdays(days, 42)} for tag, days in rhythms.items()}
            | {"typo": {user}},
            42 + 7 * user,
        )
        for user in range(9)
    ]


def test_clusters_find_planted_rhythms_and_keep_their_weekdays():
    clusters = {found["examples"][0]: found for found in describe_population(crowd(), TAGGER, 3)["clusters"]}
    assert {tag: found["patterns"] for tag, found in clusters.items()} == {
        "work": {"C3": 9},
        "match": {"C4": 9},
        "typo": {"C1": 9},
    }
    assert clusters["match"]["curve"][:14] == [0, 0, 0, 0, 0, 1, 1] * 2
    assert clusters["work"]["similarity"] == 1


def test_the_order_of_users_changes_nothing_and_equal_curves_are_not_split():
    population = describe_population(crowd(), TAGGER, 30)
    assert population == describe_population(crowd()[::-1], TAGGER, 30)
    assert len(population["clusters"]) == 3


@pytest.mark.parametrize("seed", range(10))
def test_a_bisection_is_close_to_the_best_of_all_splits(seed):
    random = Random(seed)
    rows = directions([random.getrandbits(20) & random.getrandbits(20) | 1 for _ in range(9)])

    def cosines(*groups):
        return sum((rows[group] @ rows[group].mean(0)).sum() / np.linalg.norm(rows[group].mean(0)) for group in groups)

    sides = (np.array([True, *side]) for side in product([True, False], repeat=8) if not all(side))
    best = max(cosines(side, ~side) for side in sides)
    assert cosines(*repeated_bisection(rows, np.ones(9, np.float32), 2)) >= 0.97 * best


def test_a_large_population_is_sampled_for_clusters_but_counted_whole(monkeypatch):
    monkeypatch.setattr(summary, "MAX_CLUSTERED", 10)
    population = describe_population(crowd(), TAGGER)
    assert (population["clustered"], sum(row["tags"] for row in population["distribution"])) == (10, 27)


def test_no_users_no_clusters_and_too_many():
    assert describe_population([], TAGGER)["clusters"] == describe_population(crowd(), TAGGER, 0)["clusters"] == []
    with pytest.raises(ClickprintError, match="from 0 to 30"):
        describe_population([], TAGGER, 31)
