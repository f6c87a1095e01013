from random import Random

import numpy as np
import pytest

from clickprint.models.alerting.drift import Drift
from clickprint.models.alerting.judge import Case
from clickprint.models.simulation.traffic import START
from clickprint.models.time import DAY, HOUR
from tests.models.alerting.play import Site, regulars, session

LEVEL = 1.5  # One owner in a hundred is above it.


def feed(drift, count, shift=0.0, intruders=0.0, seed=0):
    """The shares of owners and of intruders who raise an alert."""
    rng, alerts = np.random.default_rng(seed), {False: [], True: []}
    for intruder in (rng.random(count) < intruders).tolist():
        ratio = rng.normal(-2 + shift + 5 * intruder, 1.5) - drift.allowance
        alerts[intruder].append(ratio > LEVEL)
        drift.observe(ratio, ratio > LEVEL, daily=2000)
    return [np.mean(alerts[intruder] or [0]) for intruder in (False, True)]


@pytest.fixture
def drift():
    settled = Drift()
    feed(settled, 10_000, seed=1)
    return settled


def test_steady_traffic_gets_next_to_no_allowance(drift):
    assert 0.007 < feed(drift, 10_000)[0] < 0.013 and drift.allowance < 0.2


def test_a_change_in_everybodys_sessions_is_allowed_for_while_it_lasts(drift):
    assert feed(drift, 4000, shift=2)[0] < 0.04  # With no allowance it is 0.16.
    feed(drift, 500)
    assert drift.allowance < 0.2


@pytest.mark.parametrize("share", [0.05, 0.3, 0.6, 0.95])
def test_an_attack_earns_next_to_no_allowance(drift, share):
    assert feed(drift, 4000, intruders=share)[1] > 0.8 and drift.allowance < 0.3


def test_the_allowance_is_bounded(drift):
    for shift in np.linspace(0, 4, 20):
        feed(drift, 300, shift)
    assert 2 < drift.allowance <= 2.5


def test_days_on_which_everybody_strays_lower_the_risk_of_straying():
    site, rng, history = Site(), Random(0), regulars(40, 10, seed=1, sites=(3, 6))
    site.model.submit = lambda job: None
    for one in history:
        site.judge(one)
    usual, calm = {one.user: one.pages[:3] for one in history}, site.scorer.calibration()

    def straying(number):
        user, strange = f"u{number % 40}", [f"{rng.getrandbits(40)}.example" for _ in range(3)]
        return session(user, START + 11 * DAY + number * HOUR // 4, usual[user] + strange)

    for number in range(400):
        site.judge(straying(number))
    account, probe = site.account("u0"), straying(400)
    case = Case(probe, account.risk_state, account.interests)
    allowed_for = site.scorer.score(case).score
    site.scorer.restore(calm)
    assert allowed_for < site.scorer.score(case).score - 0.5
