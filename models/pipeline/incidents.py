"""Joins findings to accounts: verdicts open and update them, and analysts rule on them or mute them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from clickprint.models.alerting.judge import ScoredSession
from clickprint.models.alerting.records import Assessment
from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.findings.flagged import changes, flag
from clickprint.models.findings.records import Feedback, Finding, Kind
from clickprint.models.findings.tracker import FindingTracker
from clickprint.models.ids import owner_key
from clickprint.models.pipeline.accounts.account import Account
from clickprint.models.pipeline.accounts.account_cache import AccountCache
from clickprint.models.pipeline.across.letters import Post, RuledOnAccount, RuledOnCampaign
from clickprint.models.pipeline.across.newcomers import opening_of, remember_devices
from clickprint.models.pipeline.across.recognition import Recognition, confirmed_on
from clickprint.models.pipeline.commands import Audit, Mute
from clickprint.models.pipeline.due import Due
from clickprint.models.pipeline.interest_tracker import InterestTracker
from clickprint.models.pipeline.step import Step
from clickprint.models.records import Ruling
from clickprint.models.sessions.sessionizer import Sessionizer
from clickprint.models.time import SECOND

_WAIT_FOR_CAMPAIGN = 2 * SECOND  # Long enough for letters to go to the coordinator and back.


@dataclass
class Incidents:
    """Applies verdicts, feedback and mutes to one partition's findings and accounts."""

    findings: FindingTracker
    scorer: RiskScorer
    sessions: Sessionizer
    interests: InterestTracker
    accounts: AccountCache
    watchlist: frozenset[str]
    step: Step

    def __post_init__(self) -> None:
        self.post = Post()
        self.recognition = Recognition(self.findings, self.scorer, self.post)

    def assess(self, due: Due, scored: ScoredSession) -> Assessment:
        """The verdict on a scored session, given what is known from other accounts. It may raise the score."""
        return self.recognition.assess(due, scored)

    def alert_early(self, due: Due, assessment: Assessment) -> None:
        """Report a mismatch in a session that is still open."""
        due.source.early_alert_id = due.session.id
        self.accounts.touch(due.key, due.account, due.session.user)
        self.step.out.counts["early"] += 1
        self._report(due, assessment)

    def session_closed(self, due: Due, assessment: Assessment) -> None:
        """Take any closed session's verdict, and apply a ruling that was made while it was open."""
        source, mismatch = due.source, assessment.verdict == "mismatch"
        if assessment.verdict == "identified" and (user := assessment.candidates[0].user) in self.watchlist:
            summary = f"An anonymous session was identified as {user}, who is on the watchlist."
            self._report(
                due, Assessment("identified", None, assessment.candidates, assessment.evidence, "high", summary)
            )
        if due.summary and not mismatch and source.ruling != "intruder":
            remember_devices(due.account, due.session)
        if source.early_alert_id:
            counts = mismatch or source.ruling
            self.findings.settle(due.key, source.early_alert_id, due.session.id if counts else None, due.moment)
        if source.ruling and source.user is not None:
            self._apply_ruling(due.account, source.user, [due.session.id], source.ruling)
        elif mismatch:
            self._report(due, assessment)

    def apply(self, command: Feedback | Mute | Audit, owns: Callable[[str], bool]) -> None:
        """Every partition is given each command, and the one that has its subject acts. `owns` tells by a key."""
        if isinstance(command, Audit):
            if owns(command.key):
                self.step.out.audit.append(command)
        elif isinstance(command, Mute):
            if owns(key := owner_key(command.user)):
                account = self.accounts.get(key)
                account.muted_until = command.until
                self.accounts.touch(key, account, command.user)
        elif command.finding_id:
            self._rule_on_finding(command.finding_id, command)
        elif command.user is not None and owns(owner_key(command.user)):
            self._rule_on_sessions(command.user, command)

    def _rule_on_finding(self, finding_id: str, feedback: Feedback) -> None:
        finding = self.findings.find(finding_id)
        if finding is None or feedback.revision not in (None, finding.revision):
            return
        if ruled := self.findings.rule(finding, feedback, self.step.wall):
            if finding.kind == "takeover":
                self.tell_account(finding.user, ruled, feedback.ruling)
            if finding.kind == "campaign":
                self._campaign_ruled(finding, ruled, feedback)
            else:
                self._count(feedback, finding.user, finding.id, ruled)

    def _campaign_ruled(self, finding: Finding, session_ids: list[str], feedback: Feedback) -> None:
        """Each account is told, wherever it is, and gets its own line in the audit stream."""
        by_user, ruled = defaultdict[str, list[str]](list), set(session_ids)
        for session in finding.flagged:
            if session.user is not None and session.id in ruled:
                by_user[session.user].append(session.id)
        for user, sessions in by_user.items():
            self.post.send(RuledOnCampaign(user, sessions, feedback.ruling))
            self._audit(feedback, user, finding.id, sessions)
        self.step.out.counts["feedback:" + feedback.ruling] += 1
        self.recognition.campaign_ruled(finding.id)

    def _rule_on_sessions(self, user: str, feedback: Feedback) -> None:
        """They may be in the account's latest finding or in a campaign, or have raised none."""
        account = self.accounts.get(owner_key(user))
        finding = self._own_finding(account)
        for campaign in {account.listed[one] for one in feedback.named if one in account.listed}:
            self.post.send(RuledOnAccount(user, replace(feedback, finding_id=campaign)))
        in_finding = self.findings.rule(finding, feedback, self.step.wall) if finding else []
        earlier = {one.session_id: one.ruling for one in self.sessions.of(user)}
        earlier |= {summary.id: summary.ruling for summary in account.summaries}
        others = [one for one in feedback.named if one in earlier and changes(earlier[one], feedback)]
        if ruled := list(dict.fromkeys(in_finding + others)):
            self.tell_account(user, ruled, feedback.ruling)
            self._count(feedback, user, account.finding if in_finding else None, ruled)

    def tell_account(self, user: str, session_ids: Sequence[str], ruling: Ruling) -> None:
        """Apply a ruling to an account's sessions, open or closed. It does nothing to an erased account."""
        if (account := self.accounts.get(key := owner_key(user))).user is None:
            return
        for session in self.sessions.of(user):
            if session.early_alert_id in session_ids or session.session_id in session_ids:
                session.ruling = ruling  # It is applied when the session closes.
                self.sessions.changed.add(session.serial)
        self._apply_ruling(account, user, session_ids, ruling)
        self.accounts.touch(key, account, user)

    def _count(self, feedback: Feedback, user: str, finding_id: str | None, session_ids: list[str]) -> None:
        """Count and audit a ruling that changed something."""
        self.step.out.counts["feedback:" + feedback.ruling] += 1
        self._audit(feedback, user, finding_id, session_ids)

    def _audit(self, feedback: Feedback, user: str, finding_id: str | None, session_ids: list[str]) -> None:
        who, sessions = (feedback.actor, self.step.wall, owner_key(user), user), tuple(session_ids)
        self.step.out.audit.append(
            Audit("rule", *who, ruling=feedback.ruling, finding_id=finding_id, session_ids=sessions)
        )

    def _own_finding(self, account: Account) -> Finding | None:
        finding = self.findings.find(account.finding) if account.finding else None
        return finding if finding and finding.kind != "campaign" else None

    def _apply_ruling(self, account: Account, user: str, session_ids: Sequence[str], ruling: Ruling) -> None:
        """Learn closed sessions as the user's, or take them out of the user's history and interests.

        An intruder's take along the earlier sessions that their alerts cited, but for those that the finding shows
        the analyst: whose these are is for the analyst to say.
        """
        if ruling == "user":
            gone = {summary.id for summary in account.summaries if summary.ruling == "intruder"}
            self.scorer.mark_owner(user, account.risk_state, [one for one in session_ids if one not in gone])
        else:
            finding = self._own_finding(account)
            spared = {one.id for one in finding.flagged if one.ruling != "intruder"} if finding else set()
            known = [replace(one, ruling="user") if one.id in spared else one for one in account.summaries]
            session_ids = self.scorer.mark_intruder(user, account.risk_state, session_ids, known)
        ruled = [summary for summary in account.summaries if summary.id in session_ids and summary.ruling != "intruder"]
        for summary in ruled:
            summary.ruling = ruling
        if ruling == "intruder":
            self.interests.retract(account, ruled, self.sessions.of(user))
            if confirmed := confirmed_on(account, user, self.sessions.of(user)):
                self.post.send(confirmed)

    def _report(self, due: Due, assessment: Assessment) -> None:
        """Count a session against its claimed user, or else its first candidate, unless it is a campaign's."""
        account, session, findings, wall = due.account, due.session, self.findings, self.step.wall
        opening = opening_of(account, due.source, session.ip, session.user_agent, wall)
        if session.id in account.listed or (opening and self.recognition.leave_to_campaign(opening)):
            return
        kind: Kind = "watchlist" if session.user is None else "takeover"
        user = assessment.candidates[0].user if session.user is None else session.user
        before, flagged = account.finding, flag(session, assessment, early=not due.closed)
        publish_at = wall + _WAIT_FOR_CAMPAIGN if opening and opening.suspect and self.post.partitions > 1 else 0
        account.finding = findings.report(
            due.key, kind, user, flagged, due.moment, muted=account.muted_until > wall, publish_at=publish_at
        )
        if account.finding != before:
            self.step.out.counts["finding:" + findings.open[due.key].severity] += 1
