"""An identifier that is handed whole claimed sessions, so that an evaluation can relabel them first."""

from collections import defaultdict
from collections.abc import Callable, Collection

from msgspec import msgpack
from msgspec.structs import replace

from clickprint.models.alerting.records import Assessment
from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.alerting.risk_state import AccountRiskState
from clickprint.models.interests.profile import Interests
from clickprint.models.records import Session


def without_device(session: Session) -> Session:
    return replace(session, client=None, ip=None, user_agent=None, alongside=())


class Trial:
    def __init__(self, new_scorer: Callable[[], RiskScorer]) -> None:
        self._new_scorer, self._scorer = new_scorer, new_scorer()
        self._accounts: dict[str, tuple[AccountRiskState, Interests]] = defaultdict(
            lambda: (AccountRiskState(), Interests())
        )
        self._memories: dict[str, bytes | None] = {}

    def judge(self, session: Session) -> Assessment:
        risk_state, interests = self._accounts[str(session.user)]
        tags = {tag: None for tags in session.tags.values() for tag in tags}
        interests.observe(self._scorer.calendar.day(session.start), tags)
        return self._scorer.judge(session, risk_state, interests)

    def without(self, users: Collection[str]) -> "Trial":
        """A copy that never enrolled these users, made as a worker starts: from what would be stored."""
        self._memories |= self._scorer.drain()
        copy = Trial(self._new_scorer)
        copy._scorer.restore(self._scorer.calibration())
        for user, account in self._accounts.items():
            if user not in users:
                copy._scorer.mirror(user, self._memories.get(user))
                copy._accounts[user] = msgpack.decode(msgpack.encode(account), type=tuple[AccountRiskState, Interests])
        return copy
