"""Verdicts: score a session first, then learn it or hold it back."""

import math
from collections.abc import Collection

from clickprint.models.days import Calendar
from clickprint.models.interests.profile import Interests
from clickprint.models.interests.tagger import Tagger
from clickprint.models.judge.dossier import Dossier
from clickprint.models.judge.policy import Policy
from clickprint.models.memory import Memory, Suspect
from clickprint.models.records import MINUTE, Evidence, Judgement, Session

CHECKPOINTS = (2 * MINUTE, 10 * MINUTE)
ENROLMENT = 5


class Identifier:
    def __init__(self, memory: Memory, policy: Policy, tagger: Tagger, calendar: Calendar) -> None:
        self.memory, self.policy, self.tagger, self.calendar = memory, policy, tagger, calendar

    def judge(self, session: Session, dossier: Dossier | None, interests: Interests | None) -> Judgement:
        trace = self.memory.trace(session)
        if session.user is None or dossier is None:
            best = self.memory.recall(trace).candidates
            return Judgement("identified" if best and best[0].probability > 0.9 else "unknown", None, best)
        judgement = self._assess(session, trace, dossier)
        dossier.risk = judgement.risk
        self.confirm(session.user, dossier, [s.id for s in dossier.held if s.time + self.policy.hold < session.end])
        if judgement.verdict == "mismatch":
            dossier.held.append(Suspect(session.id, session.end, trace, 0.0))
        else:
            self.memory.learn(session.user, session.id, trace)
            dossier.learned += 1
        return judgement

    def glance(self, session: Session, dossier: Dossier, interests: Interests) -> Judgement | None:
        judgement = self._assess(session, self.memory.trace(session), dossier)
        return judgement if (judgement.risk or 0) > 0.99 else None

    def confirm(self, user: str, dossier: Dossier, session_ids: Collection[str]) -> None:
        for held in [s for s in dossier.held if s.id in session_ids]:
            dossier.held.remove(held)
            self.memory.learn(user, held.id, held.trace)
            dossier.learned += 1

    def disown(self, user: str, dossier: Dossier, session_ids: Collection[str]) -> None:
        kept = [s for s in dossier.held if s.id not in session_ids]
        unlearned = sum(self.memory.unlearn(user, session_id) for session_id in session_ids)
        dossier.refused += len(dossier.held) - len(kept) + unlearned
        dossier.learned -= unlearned
        dossier.held = kept

    def drain(self) -> dict[str, bytes | None]:
        return self.memory.drain()

    def mirror(self, user: str, blob: bytes | None) -> None:
        self.memory.mirror(user, blob)

    def calibration(self) -> bytes:
        return self.memory.calibration()

    def restore(self, blob: bytes) -> None:
        self.memory.restore(blob)

    def _assess(self, session: Session, trace: bytes, dossier: Dossier) -> Judgement:
        recall = self.memory.recall(trace, session.user)
        if dossier.learned < ENROLMENT:
            return Judgement("enrolling", None, recall.candidates)
        risk = 1 / (1 + math.exp(-recall.surprise))
        if risk < 0.97:
            return Judgement("match", risk, recall.candidates)
        evidence = [Evidence("sites", recall.surprise, "the sites are unlike this user's")]
        return Judgement("mismatch", risk, recall.candidates, evidence, "medium", "The sites are unlike this user's.")
