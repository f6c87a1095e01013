"""How an account stands: its state and its current risk, from the account and its latest finding."""

from typing import Literal, NamedTuple

from msgspec import Struct, msgpack

from clickprint.models.alerting.judge import ENROLMENT
from clickprint.models.findings.records import Finding
from clickprint.models.pipeline.accounts.account import Account
from clickprint.models.state import Entry
from clickprint.models.time import SECOND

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
            max((summary.end for summary in account.latest), default=0),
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


class StandingRow(Struct, array_like=True, omit_defaults=True, gc=False):
    """A user's row in the table `standings`: the little that lists of users are filtered and sorted by.

    Times are in seconds, and `risk` in millionths or else -1. Only a compromised account names its `finding`.
    """

    user: str
    enrolled: bool
    risk: int
    last_session: int
    muted_until: int = 0
    compromised: bool = False
    finding: str | None = None


RISK_UNITS = 1_000_000
decode_standing = msgpack.Decoder(StandingRow).decode


def standing_entry(account: Account) -> Entry | None:
    """The account's row in `standings`. An anonymous client has none, and nor has an erased user."""
    if account.user is None:
        return None
    state = account.risk_state
    risk = -1 if state.risk is None else int(state.risk * RISK_UNITS)
    last = account.latest[-1].end // SECOND if account.latest else 0
    row = StandingRow(account.user, state.learned >= ENROLMENT, risk, last, -(-account.muted_until // SECOND))
    if state.compromised:
        row.compromised, row.finding = True, account.finding
    return Entry(msgpack.encode(row))
