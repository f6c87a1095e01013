"""How an account stands: its state and its current risk, from the account and its latest finding."""

from typing import Literal, NamedTuple

from clickprint.models.alerting.risk_scorer import ENROLMENT
from clickprint.models.findings.records import Finding
from clickprint.models.pipeline.account import Account

State = Literal["unknown", "enrolling", "normal", "alerted", "compromised"]


class Standing(NamedTuple):
    """All that the state and the risk depend on, but for whether the finding is open: it can expire by itself."""

    enrolled: bool
    compromised: bool
    own_risk: float | None
    finding: str | None
    finding_risk: float
    last_session: int
    muted_until: int

    @classmethod
    def of(cls, account: Account, finding: Finding | None) -> "Standing":
        """The standing of an account whose latest finding is this one."""
        return cls(
            account.risk_state.learned >= ENROLMENT,
            account.risk_state.compromised,
            account.risk_state.risk,
            account.finding,
            finding.risk if finding else 0,
            max((summary.end for summary in account.visits), default=0),
            account.muted_until,
        )

    def state(self, alerted: bool) -> State:
        """`alerted` says that the finding is open. A new one does not end `compromised`: only the owner does."""
        if self.compromised:
            return "compromised"
        return "alerted" if alerted else "normal" if self.enrolled else "enrolling"

    def risk(self, alerted: bool) -> float | None:
        """That of the recent sessions, and at least the finding's while the account is alerted or compromised."""
        return max(self.own_risk or 0, self.finding_risk) if alerted or self.compromised else self.own_risk
