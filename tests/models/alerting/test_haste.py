import math

import pytest

from clickprint.models.alerting.judge import Case
from clickprint.models.identification.base import Probe
from clickprint.models.identification.ensemble.model import Ensemble
from clickprint.models.identification.ensemble.params import CLAIMS
from clickprint.models.simulation.traffic import START
from clickprint.models.time import DAY, HOUR, MINUTE, Calendar
from tests.models.alerting.play import Site, regulars, session

DAILY = [START + day * DAY for day in range(9)]


def haste(earlier, start):
    model = Ensemble(Calendar())
    for time in earlier:
        one = session("ann", time, ["a.example"])
        model.learn("ann", one.id, model.features(one))
    return model.score(Probe(model.features(session("ann", start, ["a.example"])), "ann")).haste


@pytest.mark.parametrize(("hours", "sooner"), [(24, 1), (6, 4), (96, 1 / 4)])
def test_haste_is_the_log_of_the_usual_pause_over_the_latest(hours, sooner):
    expected = CLAIMS.per_haste * math.log(sooner) * 8 / (8 + 2)
    assert haste(DAILY, DAILY[-1] + hours * HOUR) == pytest.approx(expected)


def test_haste_is_bounded_both_ways():
    assert haste(DAILY, DAILY[-1] + 31 * MINUTE) == pytest.approx(CLAIMS.per_haste * CLAIMS.most_haste)
    assert haste(DAILY, DAILY[-1] + 900 * DAY) == haste(DAILY, DAILY[-1] + 30 * DAY) < 0


def test_one_earlier_session_shows_no_usual_pause():
    assert haste(DAILY[:1], START + HOUR) == 0


def test_sessions_side_by_side_on_two_devices_make_no_pause():
    both = [*DAILY, *(time + 5 * MINUTE for time in DAILY)]
    assert haste(both, DAILY[-1] + 10 * MINUTE) == pytest.approx(0, abs=0.01)


def test_a_session_from_an_older_log_is_compared_with_those_before_it():
    assert haste(DAILY, DAILY[4] + 6 * HOUR) == haste(DAILY[:5], DAILY[4] + 6 * HOUR) > 0


def test_a_long_pause_does_not_speak_for_an_account_with_a_confirmed_intruder():
    site, history = Site(), regulars(8, 10)
    for one in history:
        site.judge(one)
    late = session("u0", START + 25 * DAY, ["a.example"])

    def late_haste():
        return site.scorer.score(Case(late, site.account("u0").risk_state, None)).scores.haste

    site.judge(session("u0", START + 11 * DAY, [f"strange{number}.example" for number in range(9)]))
    assert late_haste() < -0.5
    site.rule("intruder", "u0", site.id)
    assert late_haste() == 0


def test_haste_is_evidence_in_an_alert_and_does_not_count_for_a_challenge():
    site, history = Site(), regulars(8, 10)
    for one in history:
        site.judge(one)
    last = max(one.end for one in history if one.user == "u0")
    odd = session("u0", last + HOUR, [f"strange{number}.example" for number in range(9)])
    account = site.account("u0")
    scored = site.scorer.score(Case(odd, account.risk_state, None))
    assert scored.score > scored.as_request == pytest.approx(scored.scores.logit)
    assert {one.kind: one.weight for one in site.judge(odd).evidence}["haste"] == round(scored.scores.haste, 2)
