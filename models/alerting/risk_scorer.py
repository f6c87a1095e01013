"""From a model's scores to verdicts. Sessions are scored in batches, and then assessed and learned in turn."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import Protocol

from msgspec import Struct, msgpack
from msgspec.structs import replace
from xxhash import xxh32_intdigest

from clickprint.models.alerting.calibration import Calibration
from clickprint.models.alerting.explain import Explanation, summary
from clickprint.models.alerting.histories import Histories
from clickprint.models.alerting.policy import Policy
from clickprint.models.alerting.records import Assessment
from clickprint.models.alerting.risk_state import SUSPECT_RATIO, AccountRiskState, SuspiciousSession
from clickprint.models.identification.base import PRIOR_LOGIT, Probe, Scores, UserModel
from clickprint.models.interests.profile import Interests
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.records import Ruling, Session
from clickprint.models.time import MINUTE, Calendar

CHECKPOINTS = (2 * MINUTE, 6 * MINUTE, 20 * MINUTE)  # The ages at which an open session gets an early check.
ENROLMENT = 5  # Sessions learned before an account's are judged.

_EARLY_MARGIN = 1.0  # Taken off an open session's score, since only part of it is seen, and several times.
_UNFAMILIAR = 0.4  # The share of an open session's pages that must be new to the user, for that to prompt a check.
_FEWEST_UNFAMILIAR = 3
_MOST_EARLY = 8
_PLAINLY_OWNER = PRIOR_LOGIT - 1


class KnownSession(Protocol):
    """What an account keeps of each closed session."""

    id: str
    client: str | None
    end: int
    ruling: Ruling | None


class Case(Struct, gc=False):
    """A session to score, with its account's state. That of an anonymous session is not used."""

    session: Session
    state: AccountRiskState
    interests: Interests
    closed: bool = True


class ScoredSession(Struct, gc=False):
    case: Case
    scores: Scores
    score: float  # What is compared with the alert threshold.


class RiskScorer:
    def __init__(self, model: UserModel, policy: Policy, tagger: Tagger, calendar: Calendar) -> None:
        self.model, self.policy, self.tagger, self.calendar = model, policy, tagger, calendar
        self.histories = Histories(model)
        self._calibration = Calibration.start(policy)

    def worth_checking(self, session: Session, state: AccountRiskState) -> bool:
        """Whether an open session shows enough that is new to be scored."""
        if session.user is None or state.learned < ENROLMENT or session.id in state.early:
            return False
        self.histories.need([session.user])
        familiar = self.model.familiar(session.user, list(session.tags))
        if not familiar or familiar.count(False) >= max(_UNFAMILIAR * len(familiar), _FEWEST_UNFAMILIAR):
            return True
        return state.in_incident(session.start) or bool(self.model.new_devices(session.user, session))

    def score(self, cases: Sequence[Case]) -> list[ScoredSession]:
        """Score sessions, and change nothing."""
        self.histories.need([case.session.user for case in cases])
        probes, daily = [], self._calibration.daily
        for case, features in zip(cases, self.model.features([case.session for case in cases]), strict=True):
            session = case.session
            suspects = [one for one in case.state.suspects_at(session.start) if one.id != session.id]
            example = case.closed and _is_sample(session) and self.model.wants_example(session, daily)
            probes.append(Probe(features, session.user, suspects, bool(session.alongside), example))
        return [
            ScoredSession(case, scores, scores.logit - (0 if case.closed else _EARLY_MARGIN))
            for case, scores in zip(cases, self.model.score(probes), strict=True)
        ]

    def assess(self, scored: ScoredSession) -> Assessment:
        """The verdict on a scored session. This changes nothing."""
        calibration, best = self._calibration, scored.scores.candidates
        if (user := scored.case.session.user) is None:
            named = best and calibration.naming.names(best[0].probability)
            return Assessment("identified" if named else "unknown", None, best)
        if scored.case.state.learned < ENROLMENT:
            return Assessment("enrolling", None, best)
        if scored.score <= calibration.alert.level:
            return Assessment("match", calibration.risk(scored.score), best)
        return self._mismatch(user, scored)

    def learn(self, scored: ScoredSession, assessment: Assessment) -> None:
        """Act on a verdict: learn a closed, claimed session or hold it back, and spend the alert budget."""
        session, state, alerted = scored.case.session, scored.case.state, assessment.verdict == "mismatch"
        if (user := session.user) is None:
            return
        if not scored.case.closed:
            if alerted:
                state.early = dict([*state.early.items(), (session.id, scored.score)][-_MOST_EARLY:])
            return
        if state.held:
            self._end_holds(user, state, session.start)
        early = state.early.pop(session.id, -math.inf)
        if _is_sample(session):
            self._calibration.naming.observe(scored.scores, user)
            self.model.observe(session, scored.scores, trusted=not alerted)
            if assessment.risk is not None:
                incident = bool(state.suspects) and state.in_incident(session.start)
                self._calibration.observe(session.end, max(scored.score, early), self.policy, incident)
        suspect = None if assessment.risk is None else self._follow(scored, assessment.risk, alerted)
        if suspect and alerted:
            state.hold(suspect)
        else:
            self._learn(user, state, session.id, scored.scores.features)

    def refit(self) -> None:
        """Call between batches, so that the model can fit itself."""
        self.model.refit()
        if self.model.status.fitted is not None and not self._calibration.fitted:
            self._calibration.reset_thresholds()  # The shipped weights were not calibrated to this deployment.
            self._calibration.fitted = True

    def withdraw(self, user: str, state: AccountRiskState, session_id: str) -> None:
        """Undo the learning of a session, so that its revision is neither compared with it nor counted beside it."""
        state.suspects = [one for one in state.suspects if one.id != session_id or one.confirmed]
        if not state.release([session_id]):
            if self.histories.unlearn(user, session_id) or not state.refused:
                state.learned -= 1
            else:
                state.refused -= 1

    def mark_owner(self, user: str, state: AccountRiskState, session_ids: Collection[str]) -> None:
        """It was the user: learn these sessions if they are held, and clear the suspicion that led up to them."""
        cleared = _with_cited(state, session_ids)
        for held in state.release(session_ids):
            self._learn(user, state, held.id, held.features)
            state.owner_seen(held.end)
        for session_id in session_ids:
            self.model.label(session_id, "user")
        state.suspects = [one for one in state.suspects if one.confirmed or one.id not in cleared]
        if state.risk is not None:
            state.risk = min(state.risk, self._lingering_risk(state, 0))

    def mark_intruder(
        self, user: str, state: AccountRiskState, session_ids: Collection[str], known: Iterable[KnownSession] = ()
    ) -> list[str]:
        """It was an intruder: take these sessions out, and keep them as evidence against later ones.

        `known` are the account's closed sessions. The earlier ones that the alerts cited go too, unless an analyst has
        said that they were the user's. Return the ids of all that were taken out.
        """
        by_id, kept = {one.id: one for one in known}, {one.id: one for one in (*state.held, *state.suspects)}
        owners = {one.id for one in by_id.values() if one.ruling == "user" and one.id not in session_ids}
        ruled = [one for one in _with_cited(state, session_ids) if one not in owners]
        state.refused += len(state.release(ruled))
        for session_id in ruled:
            self.model.label(session_id, "intruder")
            if features := self.histories.unlearn(user, session_id):
                state.learned, state.refused = state.learned - 1, state.refused + 1
                client, end = (one.client, one.end) if (one := by_id.get(session_id)) else (None, state.latest)
                learned = SuspiciousSession(
                    session_id, features, 0, end=end, risk=1, client=_hash(client), alerted=False
                )
                kept.setdefault(session_id, learned)
            if (theirs := kept.get(session_id)) and not theirs.confirmed:
                state.suspect(replace(theirs, confirmed=True, later=0))
        state.intruder_seen = state.latest
        return ruled

    def erase(self, user: str) -> None:
        """Drop a user's history."""
        self.histories.erase(user)

    def calibration(self) -> bytes:
        """The thresholds, for `restore` to take after a restart."""
        return msgpack.encode(self._calibration)

    def restore(self, blob: bytes) -> None:
        self._calibration = msgpack.decode(blob, type=Calibration)
        self._calibration.adopt(self.policy)

    def _mismatch(self, user: str, scored: ScoredSession) -> Assessment:
        session, scores = scored.case.session, scored.scores
        pages = list(dict.fromkeys(session.pages))
        familiar = self.model.familiar(user, pages) or [True] * len(pages)
        unfamiliar = [page for page, known in zip(pages, familiar, strict=True) if not known]
        new = self.model.new_devices(user, session)
        news = {
            one: len(self.model.new_devices(user, replace(session, client=None, devices=(one,))))
            for one in session.devices
        }
        new_devices = sorted((one for one in reversed(news) if news[one]), key=lambda one: -news[one])
        evidence = Explanation(
            session, scores, unfamiliar, new, scored.case.interests, self.tagger, self.calendar
        ).evidence()
        risk, severity = self._calibration.risk(scored.score), self._calibration.severity(scored.score)
        return Assessment("mismatch", risk, scores.candidates, evidence, severity, summary(evidence), new_devices)

    def _follow(self, scored: ScoredSession, risk: float, alerted: bool) -> SuspiciousSession | None:
        """Bring the account's suspects and risk up to a judged session. Return it as a suspect, if it is one."""
        session, state, scores, suspect = scored.case.session, scored.case.state, scored.scores, None
        if alerted or scores.ratio > SUSPECT_RATIO:
            linked = state.compromised or any(
                (one.confirmed or one.linked) and one.id in scores.follows for one in state.suspects
            )
            shown, client = (session.id, scores.features, scores.ratio, scores.follows), _hash(session.client)
            suspect = SuspiciousSession(
                *shown, end=session.end, risk=risk, client=client, alerted=alerted, linked=linked
            )
        if session.end < state.latest:  # An older log says nothing of how the account stands now.
            return suspect
        state.latest, state.risk = session.end, risk
        if state.suspects or suspect:
            state.move_on(_hash(session.client), session.start, suspect)
            state.risk = max(risk, self._lingering_risk(state, session.end))
        if not alerted and scores.logit < _PLAINLY_OWNER:
            state.owner_seen(session.start)
        return suspect

    def _learn(self, user: str, state: AccountRiskState, session_id: str, features: bytes) -> None:
        self.histories.learn(user, session_id, features)
        state.learned += 1

    def _end_holds(self, user: str, state: AccountRiskState, now: int) -> None:
        """Nobody has ruled on them in time, so they are the user's, unless they were linked to a confirmed intruder."""
        for held in state.release([held.id for held in state.held if held.end + self.policy.hold < now]):
            if held.linked:
                state.refused += 1
            else:
                self._learn(user, state, held.id, held.features)

    def _lingering_risk(self, state: AccountRiskState, now: int) -> float:
        """That of the latest session on each client, for as long as the hold."""
        latest = (one for one in state.suspects if not one.later and one.end + self.policy.hold > now)
        return max((one.risk for one in latest), default=0.0)


def _is_sample(session: Session) -> bool:
    """Whether a session is claimed, and is no second look at one that was counted."""
    return session.user is not None and not (session.revision or session.continues)


def _with_cited(state: AccountRiskState, session_ids: Collection[str]) -> list[str]:
    """These sessions, and the earlier ones that they were found to follow."""
    cited = [earlier for one in (*state.held, *state.suspects) if one.id in session_ids for earlier in one.follows]
    return list(dict.fromkeys([*cited, *session_ids]))


def _hash(client: str | None) -> int:
    return xxh32_intdigest(client.encode(errors="replace")) or 1 if client else 0
