"""Verdicts: score a session first, then learn it or hold it back."""

from collections.abc import Collection

from msgspec import Struct, msgpack

from clickprint.models.days import Calendar
from clickprint.models.interests.profile import Interests
from clickprint.models.interests.tagger import Tagger
from clickprint.models.judge.calibration import Calibration
from clickprint.models.judge.devices import Marks, marks_of
from clickprint.models.judge.dossier import SUSPECT, Dossier, Doubted, in_incident
from clickprint.models.judge.explain import Explanation, summary
from clickprint.models.judge.policy import Policy
from clickprint.models.memory import PRIOR, Memory, Recall
from clickprint.models.records import MINUTE, Judgement, Session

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
    suspects: list[Doubted]
    recall: Recall
    signs: dict[str, float]
    doubt: float
    incident: bool


class Identifier:
    def __init__(self, memory: Memory, policy: Policy, tagger: Tagger, calendar: Calendar) -> None:
        self.memory, self.policy, self.tagger, self.calendar = memory, policy, tagger, calendar
        self._calibration = Calibration.start(policy)

    def judge(self, session: Session, dossier: Dossier | None, interests: Interests | None) -> Judgement:
        """The verdict on a closed session. A claimed one is then learned or held, and changes the dossier."""
        calibration = self._calibration
        if session.user is None or dossier is None:
            best = self.memory.recall(self.memory.trace(session)).candidates
            named = best and calibration.naming.names(best[0].probability)
            return Judgement("identified" if named else "unknown", None, best)

        if dossier.held:
            expired = [held.id for held in dossier.held if held.end + self.policy.hold < session.start]
            self._learn_held(session.user, dossier, expired)
        hearing = self._hear(session.user, session, dossier)
        best = hearing.recall.candidates
        if dossier.learned < ENROLMENT:
            self._learn(hearing, dossier, trusted=True)
            return Judgement("enrolling", None, best)

        alerted, risk = hearing.doubt > calibration.alert.level, calibration.risk(hearing.doubt)
        judgement = self._mismatch(hearing, interests) if alerted else Judgement("match", risk, best)
        self._keep(hearing, dossier, alerted)
        self._calibrate(hearing, dossier)
        recent = [
            s.doubt
            for s in dossier.suspects
            if not s.later and s.id != session.id and s.end + self.policy.hold > session.end
        ]
        dossier.risk = max([risk, *map(calibration.risk, recent)])
        return judgement

    def glance(self, session: Session, dossier: Dossier, interests: Interests) -> Judgement | None:
        """A mismatch, if an open session is already plainly wrong. Otherwise nothing changes, the dossier included."""
        if session.user is None or dossier.learned < ENROLMENT or session.id in dossier.early:
            return None
        familiar = self.memory.familiar(session.user, list(session.tags))
        if familiar and familiar.count(False) < _UNFAMILIAR * len(familiar) and not in_incident(dossier.suspects):
            return None
        hearing = self._hear(session.user, session, dossier)
        hearing.doubt -= _PLAINLY
        if hearing.doubt <= self._calibration.alert.level:
            return None
        dossier.early = dict([*dossier.early.items(), (session.id, hearing.doubt)][-_EARLY:])
        return self._mismatch(hearing, interests)

    def confirm(self, user: str, dossier: Dossier, session_ids: Collection[str]) -> None:
        """It was the user: learn these sessions if they are held, and clear the doubt."""
        self._learn_held(user, dossier, session_ids)
        self._settle(dossier, session_ids)

    def disown(self, user: str, dossier: Dossier, session_ids: Collection[str]) -> None:
        """It was an intruder: drop these sessions, whether held or learned."""
        dossier.refused += len(dossier.release(session_ids))
        for session_id in session_ids:
            dossier.devices.unlearn(session_id)
            if self.memory.unlearn(user, session_id):
                dossier.learned, dossier.refused = dossier.learned - 1, dossier.refused + 1
        self._settle(dossier, session_ids)

    def drain(self) -> dict[str, bytes | None]:
        """The whole memory of each user whose memory changed since the last call."""
        return self.memory.drain()

    def mirror(self, user: str, blob: bytes | None) -> None:
        """Take a user's memory from the store. None erases the user."""
        self.memory.mirror(user, blob)

    def calibration(self) -> bytes:
        self._calibration.memory = self.memory.calibration()
        return msgpack.encode(self._calibration)

    def restore(self, blob: bytes) -> None:
        self._calibration = msgpack.decode(blob, type=Calibration)
        self._calibration.adopt(self.policy)
        self.memory.restore(self._calibration.memory)

    def _hear(self, user: str, session: Session, dossier: Dossier) -> _Hearing:
        trace, marks = self.memory.trace(session), marks_of(session)
        suspects = dossier.suspects_for(marks, session.start)
        recall = self.memory.recall(trace, user, suspects)
        signs = dossier.devices.weigh(marks, recall.doubt - max(self._calibration.alert.level - _ODD, PRIOR))
        doubt = recall.doubt + sum(signs.values())
        return _Hearing(user, session, trace, marks, suspects, recall, signs, doubt, in_incident(suspects))

    def _mismatch(self, hearing: _Hearing, interests: Interests | None) -> Judgement:
        pages = list(dict.fromkeys(hearing.session.pages))
        familiar = self.memory.familiar(hearing.user, pages) or [True] * len(pages)
        unfamiliar = [page for page, known in zip(pages, familiar, strict=True) if not known]
        explanation = Explanation(hearing.session, hearing.recall, unfamiliar, interests, self.tagger, self.calendar)
        evidence = explanation.evidence(hearing.recall.causes() | hearing.signs)
        risk, severity = self._calibration.risk(hearing.doubt), self._calibration.severity(hearing.doubt)
        return Judgement("mismatch", risk, hearing.recall.candidates, evidence, severity, summary(evidence))

    def _keep(self, hearing: _Hearing, dossier: Dossier, alerted: bool) -> None:
        session, doubted = hearing.session, None
        if alerted or hearing.doubt > SUSPECT:
            doubted = Doubted(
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
                new_client=dossier.is_new(hearing.marks),
                alerted=alerted,
            )
        if doubted and alerted:
            dossier.hold(doubted)
        else:
            self._learn(hearing, dossier, trusted=doubted is None)
        dossier.move_on(hearing.suspects, doubted, session.start)

    def _calibrate(self, hearing: _Hearing, dossier: Dossier) -> None:
        calibration = self._calibration
        doubt = max(hearing.doubt, dossier.early.pop(hearing.session.id, hearing.doubt))
        calibration.observe(hearing.session.end, doubt, self.policy, hearing.incident)
        if best := hearing.recall.candidates:
            calibration.naming.observe(best[0].probability, best[0].user == hearing.user)

    def _learn(self, hearing: _Hearing, dossier: Dossier, trusted: bool) -> None:
        self.memory.tune(hearing.recall)
        self.memory.learn(hearing.user, hearing.session.id, hearing.trace)
        dossier.learned += 1
        if trusted:
            dossier.devices.learn(hearing.marks, hearing.session.id)

    def _learn_held(self, user: str, dossier: Dossier, session_ids: Collection[str]) -> None:
        for held in dossier.release(session_ids):
            self.memory.learn(user, held.id, held.trace)
            dossier.devices.learn(held.marks, held.id)
            dossier.learned += 1

    def _settle(self, dossier: Dossier, session_ids: Collection[str]) -> None:
        """An analyst has ruled on these sessions, and so on those that led up to them."""
        ruled = {*session_ids, *(earlier for s in dossier.suspects if s.id in session_ids for earlier in s.follows)}
        dossier.suspects = [suspect for suspect in dossier.suspects if suspect.id not in ruled]
        if dossier.risk is not None:
            doubts = [suspect.doubt for suspect in dossier.suspects if not suspect.later]
            dossier.risk = min(dossier.risk, max(map(self._calibration.risk, doubts), default=0.0))
