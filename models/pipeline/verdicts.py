"""Gives each due session its verdict, and hands the suspicious ones on."""

from collections.abc import Iterable

from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.pipeline.due import Due
from clickprint.models.pipeline.incidents import Incidents
from clickprint.models.pipeline.step import Step


class Verdicts:
    def __init__(self, scorer: RiskScorer, incidents: Incidents, step: Step) -> None:
        self._scorer, self._incidents, self._step = scorer, incidents, step

    def give(self, sessions: Iterable[Due]) -> None:
        """Score sessions that come in time order, and learn from the closed ones."""
        out = self._step.out
        for due in sessions:
            account = due.account
            if not due.closed:
                if early := self._scorer.score_open_session(due.session, account.risk_state, account.interests):
                    self._incidents.alert_early(due, early)
                continue
            assessment = self._scorer.judge(due.session, account.risk_state, account.interests)
            if due.summary:
                due.summary.verdict, due.summary.risk = assessment.verdict, assessment.risk
            self._incidents.session_closed(due, assessment)
            out.identifications.append((due.session, assessment))
            out.counts["verdict:" + assessment.verdict] += 1
