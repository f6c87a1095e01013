"""From a model's scores to a verdict on a session, or a decision on a request. Nothing here changes any state."""

from msgspec import Struct
from msgspec.structs import replace

from clickprint.models.alerting.calibration import Calibration, risk
from clickprint.models.alerting.explain import Explanation, summary
from clickprint.models.alerting.histories import Histories
from clickprint.models.alerting.parts import since_change_of_device
from clickprint.models.alerting.policy import Policy
from clickprint.models.alerting.records import Assessment, Decision, Evidence
from clickprint.models.alerting.risk_state import AccountRiskState
from clickprint.models.alerting.travel import travelled
from clickprint.models.identification.base import Probe, Scores, UserModel
from clickprint.models.identification.records import Locate, client_hash
from clickprint.models.interests.profile import Interests
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.records import Device, Ruling, Session
from clickprint.models.time import MINUTE, Calendar

CHECKPOINTS = (2 * MINUTE, 6 * MINUTE, 20 * MINUTE)  # The ages at which an open session gets an early check.
ENROLMENT = 1  # Sessions learned before an account's are judged.
YOUNG = 5  # An account with fewer is young.

_PARTIAL_MARGIN = 1.0  # Taken off for an open or a continuing session, which is judged more than once.
_ROUGH_ERROR = 2.0  # An open session whose rough score is this far under the threshold is not scored in full.
# The networks are fitted on whole sessions and overrate a few pages, so a request's route counts more.
_EXTRA_ROUTE = 0.7
_UNFAMILIAR = 0.4  # The share of an open session's pages that must be new to the user, for that to prompt a check.
FEWEST_UNFAMILIAR = 3

_NO_CLAIM = Evidence("no_history", 0, "the request claims no user")
_NO_HISTORY = Evidence("no_history", 0, "no session of this user has been learned yet")
_RULED = Evidence("intruder", 0, "an analyst has said that this session is an intruder's")
_CONFIRMED = Evidence("intruder", 0, "it comes from the intruder that an analyst has confirmed")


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

    @property
    def as_request(self) -> float:
        """What is compared with the threshold for a challenge.

        A challenge has to stop an intruder's first session, and haste shows only in the later ones.
        """
        return self.score - self.scores.haste + _EXTRA_ROUTE * self.route


class Judge:
    """The half of the risk scorer that judges. `locate` finds addresses, for impossible travel."""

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
        return self._score(case, rough=True).score - _PARTIAL_MARGIN > self._level(state) - _ROUGH_ERROR

    def score(self, case: Case) -> ScoredSession:
        """Score a session, and change nothing."""
        session = case.session
        self.histories.need([session.user])
        example = case.closed and is_sample(session) and self.model.wants_example(session, self._calibration.daily)
        scored = self._score(case, example)
        if session.continues or not (case.closed or case.guarded):
            scored.score -= _PARTIAL_MARGIN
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
        if case.ruling == "user" or scored.as_request <= level:
            return Decision("allow", min(risk(scored.as_request, level), 0.5))
        return Decision("challenge", risk(scored.as_request, level), self._evidence(session.user, scored))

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
        provisional = state.provisional() if state.held else b""
        scores = self.model.score(
            Probe(features, session.user, suspects, concurrent, far, example, case.history, rough, provisional)
        )
        route = self._calibration.routes.ratio(session) if session.guarded else 0.0
        if scores.own_device:  # Those who rush come from elsewhere.
            route = min(route, 0.0)
        allowance = self._calibration.drift.allowance if state.learned >= YOUNG else 0.0
        if state.converted:
            allowance += state.allowance(bool(session.items))
        if allowance:
            scores.logit, scores.ratio = scores.logit - allowance, scores.ratio - allowance
        return ScoredSession(case, scores, scores.logit + scores.haste + route, route, example)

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


def is_sample(session: Session) -> bool:
    """Whether a session is claimed, and is no second look at one that was counted."""
    return session.user is not None and not (session.revision or session.continues)
