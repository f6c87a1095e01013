"""One partition's part in finding campaigns, and in recognising intruders on other accounts.

Theory of operation
-------------------

Accounts are spread over partitions, and a commit covers one partition. So partition 0, the *coordinator*, keeps all
that spans accounts, and the partitions exchange `letters` with it:

    an account's partition                          the coordinator
    a session on a new cookie or network  Sighted ->          raises a campaign, or adds to one
    leaves the session to the campaign    <- Listed
    raises the account's finding          <- Recognised       knows the cookie as an intruder's
    an analyst confirms an intruder       Confirmed ->        remembers the cookie and the behaviour
    learns or unlearns the sessions       <- RuledOnCampaign  an analyst rules on a campaign

With one partition, as in a replay, each letter is delivered at once and never stored.
"""

from msgspec.structs import replace

from clickprint.models.alerting.explain import summary
from clickprint.models.findings.campaigns.finding import SEVERITY, flag_opening
from clickprint.models.findings.campaigns.openings import Opening
from clickprint.models.findings.intruders import Intruder
from clickprint.models.ids import owner_key
from clickprint.models.pipeline.accounts.account import Account
from clickprint.models.pipeline.across.letters import (
    Confirmed,
    Erased,
    Letter,
    Listed,
    Recognised,
    RuledOnAccount,
    RuledOnCampaign,
    Sighted,
)
from clickprint.models.pipeline.across.newcomers import is_familiar, openings_in
from clickprint.models.pipeline.across.recognition import INTRUDERS_CLIENT, owns_cookie
from clickprint.models.pipeline.config import PipelineConfig
from clickprint.models.pipeline.incidents import Incidents
from clickprint.models.records import Pageview
from clickprint.models.sessions.guarded import guard
from clickprint.models.state import Writes
from clickprint.models.time import DAY, HOUR

OPENINGS_KEPT = 7 * DAY

_MOST_LISTED = 8  # Sessions that an account remembers as a campaign's.


class AcrossAccounts:
    """Sends and reads one partition's letters. Whoever runs several partitions carries those in `post.outgoing`."""

    def __init__(self, incidents: Incidents, config: PipelineConfig, stored: bool) -> None:
        self.post, self.recognition = incidents.post, incidents.recognition
        self._incidents, self._findings, self._step = incidents, incidents.findings, incidents.step
        self._campaigns, self._intruders = self.recognition.campaigns, self.recognition.intruders
        self._guarded, self._kept_for = guard(config.guarded_pages), min(OPENINGS_KEPT, config.retention)
        self._stored, self._swept = stored, 0

    def observe(self, account: Account, run: list[Pageview]) -> None:
        """Take one client's pageviews, in time order, once they are in their sessions."""
        first, last = run[0], run[-1]
        if first.user is None or (first.client is None and first.ip is None):
            return
        if is_familiar(account, first.client, first.ip) and (
            last.ip == first.ip or is_familiar(account, last.client, last.ip)
        ):
            return
        lane = self._incidents.sessions.lane(first.user, first.client)
        for opening in openings_in(account, lane, run, self._guarded, self._step.wall):
            self.post.send(Sighted(opening))

    def deliver(self) -> None:
        """Read the letters for this partition, and those that they lead to."""
        while letters := self.post.incoming:
            self.post.incoming, openings = [], []
            for letter in letters:
                if isinstance(letter, Sighted):
                    openings.append(letter.opening)
                else:
                    self._sighted(openings)
                    self._read(letter)
                    openings = []
            self._sighted(openings)

    def announce(self, now: int) -> None:
        """Publish the campaigns' updates that are due by this event time."""
        self.deliver()
        self._campaigns.announce(now)

    def forget(self, key: str, owned: bool) -> None:
        """Drop all that names the user with this key, but for findings. This partition may have `owned` it."""
        self.post.erase(key)
        if self.recognition.coordinator is None:
            self._campaigns.openings.erase(key)
            self._intruders.erase(key)
        elif owned:
            self.post.send(Erased(key))

    def drain(self) -> Writes:
        """End a step, before the findings and accounts do. Return what to commit."""
        self.announce(now := self._step.now)
        self._findings.publish_waiting(self._step.wall)
        if self.recognition.coordinator:
            return {}
        self._campaigns.expire(now, self._kept_for)
        if now - self._swept > HOUR:
            self._swept = now
            self._intruders.expire(now)
        if not self._stored:
            self._campaigns.openings.discard_changes()
        openings = self._campaigns.openings.drain()
        return {"openings": openings, "sources": self._campaigns.drain(), "intruders": self._intruders.drain()}

    def _sighted(self, openings: list[Opening]) -> None:
        if not openings:
            return
        raised = self._campaigns.raised
        for opening, finding_id in self._campaigns.observe(openings):
            self.post.send(Listed(opening.user, opening.session_id, opening.start, finding_id))
        if raised < self._campaigns.raised:
            self._step.out.counts["finding:" + SEVERITY] += self._campaigns.raised - raised
        if self._intruders.by_cookie:
            self._recognise(openings)

    def _recognise(self, openings: list[Opening]) -> None:
        for opening in openings:
            intruder = self._intruders.by_cookie.get(opening.cookie)
            if intruder and intruder.account != owner_key(opening.user):
                campaign = self._campaigns.covering(opening)
                if not opening.listed and (campaign is None or campaign.trusted):
                    self.post.send(Recognised(opening, intruder))

    def _read(self, letter: Letter) -> None:
        match letter:
            case Confirmed(account, first, last, cookies, features):
                for cookie in cookies:
                    self._intruders.add(cookie, Intruder(account, first, last))
                    self._recognise(self._campaigns.openings.at(cookie))
                if features:
                    self._intruders.add(account, Intruder(account, first, last, features))
            case RuledOnAccount(user, feedback):
                if finding := self._findings.find(feedback.finding_id or ""):
                    own = tuple(one.id for one in finding.flagged if one.user == user and one.id in feedback.named)
                    if own and self._findings.rule(
                        finding, replace(feedback, session_id=None, session_ids=own), self._step.wall
                    ):
                        self.recognition.campaign_ruled(finding.id)
            case Erased(account):
                self.forget(account, owned=False)
                self._findings.erase(account)
            case Listed():
                self._listed(letter)
            case Recognised(opening, intruder):
                self._recognised(opening, intruder)
            case RuledOnCampaign(user, session_ids, ruling):
                self._incidents.tell_account(user, session_ids, ruling)

    def _listed(self, letter: Listed) -> None:
        accounts, key = self._incidents.accounts, owner_key(letter.user)
        account = accounts.get(key)
        if letter.start <= account.erased_until or letter.session_id in account.listed:
            return
        account.listed = dict([*account.listed.items(), (letter.session_id, letter.finding_id)][-_MOST_LISTED:])
        own = self._findings.open.get(key)
        self._findings.merge(key, letter.session_id, letter.finding_id, max(self._step.now, own.updated if own else 0))
        if key not in self._findings.open:
            account.finding = letter.finding_id
        accounts.touch(key, account, letter.user)

    def _recognised(self, opening: Opening, intruder: Intruder) -> None:
        """Raise the account's finding now, whether the session is under way or closed before the ruling."""
        accounts, key, wanted = self._incidents.accounts, owner_key(opening.user), opening.session_id
        account = accounts.get(key)
        source = next((one for one in self._incidents.sessions.of(opening.user) if one.session_id == wanted), None)
        session = source or next((one for one in account.summaries if one.id == wanted), None)
        if not session or session.ruling or wanted in account.listed or owns_cookie(account, opening.client, intruder):
            return
        before = self._findings.open.get(key)
        flagged = next((one for one in (before.flagged if before else ()) if one.id == wanted), None)
        if flagged and INTRUDERS_CLIENT in flagged.evidence:
            return
        plain = replace(flag_opening(opening), end=session.end, provisional=bool(source), user=None)
        evidence = [INTRUDERS_CLIENT, *(flagged.evidence if flagged else ())]
        flagged = max(flagged or plain, plain, key=lambda one: one.risk)
        flagged = replace(flagged, evidence=evidence, summary=summary(evidence))
        now, muted = max(self._step.now, opening.start), account.muted_until > self._step.wall
        account.finding = self._findings.report(key, "takeover", opening.user, flagged, now, muted=muted)
        accounts.touch(key, account, opening.user)
        if before is None:
            self._step.out.counts["finding:" + SEVERITY] += 1
        if source:
            source.early_alert_id = wanted
            self._incidents.sessions.changed.add(source.serial)
