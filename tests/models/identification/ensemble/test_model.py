from functools import cache

import numpy as np
import pytest
from msgspec.structs import replace

from clickprint.models.identification.base import PRIOR_LOGIT, Probe
from clickprint.models.identification.ensemble.model import Ensemble
from clickprint.models.simulation.traffic import Traffic
from clickprint.models.time import DAY, Calendar
from tests.models.alerting.play import generated, regulars

COHORTS = pytest.mark.parametrize("size", [40, 10], ids=["all scored", "shortlist"])


@cache
def traffic():
    made = Traffic(users=40, days=12, seed=3, session_pageviews=30, clients=False)
    sessions = [session for session, _ in generated(made)]
    return sessions[:-100], sessions[-100:]


def taught(sessions, size=40):
    model = Ensemble(Calendar(), shortlist=size)
    for session in sessions:
        model.learn(session.user, session.id, model.features(session))
    return model


def score(model, sessions, claimed=lambda session: session.user):
    return [model.score(Probe(model.features(one), claimed(one))) for one in sessions]


def assert_same(scores, others):
    def numbers(some):
        return [number for one in some for number in (one.logit, *(best.probability for best in one.candidates))]

    assert [one.candidates[0].user for one in scores] == [one.candidates[0].user for one in others]
    assert numbers(scores) == pytest.approx(numbers(others), abs=2e-3)


def top1(model, probes):
    return np.mean(
        [one.candidates[0].user == probe.user for one, probe in zip(score(model, probes), probes, strict=True)]
    )


def test_an_empty_model_answers():
    model = Ensemble(Calendar())
    [scores] = score(model, traffic()[1][:1])
    assert (scores.candidates, scores.logit) == ([], PRIOR_LOGIT) and model.drain() == {}


@COHORTS
def test_a_provisional_session_counts_for_the_claim_alone(size):
    history, probes = traffic()
    model, probe = taught(history, size), probes[0]
    before = replace(probe, id="before", start=probe.start - DAY, end=probe.end - DAY)
    other = next(one.user for one in history if one.user != probe.user)
    model.drain()
    plain, helped = (
        model.score(Probe(model.features(probe), other, provisional=held)) for held in (b"", model.features(before))
    )
    assert helped.logit < plain.logit - 1 and model.drain() == {}
    assert_same([plain], [replace(helped, logit=plain.logit)])


@COHORTS
def test_scoring_changes_nothing_and_candidates_ignore_the_claim(size):
    history, probes = traffic()
    model = taught(history, size)
    model.drain()
    alone, claimed = (score(model, probes, lambda _, user=user: user) for user in (None, "u7"))
    assert_same(alone, [replace(one, logit=PRIOR_LOGIT) for one in claimed])
    assert all(sum(best.probability for best in one.candidates) <= 1 for one in alone)
    assert model.drain() == {} and model.drain_weights() is None and not model.trainer.examples


@COHORTS
def test_a_replica_answers_the_same_in_whatever_order_it_is_filled(size):
    history, probes = traffic()
    model, replica = taught(history, size), taught(history[:200], size)
    for user, blob in reversed(model.drain().items()):
        replica.load(user, blob)
    assert replica.drain() == {}
    assert_same(score(model, probes), score(replica, probes))


def test_a_claim_can_be_judged_on_a_history_that_is_not_held():
    history, probes = traffic()
    model = taught(history)
    blob, own = model.drain()["u7"], [one for one in probes if one.user == "u7"]
    model.load("u7", None)
    logits = [model.score(Probe(model.features(one), "u7", history=blob)).logit for one in (*own, *probes[:20])]
    assert own and max(logits[: len(own)]) < PRIOR_LOGIT < np.median(logits[len(own) :])
    assert model.similar("u7") == [] and model.similar("u7", blob) and model.drain() == {}


@COHORTS
def test_an_erased_user_leaves_no_trace(size):
    history, probes = traffic()
    model, erased = taught(history, size), {"u0", "u5", history[-1].user}
    for user in erased:
        model.load(user, None)
    never = taught([session for session in history if session.user not in erased], size)
    assert model.drain() == never.drain()
    assert_same(score(model, probes), score(never, probes))
    assert not erased & {best.user for one in score(model, probes) for best in one.candidates}


@COHORTS
def test_unlearning_is_exact(size):
    history, probes = traffic()
    model, never = taught(history, size), taught(history[:300] + history[400:], size)
    assert all(model.unlearn(session.user, session.id) for session in history[300:400])
    assert not model.unlearn(history[300].user, history[300].id) and not model.unlearn("nobody", "none")
    assert model.drain() == never.drain()
    assert_same(score(model, probes), score(never, probes))


def test_a_shortlist_of_a_quarter_of_the_users_loses_little():
    history, probes = traffic()
    everyone = top1(taught(history), probes)
    assert everyone > 0.5 and top1(taught(history, 10), probes) > everyone - 0.05


def test_history_from_years_ago_is_still_used():
    history, probes = traffic()
    shift = 520 * 7 * DAY
    later = [replace(s, start=s.start + shift, end=s.end + shift, times=[t + shift for t in s.times]) for s in probes]
    assert top1(taught(history + later[:50]), later[50:]) > top1(taught(history + probes[:50]), probes[50:]) - 0.15


def test_an_account_is_similar_to_its_persons_dormant_one():
    history, _ = traffic()
    middle = history[len(history) // 2].end
    model = taught([replace(one, user=f"{one.user}-{'old' if one.end < middle else 'new'}") for one in history])
    answers = {user: model.similar(f"{user}-new") for user in {one.user for one in history if one.end >= middle}}
    assert np.mean([found[0].user == f"{user}-old" for user, found in answers.items()]) > 0.7
    for user, found in answers.items():
        assert sum(one.probability for one in found) < 1 and f"{user}-new" not in {one.user for one in found}


def test_a_session_is_like_its_persons_others():
    history, probes = traffic()
    model = taught(history)
    own = {user: [model.features(one) for one in history if one.user == user][-2:] for user in ("u1", "u2", "u3")}
    same = [model.likeness(model.features(one), own[one.user]) for one in probes if one.user in own]
    other = [model.likeness(model.features(one), own["u1"]) for one in probes if one.user not in own]
    assert np.mean(same) > 0 > np.mean(other)


def test_a_device_names_its_user():
    alike = regulars(8, 10, shared=1.0)
    model = taught([replace(one, client=f"laptop-{one.user}") for one in alike[:-8]])
    assert top1(model, [replace(one, client=f"laptop-{one.user}") for one in alike[-8:]]) == 1


def test_a_cookie_changes_nothing_where_no_user_has_one():
    history, probes = traffic()
    model = taught(history)
    assert_same(score(model, probes), score(model, [replace(one, client="visitor") for one in probes]))


def test_a_history_names_no_site_or_user():
    blobs = taught(regulars(3, 5)).drain()
    assert len(blobs) == 3
    assert not any(word in blob for blob in blobs.values() for word in (b"example", b"site", b"u1/"))
