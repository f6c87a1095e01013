"""What the risk scorer has learned about its deployment as a whole. It holds no user's name or site."""

import math

from msgspec import Struct, field

from clickprint.models.alerting.drift import Drift
from clickprint.models.alerting.naming_gate import NamingGate
from clickprint.models.alerting.policy import Policy
from clickprint.models.alerting.records import Severity
from clickprint.models.alerting.routes import Routes
from clickprint.models.alerting.threshold import PliantThreshold, Threshold
from clickprint.models.identification.base import PRIOR_LOGIT
from clickprint.models.time import DAY

# The share of genuine sessions that reach each severity.
RARITY: dict[Severity, float] = {"medium": 1e-2, "high": 1e-3, "critical": 1e-4}

_LEAST_RATE, _MOST_RATE = 1e-7, 0.5
_VOLUME_DAYS = 14
_FURTHER_ALERT = 0.4
_ALERTED_CHALLENGED = 0.6  # The share of owners' mismatches that were challenged on the way.
_FIRST_YOUNG_MARGIN = 0.9  # Young accounts often show a second device.
_FIRST_CHALLENGE_MARGIN = -0.8  # Until owners have been seen to change devices, a wholly strange one is challenged.
# Where little can be told, the budget is not spent on sessions that look about as much like the owner's as not.
_LEAST_LEVEL, _LEAST_YOUNG_LEVEL, _LEAST_CHALLENGE_LEVEL = PRIOR_LOGIT + 0.5, PRIOR_LOGIT + 2, PRIOR_LOGIT + 1
_HEAVIER_TAIL = 0.8  # Far out, scores thin out more slowly than a threshold's own prior supposes.


def _severities() -> list[Threshold]:
    return [Threshold.at(rarity, _HEAVIER_TAIL * math.log(0.01 / rarity)) for rarity in RARITY.values()]


class Calibration(Struct):
    """Young accounts have a threshold of their own, so that neither they nor the others spend the other's budget.

    So have requests at guarded pages, apart from other requests.
    """

    alert: Threshold
    policy: Policy  # The one that the thresholds were last settled for.
    severities: list[Threshold] = field(default_factory=_severities)
    naming: NamingGate = field(default_factory=NamingGate)
    sessions: float = 0.0  # Judged in the last `days`, both fading.
    days: float = 0.0
    latest: int | None = None
    fitted: bool = False  # Whether the thresholds are for weights that were fitted on this deployment.
    young_alert: PliantThreshold = field(default_factory=lambda: _young_alert(Policy().budget))
    challenges: list[PliantThreshold] = field(default_factory=lambda: _challenges(Policy()))
    routes: Routes = field(default_factory=Routes)
    drift: Drift = field(default_factory=Drift)  # Of the accounts that are not young.

    @classmethod
    def start(cls, policy: Policy) -> "Calibration":
        rate = _bounded(policy.budget)
        return cls(Threshold.at(rate), policy, young_alert=_young_alert(rate), challenges=_challenges(policy))

    def adopt(self, policy: Policy) -> None:
        """A new budget takes effect at once."""
        if policy != self.policy:
            self.policy = policy
            for threshold in self.alert, self.young_alert:
                threshold.settle(self.rate(policy))
            for threshold in self.challenges:
                threshold.settle(_challenge_rate(policy))

    def reset_thresholds(self) -> None:
        """Start again from the prior, for scores that are not on the scale of the earlier ones."""
        self.alert, self.young_alert = Threshold.at(rate := self.rate(self.policy)), _young_alert(rate)
        self.severities, self.challenges, self.drift = _severities(), _challenges(self.policy), Drift()

    def alert_level(self, young: bool) -> float:
        """The score above which a session raises an alert."""
        if young:
            return _within(self.young_alert.level, _LEAST_YOUNG_LEVEL, self.rate(self.policy))
        return max(self.alert.level, _LEAST_LEVEL)

    def challenge_level(self, guarded: bool) -> float:
        """The score above which a request is challenged."""
        return _within(self.challenges[guarded].level, _LEAST_CHALLENGE_LEVEL, self.policy.challenge_budget)

    @property
    def daily(self) -> float:
        return self.sessions / max(self.days, 0.25)

    def rate(self, policy: Policy) -> float:
        """The share of claimed sessions that may raise a false alert."""
        if policy.findings_per_day is None:
            return _bounded(policy.budget)
        return _bounded(policy.findings_per_day / (self.daily + 20 * policy.findings_per_day / (1 + self.days) + 1))

    def severity(self, score: float) -> Severity:
        reached: Severity = "low"
        for severity, threshold in zip(RARITY, self.severities, strict=True):
            if score <= threshold.level:
                break
            reached = severity
        return reached

    def observe(self, time: int, score: float, policy: Policy, young: bool, in_incident: bool) -> None:
        """A session `in_incident` could only update a finding, so it spends less of the budget."""
        if self.latest is None or time > self.latest:
            passed = min((time - (self.latest or time)) / DAY, 3)
            fade = math.exp(-passed / _VOLUME_DAYS)
            self.sessions, self.days, self.latest = self.sessions * fade, self.days * fade + passed, time
        self.sessions += 1
        daily = self.daily
        weight = 1 if not in_incident else _FURTHER_ALERT if policy.findings_per_day is None else 0
        (self.young_alert if young else self.alert).observe(score, self.rate(policy), daily, weight)
        for rarity, threshold in zip(RARITY.values(), self.severities, strict=True):
            threshold.observe(score, rarity, daily)

    def observe_request(self, score: float, policy: Policy, guarded: bool) -> None:
        """Take the score of a session at its first guarded page, or the highest at its other pages.

        Only sessions that end as a match count, since attacks can be a large share of these requests for good.
        """
        self.challenges[guarded].observe(score, _challenge_rate(policy), self.daily)


def risk(score: float, level: float) -> float:
    """From 0 to 1, where a half is the level."""
    return 1 / (1 + math.exp(min(level - score, 1000) / 2))


def _within(level: float, least: float, rate: float) -> float:
    """At most one owner in n has a likelihood ratio of n. So a rate needs no higher level, and no attack gets one."""
    return min(max(level, least), PRIOR_LOGIT - math.log(rate))


def _young_alert(rate: float) -> PliantThreshold:
    return PliantThreshold.at(rate, _FIRST_YOUNG_MARGIN)


def _challenges(policy: Policy) -> list[PliantThreshold]:
    """For unguarded pages, and for guarded ones."""
    return [PliantThreshold.at(_challenge_rate(policy), _FIRST_CHALLENGE_MARGIN) for _ in range(2)]


def _challenge_rate(policy: Policy) -> float:
    """Among the sessions that match. It leaves room for the others, and for noise, since the budget is a ceiling."""
    budget = policy.challenge_budget
    return _bounded(max(0.87 * budget - _ALERTED_CHALLENGED * policy.budget, 0.4 * budget))


def _bounded(rate: float) -> float:
    return min(max(rate, _LEAST_RATE), _MOST_RATE)
