"""From a model's scores to verdicts. A session is scored, then assessed, and then learned or held back."""

import math
from collections.abc import Collection, Iterable
from typing import Protocol

from msgspec import Struct, msgpack
from msgspec.structs import replace

from clickprint.models.alerting.calibration import Calibration, risk
from clickprint.models.alerting.explain import Explanation, summary
from clickprint.models.alerting.histories import Histories
from clickprint.models.alerting.parts import since_change_of_device, up_to
from clickprint.models.alerting.policy import Policy
from clickprint.models.alerting.records import Assessment, Decision, Evidence
from clickprint.models.alerting.risk_state import SUSPECT_RATIO, AccountRiskState, SuspiciousSession
from clickprint.models.alerting.travel import sightings, travelled
from clickprint.models.identification.base import PRIOR_LOGIT, Probe, Scores, UserModel
from clickprint.models.identification.records import Locate, client_hash
from clickprint.models.interests.profile import Interests
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.records import Device, Ruling, Session
from clickprint.models.time import MINUTE, Calendar

CHECKPOINTS = (2 * MINUTE, 6 * MINUTE, 20 * MINUTE)  # The ages at which an open session gets an early check.
ENROLMENT = 1  # Sessions learned before an account's are judged.
YOUNG = 5  # An account with fewer is young.

_EARLY_MARGIN = 1.0  # Taken off an open session's score, since only part of it is seen, and several times.
_ROUGH_ERROR = 2.0  # An open session whose rough score is this far under the threshold is not scored in full.
_UNFAMILIAR = 0.4  # The share of an open session's pages that must be new to the user, for that to prompt a check.
FEWEST_UNFAMILIAR = 3
_MOST_EARLY = 8
_YOUNG_SUSPECT_RATIO = 1.5  # A few sessions show so little of a person that their next often looks like another's.
_PLAINLY_OWNER = PRIOR_LOGIT - 1

_NO_CLAIM = Evidence("no_history", 0, "the request claims no user")
_NO_HISTORY = Evidence("no_history", 0, "no session of this user has been learned yet")
_RULED = Evidence("intruder", 0, "an analyst has said that this session is an intruder's")
_CONFIRMED = Evidence("intruder", 0, "it comes from the intruder that an analyst has confirmed")


class KnownSession(Protocol):
    """What an account keeps of each closed session."""

    id: str
    client: str | None
    end: int
    ruling: Ruling | None


class Case(Struct, gc=False):
    """A session to score, with its account's state. That of an anonymous session is not used.

    An early check is `guarded` if a guarded page prompted it. `history` is as in a probe. `ruling` is an analyst's on
    a session that is still open.
    """

    session: Session
    state: AccountRiskState
    interests: Interests
    closed: bool = True
    guarded: bool = False
    history: bytes | None = None
    ruling: Ruling | None = None


class ScoredSession(Struct, gc=False):
    case: Case
    scores: Scores
    score: float  # What is compared with the threshold.
    route: float  # The part of it that is due to the route to a guarded page.
    example: bool


class RiskScorer:
    """`locate` finds addresses, for impossible travel."""

    def __init__(
        self, model: UserModel, policy: Policy, tagger: Tagger, calendar: Calendar, locate: Locate | None = None
    ) -> None:
        self.model, self.policy, self.tagger, self.calendar, self.locate = model, policy, tagger, calendar, locate
        self.histories = Histories(model)
        self._calibration = Calibration.start(policy)

    def worth_checking(self, case: Case) -> bool:
        """Whether an open session has reached a guarded page, or shows enough that is new to be near an alert."""
        session, state = case.session, case.state
        if session.user is None or state.learned < ENROLMENT or session.id in state.early:
            return False
        if case.guarded:
            return True
        self.histories.need([session.user])
        odd = state.in_incident(session.start) or self._strays(session.user, session)
        if not (odd or self.model.new_devices(session.user, session)):
            return False
        return self._score(case, rough=True).score - _EARLY_MARGIN > self._level(state) - _ROUGH_ERROR

    def score(self, case: Case) -> ScoredSession:
        """Score a session, and change nothing."""
        session = case.session
        self.histories.need([session.user])
        example = case.closed and _is_sample(session) and self.model.wants_example(session, self._calibration.daily)
        scored = self._score(case, example)
        if not (case.closed or case.guarded):
            scored.score -= _EARLY_MARGIN
        return scored

    def assess(self, scored: ScoredSession) -> Assessment:
        """The verdict on a scored session. This changes nothing."""
        session, state, best = scored.case.session, scored.case.state, scored.scores.candidates
        if session.user is None:
            named = best and not scored.scores.mixed and self._calibration.naming.names(best[0].probability)
            return Assessment("identified" if named else "unknown", None, best)
        if state.learned < ENROLMENT:
            return Assessment("enrolling", None, best)
        level = self._level(state)
        if scored.score <= level:
            return Assessment("match", risk(scored.score, level), best)
        evidence, severity = self._evidence(session.user, scored), self._calibration.severity(scored.score)
        new_devices = self._new_devices(session.user, session)
        return Assessment(
            "mismatch", risk(scored.score, level), best, evidence, severity, summary(evidence), new_devices
        )

    def decide(self, case: Case) -> Decision:
        """Whether to allow the latest request of an open session. It changes nothing, and is safe from any thread."""
        session, state = case.session, case.state
        if case.ruling == "intruder":
            return Decision("deny", 1.0, [_RULED])
        if session.user is None or state.learned < ENROLMENT:
            return Decision("allow", None, [_NO_CLAIM if session.user is None else _NO_HISTORY])
        scored, level = self._score(case), self._calibration.challenge_level(bool(session.guarded))
        if self._is_confirmed_intruder(session.user, scored):
            return Decision("deny", 1.0, [_CONFIRMED, *self._evidence(session.user, scored)])
        if case.ruling == "user" or scored.score <= level:
            return Decision("allow", min(risk(scored.score, level), 0.5))
        return Decision("challenge", risk(scored.score, level), self._evidence(session.user, scored))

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
            self._calibrate(scored, assessment, early)
        suspect = None if assessment.risk is None else self._follow(scored, assessment.risk, alerted)
        if suspect and alerted:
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

    def _level(self, state: AccountRiskState) -> float:
        return self._calibration.alert_level(state.learned < YOUNG)

    def _strays(self, user: str, session: Session) -> bool:
        """Whether much of a session is new to the user, or the model cannot tell."""
        if len(session.tags) < FEWEST_UNFAMILIAR:
            return False
        familiar = self.model.familiar(user, list(session.tags))
        return not familiar or familiar.count(False) >= max(_UNFAMILIAR * len(familiar), FEWEST_UNFAMILIAR)

    def _score(self, case: Case, example: bool = False, rough: bool = False) -> ScoredSession:
        session, state = case.session if case.closed else since_change_of_device(case.session), case.state
        suspects = state.suspects and [one for one in state.suspects_at(session.start) if one.id != session.id]
        far = self.locate is not None and travelled(session, state.place, self.locate)
        features, concurrent = self.model.features(session), bool(session.alongside)
        scores = self.model.score(
            Probe(features, session.user, suspects, concurrent, far, example, case.history, rough)
        )
        route = self._calibration.routes.ratio(session) if session.guarded else 0.0
        if scores.own_device:  # Those who rush come from elsewhere.
            route = min(route, 0.0)
        if state.converted:
            allowance = state.allowance(bool(session.items))
            scores.logit, scores.ratio = scores.logit - allowance, scores.ratio - allowance
        return ScoredSession(case, scores, scores.logit + route, route, example)

    def _calibrate(self, scored: ScoredSession, assessment: Assessment, early: float) -> None:
        """Count a closed, claimed session. `early` is the score of any early alert that it raised."""
        session, state, calibration = scored.case.session, scored.case.state, self._calibration
        alerted = assessment.verdict == "mismatch"
        if session.guarded and not alerted:
            calibration.routes.observe(session)
        if assessment.risk is not None:
            young, incident = state.learned < YOUNG, bool(state.suspects) and state.in_incident(session.start)
            calibration.observe(session.end, max(scored.score, early), self.policy, young, incident)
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
            score = score_at(max(session.guarded[0], session.pre_login), rough=False).score
            self._calibration.observe_request(score, self.policy, guarded=True)

    def _is_confirmed_intruder(self, user: str, scored: ScoredSession) -> bool:
        """On the client of one, or suspicious and like one. Never on the owner's own device."""
        session, scores = scored.case.session, scored.scores
        confirmed = [one for one in scored.case.state.suspects_at(session.start) if one.confirmed]
        if not confirmed or not (new := self.model.new_devices(user, session, scored.case.history)):
            return False
        if "client" in new and any(one.client == client_hash(session.client) for one in confirmed):
            return True
        return scored.score > self._level(scored.case.state) and any(one.id in scores.follows for one in confirmed)

    def _evidence(self, user: str, scored: ScoredSession) -> list[Evidence]:
        case, session = scored.case, scored.case.session
        pages = list(dict.fromkeys(session.pages))
        familiar = self.model.familiar(user, pages, case.history) or [True] * len(pages)
        unfamiliar = [page for page, known in zip(pages, familiar, strict=True) if not known]
        shown = session, scored.scores, unfamiliar, self.model.new_devices(user, session, case.history), scored.route
        return Explanation(*shown, case.interests, self.tagger, self.calendar).evidence()

    def _new_devices(self, user: str, session: Session) -> list[Device]:
        """Those that show something new, the newest in most ways first."""
        news = {
            one: len(self.model.new_devices(user, replace(session, client=None, devices=(one,))))
            for one in session.devices
        }
        return sorted((one for one in reversed(news) if news[one]), key=lambda one: -news[one])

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
