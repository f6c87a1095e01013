"""What the risk scorer has learned about its deployment as a whole. It holds no user's name or site."""

import math

from msgspec import Struct, field

from clickprint.models.alerting.naming_gate import NamingGate
from clickprint.models.alerting.policy import Policy
from clickprint.models.alerting.records import Severity
from clickprint.models.alerting.threshold import Threshold
from clickprint.models.time import DAY

# The share of genuine sessions that reach each severity.
RARITY: dict[Severity, float] = {"medium": 1e-2, "high": 1e-3, "critical": 1e-4}

_LEAST_RATE, _MOST_RATE = 1e-7, 0.5
_VOLUME_DAYS = 14
_FURTHER_ALERT = 0.4
_HEAVIER_TAIL = 0.8  # Far out, scores thin out more slowly than a threshold's own prior supposes.


def _severities(margin: float = 0.0) -> list[Threshold]:
    return [Threshold.at(rarity, margin + _HEAVIER_TAIL * math.log(0.01 / rarity)) for rarity in RARITY.values()]


class Calibration(Struct):
    alert: Threshold
    policy: Policy  # The one that `alert` was last settled for.
    severities: list[Threshold] = field(default_factory=_severities)
    naming: NamingGate = field(default_factory=NamingGate)
    sessions: float = 0.0  # Judged in the last `days`, both fading.
    days: float = 0.0
    latest: int | None = None
    fitted: bool = False  # Whether the thresholds are for weights that were fitted on this deployment.

    @classmethod
    def start(cls, policy: Policy) -> "Calibration":
        return cls(Threshold.at(_bounded(policy.budget)), policy)

    def adopt(self, policy: Policy) -> None:
        """A new budget takes effect at once."""
        if policy != self.policy:
            self.policy = policy
            self.alert.settle(self.rate(policy))

    def reset_thresholds(self, margin: float = 0.0) -> None:
        """Start again from the prior, raised by a margin, for scores that are not on the scale of the earlier ones."""
        self.alert = Threshold.at(self.rate(self.policy), margin)
        self.severities = _severities(margin)

    @property
    def daily(self) -> float:
        return self.sessions / max(self.days, 0.25)

    def rate(self, policy: Policy) -> float:
        """The share of claimed sessions that may raise a false alert."""
        if policy.findings_per_day is None:
            return _bounded(policy.budget)
        return _bounded(policy.findings_per_day / (self.daily + 20 * policy.findings_per_day / (1 + self.days) + 1))

    def risk(self, score: float) -> float:
        """From 0 to 1, where a half is the threshold for an alert."""
        return 1 / (1 + math.exp(min(self.alert.level - score, 1000) / 2))

    def severity(self, score: float) -> Severity:
        reached: Severity = "low"
        for severity, threshold in zip(RARITY, self.severities, strict=True):
            if score <= threshold.level:
                break
            reached = severity
        return reached

    def observe(self, time: int, score: float, policy: Policy, in_incident: bool) -> None:
        """A session `in_incident` could only update a finding, so it spends less of the budget."""
        if self.latest is None or time > self.latest:
            passed = min((time - (self.latest or time)) / DAY, 3)
            fade = math.exp(-passed / _VOLUME_DAYS)
            self.sessions, self.days, self.latest = self.sessions * fade, self.days * fade + passed, time
        self.sessions += 1
        daily = self.daily
        weight = 1 if not in_incident else _FURTHER_ALERT if policy.findings_per_day is None else 0
        self.alert.observe(score, self.rate(policy), daily, weight)
        for rarity, threshold in zip(RARITY.values(), self.severities, strict=True):
            threshold.observe(score, rarity, daily)


def _bounded(rate: float) -> float:
    return min(max(rate, _LEAST_RATE), _MOST_RATE)
