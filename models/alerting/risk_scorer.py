"""Verdicts: score a session first, then learn it or hold it back."""

from collections.abc import Collection

from msgspec import Struct, msgpack

from clickprint.models.alerting.calibration import Calibration
from clickprint.models.alerting.devices import Marks, marks_of
from clickprint.models.alerting.explain import Explanation, summary
from clickprint.models.alerting.policy import Policy
from clickprint.models.alerting.records import Assessment
from clickprint.models.alerting.risk_state import SUSPECT, AccountRiskState, SuspiciousSession, in_incident
from clickprint.models.identification.base import PRIOR, Recall, UserModel
from clickprint.models.interests.profile import Interests
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.records import Session
from clickprint.models.time import MINUTE, Calendar

CHECKPOINTS = (2 * MINUTE, 6 * MINUTE, 20 * MINUTE)  # The ages at which an open session gets a glance.
ENROLMENT = 5  # Sessions learned before an account's are judged.

_ODD = 2.0  # Devices count only when behaviour alone comes this near the threshold.
_PLAINLY = 1.0  # Taken off the doubt in an open session, since only part of it is seen, and several times.
_UNFAMILIAR = 0.4  # An open session is scored only if this share of its pages is new to the user, or doubt remains.
_EARLY = 8


class _Hearing(Struct):
    """A claimed session, scored."""

    user: str
    session: Session
    trace: bytes
    marks: Marks
    suspects: list[SuspiciousSession]
    recall: Recall
    signs: dict[str, float]
    doubt: float
    incident: bool


class RiskScorer:
    def __init__(self, memory: UserModel, policy: Policy, tagger: Tagger, calendar: Calendar) -> None:
        self.memory, self.policy, self.tagger, self.calendar = memory, policy, tagger, calendar
        self._calibration = Calibration.start(policy)

    def judge(self, session: Session, risk_state: AccountRiskState | None, interests: Interests | None) -> Assessment:
        """The verdict on a closed session. A claimed one is then learned or held, and changes the dossier."""
        calibration = self._calibration
        if session.user is None or risk_state is None:
            best = self.memory.recall(self.memory.trace(session)).candidates
            named = best and calibration.naming.names(best[0].probability)
            return Assessment("identified" if named else "unknown", None, best)

        if risk_state.held:
            expired = [held.id for held in risk_state.held if held.end + self.policy.hold < session.start]
            self._learn_held(session.user, risk_state, expired)
        hearing = self._hear(session.user, session, risk_state)
        best = hearing.recall.candidates
        if risk_state.learned < ENROLMENT:
            self._learn(hearing, risk_state, trusted=True)
            return Assessment("enrolling", None, best)

        alerted, risk = hearing.doubt > calibration.alert.level, calibration.risk(hearing.doubt)
        assessment = self._mismatch(hearing, interests) if alerted else Assessment("match", risk, best)
        self._keep(hearing, risk_state, alerted)
        self._calibrate(hearing, risk_state)
        recent = [
            s.doubt
            for s in risk_state.suspects
            if not s.later and s.id != session.id and s.end + self.policy.hold > session.end
        ]
        risk_state.risk = max([risk, *map(calibration.risk, recent)])
        return assessment

    def score_open_session(
        self, session: Session, risk_state: AccountRiskState, interests: Interests
    ) -> Assessment | None:
        """A mismatch, if an open session is already plainly wrong. Otherwise nothing changes, the dossier included."""
        if session.user is None or risk_state.learned < ENROLMENT or session.id in risk_state.early:
            return None
        familiar = self.memory.familiar(session.user, list(session.tags))
        if familiar and familiar.count(False) < _UNFAMILIAR * len(familiar) and not in_incident(risk_state.suspects):
            return None
        hearing = self._hear(session.user, session, risk_state)
        hearing.doubt -= _PLAINLY
        if hearing.doubt <= self._calibration.alert.level:
            return None
        risk_state.early = dict([*risk_state.early.items(), (session.id, hearing.doubt)][-_EARLY:])
        return self._mismatch(hearing, interests)

    def mark_owner(self, user: str, risk_state: AccountRiskState, session_ids: Collection[str]) -> None:
        """It was the user: learn these sessions if they are held, and clear the doubt."""
        self._learn_held(user, risk_state, session_ids)
        self._settle(risk_state, session_ids)

    def mark_intruder(self, user: str, risk_state: AccountRiskState, session_ids: Collection[str]) -> None:
        """It was an intruder: drop these sessions, whether held or learned."""
        risk_state.refused += len(risk_state.release(session_ids))
        for session_id in session_ids:
            risk_state.devices.unlearn(session_id)
            if self.memory.unlearn(user, session_id):
                risk_state.learned, risk_state.refused = risk_state.learned - 1, risk_state.refused + 1
        self._settle(risk_state, session_ids)

    def drain(self) -> dict[str, bytes | None]:
        """The whole memory of each user whose memory changed since the last call."""
        return self.memory.drain()

    def mirror(self, user: str, blob: bytes | None) -> None:
        """Take a user's memory from the store. None erases the user."""
        self.memory.mirror(user, blob)

    def erase(self, user: str) -> None:
        """Drop a user's history."""
        self.memory.mirror(user, None)

    def calibration(self) -> bytes:
        self._calibration.memory = self.memory.calibration()
        return msgpack.encode(self._calibration)

    def restore(self, blob: bytes) -> None:
        self._calibration = msgpack.decode(blob, type=Calibration)
        self._calibration.adopt(self.policy)
        self.memory.restore(self._calibration.memory)

    def _hear(self, user: str, session: Session, risk_state: AccountRiskState) -> _Hearing:
        trace, marks = self.memory.trace(session), marks_of(session)
        suspects = risk_state.suspects_for(marks, session.start)
        recall = self.memory.recall(trace, user, suspects)
        signs = risk_state.devices.weigh(marks, recall.doubt - max(self._calibration.alert.level - _ODD, PRIOR))
        doubt = recall.doubt + sum(signs.values())
        return _Hearing(user, session, trace, marks, suspects, recall, signs, doubt, in_incident(suspects))

    def _mismatch(self, hearing: _Hearing, interests: Interests | None) -> Assessment:
        pages = list(dict.fromkeys(hearing.session.pages))
        familiar = self.memory.familiar(hearing.user, pages) or [True] * len(pages)
        unfamiliar = [page for page, known in zip(pages, familiar, strict=True) if not known]
        explanation = Explanation(hearing.session, hearing.recall, unfamiliar, interests, self.tagger, self.calendar)
        evidence = explanation.evidence(hearing.recall.causes() | hearing.signs)
        risk, severity = self._calibration.risk(hearing.doubt), self._calibration.severity(hearing.doubt)
        return Assessment("mismatch", risk, hearing.recall.candidates, evidence, severity, summary(evidence))

    def _keep(self, hearing: _Hearing, risk_state: AccountRiskState, alerted: bool) -> None:
        session, doubted = hearing.session, None
        if alerted or hearing.doubt > SUSPECT:
            doubted = SuspiciousSession(
                *(
                    session.id,
                    session.start,
                    hearing.trace,
                    hearing.doubt,
                    hearing.recall.follows,
                    hearing.recall.notes,
                ),
                end=session.end,
                marks=hearing.marks,
                new_client=risk_state.is_new(hearing.marks),
                alerted=alerted,
            )
        if doubted and alerted:
            risk_state.hold(doubted)
        else:
            self._learn(hearing, risk_state, trusted=doubted is None)
        risk_state.move_on(hearing.suspects, doubted, session.start)

    def _calibrate(self, hearing: _Hearing, risk_state: AccountRiskState) -> None:
        calibration = self._calibration
        doubt = max(hearing.doubt, risk_state.early.pop(hearing.session.id, hearing.doubt))
        calibration.observe(hearing.session.end, doubt, self.policy, hearing.incident)
        if best := hearing.recall.candidates:
            calibration.naming.observe(best[0].probability, best[0].user == hearing.user)

    def _learn(self, hearing: _Hearing, risk_state: AccountRiskState, trusted: bool) -> None:
        self.memory.tune(hearing.recall)
        self.memory.learn(hearing.user, hearing.session.id, hearing.trace)
        risk_state.learned += 1
        if trusted:
            risk_state.devices.learn(hearing.marks, hearing.session.id)

    def _learn_held(self, user: str, risk_state: AccountRiskState, session_ids: Collection[str]) -> None:
        for held in risk_state.release(session_ids):
            self.memory.learn(user, held.id, held.trace)
            risk_state.devices.learn(held.marks, held.id)
            risk_state.learned += 1

    def _settle(self, risk_state: AccountRiskState, session_ids: Collection[str]) -> None:
        """An analyst has ruled on these sessions, and so on those that led up to them."""
        ruled = {*session_ids, *(earlier for s in risk_state.suspects if s.id in session_ids for earlier in s.follows)}
        risk_state.suspects = [suspect for suspect in risk_state.suspects if suspect.id not in ruled]
        if risk_state.risk is not None:
            doubts = [suspect.doubt for suspect in risk_state.suspects if not suspect.later]
            risk_state.risk = min(risk_state.risk, max(map(self._calibration.risk, doubts), default=0.0))
