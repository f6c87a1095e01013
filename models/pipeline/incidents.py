"""Joins findings to accounts: verdicts open and update them, and analysts rule on them or mute them."""

from collections.abc import Sequence

from msgspec import Struct

from clickprint.models.alerting.records import Assessment
from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.findings.records import Feedback
from clickprint.models.findings.tracker import FindingTracker
from clickprint.models.ids import owner_key, session_id
from clickprint.models.pipeline.account import Account
from clickprint.models.pipeline.account_cache import AccountCache
from clickprint.models.pipeline.commands import Mute
from clickprint.models.pipeline.due import Due
from clickprint.models.pipeline.interest_tracker import InterestTracker
from clickprint.models.pipeline.step import Step
from clickprint.models.records import Ruling
from clickprint.models.sessions.sessionizer import Sessionizer


class Incidents(Struct):
    """Applies verdicts, feedback and mutes to one partition's findings and accounts."""

    findings: FindingTracker
    scorer: RiskScorer
    sessions: Sessionizer
    interests: InterestTracker
    accounts: AccountCache
    watchlist: frozenset[str]
    step: Step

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
        if source.early_alert_id:
            self.findings.settle(due.key, source.early_alert_id, due.session.id if mismatch else None, due.moment)
        if source.ruling and source.user is not None:
            self._apply_ruling(due.account, source.user, [due.session.id], source.ruling)
        elif mismatch:
            self._report(due, assessment)

    def give_feedback(self, feedback: Feedback) -> None:
        """Every partition is asked, and the one that has the finding or the session acts."""
        user, sessions = feedback.user, [feedback.session_id] if feedback.session_id else []
        if feedback.finding_id:
            finding = self.findings.find(feedback.finding_id)
        elif (finding := self.findings.open.get(owner_key(user))) and feedback.session_id not in finding.sessions:
            finding = None
        if finding:
            if finding.status == "intruder":
                return  # Its sessions are gone, so there is nothing left to learn.
            self.findings.rule(finding, feedback.ruling, self.step.now)
            user, sessions = finding.user if finding.kind == "takeover" else None, finding.sessions
        if user is None or (account := self.accounts.get(key := owner_key(user))).user is None:
            return
        for session in self.sessions.of(user):
            if session.early_alert_id in sessions or session_id(user, session.client, session.start) in sessions:
                session.ruling = feedback.ruling  # It is applied when the session closes.
                self.sessions.changed.add(session.serial)
        self._apply_ruling(account, user, sessions, feedback.ruling)
        self.accounts.put(key, account)
        self.step.out.counts["feedback:" + feedback.ruling] += 1

    def mute(self, command: Mute) -> None:
        """Publish no alert for a user of this partition until the command's time."""
        account = self.accounts.get(key := owner_key(command.user))
        account.muted_until = command.until
        self.accounts.touch(key, account, command.user)

    def _apply_ruling(self, account: Account, user: str, session_ids: Sequence[str], ruling: Ruling) -> None:
        """Learn closed sessions as the user's, or take them out of the user's history and interests."""
        ruled = [summary for summary in account.visits if summary.id in session_ids and summary.ruling != "intruder"]
        for summary in ruled:
            summary.ruling = ruling
        if ruling == "user":
            self.scorer.mark_owner(user, account.risk_state, session_ids)
        else:
            self.scorer.mark_intruder(user, account.risk_state, session_ids)
            self.interests.retract(account, ruled, self.sessions.of(user))

    def _report(self, due: Due, assessment: Assessment) -> None:
        account, findings = due.account, self.findings
        before, muted = account.finding, account.muted_until > self.step.wall
        account.finding = findings.report(
            due.key, due.session, assessment, due.moment, early=not due.closed, muted=muted
        )
        if account.finding != before:
            self.step.out.counts["finding:" + findings.open[due.key].severity] += 1
