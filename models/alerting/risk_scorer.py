"""Acts on verdicts and rulings: learns sessions or holds them back, and keeps the thresholds to the budget."""

import math
from collections.abc import Collection, Iterable
from typing import Protocol

from msgspec import msgpack
from msgspec.structs import replace

from clickprint.models.alerting.calibration import Calibration
from clickprint.models.alerting.judge import YOUNG, Judge, ScoredSession, is_sample
from clickprint.models.alerting.parts import up_to
from clickprint.models.alerting.records import Assessment
from clickprint.models.alerting.risk_state import SUSPECT_RATIO, AccountRiskState, SuspiciousSession
from clickprint.models.alerting.travel import sightings
from clickprint.models.identification.base import PRIOR_LOGIT
from clickprint.models.identification.records import client_hash
from clickprint.models.records import Ruling, Session

_MOST_EARLY = 8
_YOUNG_SUSPECT_RATIO = 1.5  # A few sessions show so little of a person that their next often looks like another's.
_PLAINLY_OWNER = PRIOR_LOGIT - 1
_WEAK_RISK = 0.78


class KnownSession(Protocol):
    """What an account keeps of each closed session."""

    id: str
    client: str | None
    end: int
    ruling: Ruling | None


class RiskScorer(Judge):
    """A session is scored, then assessed, and then learned."""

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
        if is_sample(session):
            self._calibrate(scored, assessment, early)
        suspect = None if assessment.risk is None else self._follow(scored, assessment.risk, alerted)
        if suspect and alerted:
            suspect.provisional = self._is_weak(user, session, suspect)
            state.hold(suspect)
            return
        self._learn(user, state, session.id, scored.scores.features)
        if self.locate and (seen := sightings(session.devices, self.locate)):
            state.place = max((*seen, state.place or seen[0]), key=lambda one: one.end)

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
                    session_id, features, 0, end=end, risk=1, client=client_hash(client), alerted=False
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

    def _calibrate(self, scored: ScoredSession, assessment: Assessment, early: float) -> None:
        """Count a closed, claimed session. `early` is the score of any early alert that it raised."""
        session, state, calibration = scored.case.session, scored.case.state, self._calibration
        alerted = assessment.verdict == "mismatch"
        if session.guarded and not alerted:
            calibration.routes.observe(session)
        if assessment.risk is not None:
            young, incident = state.learned < YOUNG, bool(state.suspects) and state.in_incident(session.start)
            calibration.observe(session.end, max(scored.score, early), self.policy, young, incident)
            if not young:
                calibration.drift.observe(scored.scores.ratio, alerted, calibration.daily)
            if not alerted:
                self._calibrate_requests(scored)
        if scored.example:
            calibration.naming.observe(scored.scores, str(session.user))
            self.model.observe(session, scored.scores, trusted=not alerted)
        if not calibration.fitted and self.model.status.fitted is not None:
            calibration.reset_thresholds()  # The shipped weights were not calibrated to this deployment.
            calibration.fitted = True

    def _calibrate_requests(self, scored: ScoredSession) -> None:
        """Count what a session that matched would have been told at its login and at its first guarded page."""
        session, logit = scored.case.session, scored.scores.logit

        def score_at(page: int, rough: bool) -> ScoredSession:
            return self._score(replace(scored.case, session=up_to(session, page), closed=False), rough=rough)

        # On a strange device, the first pageview often scores higher than the whole session does.
        if session.pageviews > 1 and (session.client or session.devices) and not scored.scores.own_device:
            logit = max(logit, score_at(session.pre_login, rough=True).scores.logit)
        self._calibration.observe_request(logit, self.policy, guarded=False)
        if session.guarded:
            score = score_at(max(session.guarded[0], session.pre_login), rough=False).as_request
            self._calibration.observe_request(score, self.policy, guarded=True)

    def _follow(self, scored: ScoredSession, its_risk: float, alerted: bool) -> SuspiciousSession | None:
        """Bring the account's suspects and risk up to a judged session. Return it as a suspect, if it is one."""
        session, state, scores, suspect = scored.case.session, scored.case.state, scored.scores, None
        if alerted or scores.ratio > (_YOUNG_SUSPECT_RATIO if state.learned < YOUNG else SUSPECT_RATIO):
            linked = state.compromised or any(
                (one.confirmed or one.linked) and one.id in scores.follows for one in state.suspects
            )
            shown, client = (session.id, scores.features, scores.ratio, scores.follows), client_hash(session.client)
            suspect = SuspiciousSession(
                *shown, end=session.end, risk=its_risk, client=client, alerted=alerted, linked=linked
            )
        if session.end < state.latest:  # An older log says nothing of how the account stands now.
            return suspect
        state.latest, state.risk = session.end, its_risk
        if state.suspects or suspect:
            state.move_on(client_hash(session.client), session.start, suspect)
            state.risk = max(its_risk, self._lingering_risk(state, session.end))
        if not alerted and scores.logit < _PLAINLY_OWNER:
            state.owner_seen(session.start)
        return suspect

    def _is_weak(self, user: str, session: Session, suspect: SuspiciousSession) -> bool:
        """Whether an alert is most likely an owner's change of habit, which would otherwise alert again and again.

        A new cookie or network is never taken on trust, since it would then vouch for an intruder's next session.
        """
        weak = suspect.risk < _WEAK_RISK and not suspect.linked
        return weak and not self.model.new_devices(user, session) & {"client", "network"}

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


def _with_cited(state: AccountRiskState, session_ids: Collection[str]) -> list[str]:
    """These sessions, and the earlier ones that they were found to follow."""
    cited = [earlier for one in (*state.held, *state.suspects) if one.id in session_ids for earlier in one.follows]
    return list(dict.fromkeys([*cited, *session_ids]))
