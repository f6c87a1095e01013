import numpy as np
import pytest

from clickprint.models.alerting.calibration import Calibration, risk
from clickprint.models.alerting.policy import Policy
from clickprint.models.time import DAY


class Stream:
    def __init__(self, daily=500, **policy):
        self.policy, self.step, self.time = Policy(**policy), DAY // daily, 0
        self.calibration, self.rng = Calibration.start(self.policy), np.random.default_rng(0)

    def feed(self, count, mean=-4.0, spread=2.0, intruders=0.0):
        """The severities of the genuine sessions' alerts, and the share of the intruders caught."""
        alerts, caught = [], []
        for intruder in self.rng.random(count) < intruders:
            score = self.rng.normal(mean + 3.5 * spread * intruder, spread)
            if intruder:
                caught.append(score > self.calibration.alert.level)
            elif score > self.calibration.alert.level:
                alerts.append(self.calibration.severity(score))
            self.time += self.step
            self.calibration.observe(self.time, score, self.policy, young=False, in_incident=False)
        return alerts, np.mean(caught or [0])


@pytest.mark.parametrize(("mean", "spread"), [(-4, 2), (-10, 1), (2, 2), (-2, 0.5)])
@pytest.mark.parametrize("budget", [0.002, 0.01, 0.05])
def test_the_budget_holds_whatever_the_scores_are_like(budget, mean, spread):
    stream = Stream(budget=budget)
    stream.feed(int(30 / budget), mean, spread)
    assert 65 < len(stream.feed(int(100 / budget), mean, spread)[0]) < 140


def test_findings_per_day_sets_the_rate():
    stream = Stream(daily=1000, findings_per_day=3)
    stream.feed(10_000)
    assert 60 < len(stream.feed(30_000)[0]) < 125


def test_high_is_one_session_in_a_thousand():
    stream = Stream(daily=5000)
    stream.feed(20_000)
    alerts, _ = stream.feed(60_000)
    assert 35 < alerts.count("high") + alerts.count("critical") < 85 and alerts.count("critical") < 15


@pytest.mark.parametrize("share", [0.05, 0.3, 0.9])
def test_a_wave_of_takeovers_does_not_raise_the_threshold(share):
    stream = Stream()
    stream.feed(5000)
    before = stream.calibration.alert.level
    _, caught = stream.feed(1000, intruders=share)
    assert stream.calibration.alert.level < before + 0.5 and caught > 0.82


def test_a_lasting_change_is_followed():
    stream = Stream()
    stream.feed(5000)
    stream.feed(8000, mean=-1)
    assert len(stream.feed(5000, mean=-1)[0]) < 100


def test_risk_rises_with_the_score_without_ties():
    risks = [risk(score, -2) for score in np.linspace(-40, 40, 500)]
    assert risks == sorted(set(risks)) and risks[0] > 0 and risks[-1] < 1
