"""What other accounts say of a session: that a campaign lists it, or that it is a confirmed intruder's.

An intruder is recognised by the cookie, and by behaviour. A network or a browser counts for nothing here, since
innocent people share them. Nor does a cookie that is the owner's: that of the account on which the intruder was
confirmed, or of the one that is being judged.
"""

from collections.abc import Iterable
from math import exp, log1p

from msgspec.structs import replace

from clickprint.models.alerting.explain import summary
from clickprint.models.alerting.judge import ScoredSession
from clickprint.models.alerting.records import Assessment, Decision, Evidence
from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.findings.campaigns.finding import RISK, SEVERITY, campaign_evidence
from clickprint.models.findings.campaigns.openings import Opening
from clickprint.models.findings.campaigns.register import fetch_covering
from clickprint.models.findings.campaigns.sources import cookie_key
from clickprint.models.findings.campaigns.tracker import CampaignTracker
from clickprint.models.findings.flagged import SEVERITIES
from clickprint.models.findings.intruders import Intruder, Intruders, decode_intruder
from clickprint.models.findings.tracker import FindingTracker
from clickprint.models.ids import owner_key
from clickprint.models.pipeline.accounts.account import Account
from clickprint.models.pipeline.across.letters import Confirmed, Post, Sighted
from clickprint.models.pipeline.across.newcomers import opening_of
from clickprint.models.pipeline.due import Due
from clickprint.models.sessions.open_session import OpenSession
from clickprint.models.state import StateReader
from clickprint.models.time import DAY

INTRUDERS_CLIENT = Evidence(
    "intruder_client", 8.0, "it comes from the client of an intruder whom an analyst has confirmed"
)

_HABIT = 3  # Unsuspicious sessions that make a cookie the owner's own,
_LONG_BEFORE = 7 * DAY  # as does one from this long before the intruder was first seen with it.
_RETURNS = 0.3  # The odds that an intruder is one who was confirmed on another account, and not a new one.
_FEWEST_KNOWN = 8  # They are shared among at least so many, so that a faint likeness to the only one is no evidence.
_TELLING = 0.5  # What a resemblance must add to the score, to be given as evidence.


class Recognition:
    """One partition's view across accounts. `coordinator` reads partition 0, and is None in that partition itself."""

    def __init__(self, findings: FindingTracker, scorer: RiskScorer, post: Post) -> None:
        self._findings, self._scorer, self._post = findings, scorer, post
        self.campaigns, self.intruders = CampaignTracker(findings), Intruders(findings.state)
        self.coordinator: StateReader | None = None

    def assess(self, due: Due, scored: ScoredSession) -> Assessment:
        """The scorer's verdict, unless a campaign or an intruder's cookie makes it a mismatch.

        A resemblance to an intruder is added to the score first, so it is paid for from the alert budget.
        """
        session, account, intruders = due.session, due.account, self.intruders
        if session.user is None or not (account.listed or intruders.by_cookie or intruders.by_behaviour):
            return self._scorer.assess(scored)
        certain = []
        if due.source.ruling != "user":
            if campaign := account.listed.get(session.id):
                certain.append(campaign_evidence(campaign))
            intruder = intruders.by_cookie.get(cookie_key(session.client))
            if intruder and intruder.account != due.key and not owns_cookie(account, session.client, intruder):
                certain.append(INTRUDERS_CLIENT)
        resemblance = self._resemblance(due, scored)
        scored.score += resemblance
        assessment = self._scorer.assess(scored)
        if resemblance > _TELLING and (certain or assessment.verdict == "mismatch"):
            detail = "it browses like an intruder confirmed on another account"
            assessment = _with_evidence(assessment, [Evidence("intruder_behaviour", round(resemblance, 2), detail)])
        if not certain:
            return assessment
        severity = max(assessment.severity or SEVERITY, SEVERITY, key=SEVERITIES.index)
        assessment = replace(assessment, verdict="mismatch", risk=max(assessment.risk or 0, RISK), severity=severity)
        return _with_evidence(assessment, certain)

    def leave_to_campaign(self, opening: Opening) -> bool:
        """Whether a campaign covers a suspicious opening. It may not have heard of the opening yet, and so is told."""
        campaign = fetch_covering(self.coordinator, opening) if self.coordinator else self.campaigns.covering(opening)
        if campaign is None or campaign.trusted:
            return False
        opening.pageviews = [(opening.start, 0)]
        self._post.send(Sighted(opening))
        return True

    def campaign_ruled(self, finding_id: str) -> None:
        """After a ruling on a campaign: trust its sources if it was all innocent, or remember its cookie if not."""
        finding = self._findings.find(finding_id)
        if finding and (campaign := self.campaigns.ruled(finding)) and finding.status == "intruder" and campaign.cookie:
            self._post.send(Confirmed("", finding.start, finding.end, [campaign.cookie], ()))

    def _resemblance(self, due: Due, scored: ScoredSession) -> float:
        """What the log-odds of an intruder gain, from the chance that it is one of those who were confirmed."""
        known = self.intruders.by_behaviour
        if not known or scored.scores.ratio <= 0:  # It fits the owner, who may well share an intruder's tastes.
            return 0.0
        likeness, features = self._scorer.model.likeness, scored.scores.features
        ratios = (likeness(features, one.features) for one in known.values() if one.account != due.key)
        return log1p(_RETURNS * sum(exp(min(ratio, 50)) for ratio in ratios) / max(len(known), _FEWEST_KNOWN))


def across_accounts(decision: Decision, due: Due, coordinator: StateReader) -> Decision:
    """The scorer's decision on a request, made stricter by what the coordinator has committed. Safe from any thread.

    A confirmed intruder's cookie is denied, on any account, and a campaign's opening is challenged.
    """
    session, account = due.session, due.account
    if decision.decision == "deny" or due.source.ruling == "user":
        return decision
    if session.user is not None and (cookie := cookie_key(session.client)):
        [value] = coordinator.fetch("intruders", [cookie])
        if value and not owns_cookie(account, session.client, decode_intruder(value)):
            return Decision("deny", 1.0, [INTRUDERS_CLIENT, *decision.evidence])
    finding_id = account.listed.get(session.id)
    if finding_id is None and (opening := opening_of(account, due.source, session.ip, session.user_agent, 0)):
        campaign = fetch_covering(coordinator, opening)
        finding_id = campaign.finding_id if campaign and not campaign.trusted else None
    if finding_id is None:
        return decision
    return Decision("challenge", max(decision.risk or 0, RISK), [campaign_evidence(finding_id), *decision.evidence])


def owns_cookie(account: Account, client: str | None, intruder: Intruder) -> bool:
    """Whether an intruder's cookie is this account's own device, as when its owner was the intruder elsewhere."""
    on_it = [one for one in account.summaries if one.client == client and one.ruling != "intruder"]
    if any(one.ruling == "user" for one in on_it):
        return True
    quiet = [one for one in on_it if one.verdict != "mismatch"]
    return bool(quiet) and (
        len(quiet) >= _HABIT or quiet[0] is account.summaries[0] or quiet[0].end < intruder.first - _LONG_BEFORE
    )


def confirmed_on(account: Account, user: str, open_sessions: Iterable[OpenSession]) -> Confirmed | None:
    """What an account's rulings say of its intruder. A campaign's sessions are left to the campaign."""
    sessions = [(one.id, one.client, one.start, one.ruling) for one in account.summaries]
    sessions += [(one.session_id, one.client, one.start, one.ruling) for one in open_sessions]
    theirs = [
        (client, start) for id, client, start, ruling in sessions if ruling == "intruder" and id not in account.listed
    ]
    if not theirs:
        return None
    owners = {
        one.client for one in account.summaries if one.ruling == "user" or not (one.ruling or one.verdict == "mismatch")
    }
    cookies = sorted({cookie_key(client) for client, _ in theirs if client not in owners} - {""})
    features = tuple(
        one.features for one in account.risk_state.suspects if one.confirmed and one.id not in account.listed
    )
    starts = [start for _, start in theirs]
    return Confirmed(owner_key(user), min(starts), max(starts), cookies, features)


def _with_evidence(assessment: Assessment, leading: list[Evidence]) -> Assessment:
    evidence = [*leading, *assessment.evidence]
    return replace(assessment, evidence=evidence, summary=summary(evidence))
