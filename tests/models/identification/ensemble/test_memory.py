from functools import cache

import numpy as np
import pytest
from msgspec.structs import replace

from clickprint.models.errors import ClickprintError
from clickprint.models.identification.base import PRIOR
from clickprint.models.identification.ensemble.model import Ensemble
from clickprint.models.simulation.traffic import Traffic
from clickprint.models.time import DAY, Calendar
from tests.models.alerting.play import generated, regulars

COHORTS = pytest.mark.parametrize("cohort", [96, 8], ids=["all scored", "shortlist"])


@cache
def traffic():
    sessions = [session for session, _ in generated(Traffic(users=40, days=12, seed=3, session_pageviews=30))]
    return sessions[:-100], sessions[-100:]


def taught(sessions, cohort=96):
    memory = Ensemble(Calendar(), cohort=cohort)
    for session in sessions:
        memory.learn(session.user, session.id, memory.trace(session))
    return memory


def answers(memory, probes):
    recalls = [memory.recall(memory.trace(session), session.user) for session in probes]
    numbers = [number for one in recalls for number in (one.doubt, *(best.probability for best in one.candidates))]
    return [[best.user for best in one.candidates] for one in recalls], pytest.approx(numbers, abs=1e-3)


def same(one, other, probes):
    (users, numbers), (other_users, other_numbers) = answers(one, probes), answers(other, probes)
    return users == other_users and numbers.expected == other_numbers


def top1(memory, probes):
    return np.mean([users[:1] == [one.user] for users, one in zip(answers(memory, probes)[0], probes, strict=True)])


def test_an_empty_memory_answers():
    memory = Ensemble(Calendar())
    recall = memory.recall(memory.trace(traffic()[1][0]), "ann")
    assert (recall.candidates, recall.doubt) == ([], PRIOR) and memory.drain() == {}


@COHORTS
def test_scoring_changes_nothing_and_candidates_ignore_the_claim(cohort):
    history, probes = traffic()
    memory = taught(history, cohort)
    before = memory.drain(), memory.calibration()
    for trace in map(memory.trace, probes):
        alone, claimed = memory.recall(trace).candidates, memory.recall(trace, "u7").candidates
        assert [one.user for one in alone] == [one.user for one in claimed]
        assert [one.probability for one in alone] == pytest.approx([one.probability for one in claimed], abs=1e-5)
        assert sum(one.probability for one in alone) <= 1 + 1e-5
    assert memory.drain() == {} and memory.calibration() == before[1]


@COHORTS
def test_a_mirror_answers_the_same_in_whatever_order_it_is_filled(cohort):
    history, probes = traffic()
    memory, mirror = taught(history, cohort), taught(history[:200], cohort)
    for user, blob in reversed(memory.drain().items()):
        mirror.mirror(user, blob)
    assert mirror.drain() == {} and same(memory, mirror, probes)


@COHORTS
def test_an_erased_user_leaves_no_trace(cohort):
    history, probes = traffic()
    memory, erased = taught(history, cohort), {"u0", "u5", history[-1].user}
    for user in erased:
        memory.mirror(user, None)
    never = taught([session for session in history if session.user not in erased], cohort)
    assert same(memory, never, probes) and memory.drain() == never.drain()


@COHORTS
def test_unlearning_is_exact(cohort):
    history, probes = traffic()
    memory, never = taught(history, cohort), taught(history[:300] + history[400:], cohort)
    assert all(memory.unlearn(session.user, session.id) for session in history[300:400])
    assert not memory.unlearn(history[300].user, history[300].id) and not memory.unlearn("nobody", "none")
    assert same(memory, never, probes) and memory.drain() == never.drain()


def test_a_shortlist_of_a_quarter_of_the_users_loses_little():
    history, probes = traffic()
    everyone = top1(taught(history), probes)
    assert everyone > 0.5 and top1(taught(history, cohort=10), probes) > everyone - 0.05


def test_history_from_years_ago_is_still_used():
    history, probes = traffic()
    shift = 520 * 7 * DAY
    later = [replace(s, start=s.start + shift, end=s.end + shift, times=[t + shift for t in s.times]) for s in probes]
    assert top1(taught(history + later[:50]), later[50:]) > top1(taught(history + probes[:50]), probes[50:]) - 0.15


def test_the_fusion_learns_from_claims_and_keeps_that_over_a_restart():
    history, probes = traffic()
    memory, restarted = taught(history), taught(history)

    def fit():
        best = [memory.recall(memory.trace(session)).candidates[0] for session in probes]
        return sum(one.probability * (1 if one.user == s.user else -1) for one, s in zip(best, probes, strict=True))

    before = fit()
    for session in probes * 5:
        memory.tune(memory.recall(memory.trace(session), session.user))
    assert fit() > before and not same(memory, restarted, probes)
    restarted.restore(memory.calibration())
    assert same(memory, restarted, probes)


def test_a_memory_names_no_site_or_user():
    blobs = taught(regulars(3, 5)).drain()
    assert not any(word in blob for blob in blobs.values() for word in (b"example", b"site", b"u1/"))


@pytest.mark.parametrize("blob", [b"", b"abc", bytes(range(256)) * 40])
def test_a_damaged_memory_is_refused(blob):
    with pytest.raises(ClickprintError, match="damaged"):
        Ensemble(Calendar()).mirror("ann", blob)
