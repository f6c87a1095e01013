from random import Random

import pytest

from clickprint.models.errors import ClickprintError
from clickprint.models.identification.ensemble.features import history
from clickprint.models.identification.ensemble.features.views import HOST, features_of, hash_of
from clickprint.models.identification.ensemble.index.population import add_session, empty_population, history_at
from clickprint.models.identification.ensemble.params import PARAMS
from clickprint.models.simulation.traffic import START
from clickprint.models.time import HOUR, Calendar
from tests.models.alerting.play import session


def some(count, pages, seed=0, hosts=30):
    rng = Random(seed)
    drawn = ([f"{rng.randrange(hosts)}.example" for _ in range(pages)] for _ in range(count))
    return [session("ann", START + number * 5 * HOUR, visited) for number, visited in enumerate(drawn)]


def built(sessions):
    population = empty_population()
    for one in sessions:
        add_session(population, 0, features_of(one, Calendar()))
    return history_at(population, 0)


@pytest.mark.parametrize("seed", range(5))
def test_neither_the_order_of_learning_nor_a_repeat_matters(seed):
    sessions = some(20, 6, seed)
    shuffled = Random(seed).sample(sessions * 2, 40)
    assert history.encode(built(shuffled)) == history.encode(built(sessions))


@pytest.mark.parametrize("at", [0, 7, 19])
def test_a_session_taken_out_leaves_nothing(at):
    sessions = some(20, 6)
    after = history.without(*built(sessions), hash_of(sessions[at].id))
    assert history.encode(after) == history.encode(built(sessions[:at] + sessions[at + 1 :]))


def test_it_counts_what_was_new():
    sessions, seen, expected = some(20, 6), set(), []
    for one in sessions:
        expected.append(len(set(one.pages) - seen))
        seen.update(one.pages)
    assert built(sessions)[0]["new"][:, HOST].tolist() == expected


@pytest.mark.parametrize("pages", [1, 300])
def test_it_is_bounded_and_keeps_the_latest(pages):
    sessions = some(150, pages, hosts=10**6)
    records, keys = built(sessions)
    assert len(records) == PARAMS.most_sessions or PARAMS.most_features - 400 < len(keys) <= PARAMS.most_features
    assert records["id"].tolist() == [hash_of(one.id) for one in sessions[-len(records) :]]


def test_it_is_stored_whole_and_damage_is_refused():
    blob = history.encode(built(some(5, 4)))
    assert history.encode(history.decode(blob)) == blob
    for damaged in b"", b"abc", blob[:-4], blob + b"1234", blob[:50], bytes(range(256)) * 40:
        with pytest.raises(ClickprintError, match="damaged"):
            history.decode(damaged)
