"""Gives each due session its verdict, and hands the suspicious ones on."""

from collections.abc import Iterable

from clickprint.models.alerting.judge import Case
from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.pipeline.due import Due
from clickprint.models.pipeline.incidents import Incidents
from clickprint.models.pipeline.step import Step


class Verdicts:
    def __init__(self, scorer: RiskScorer, incidents: Incidents, step: Step) -> None:
        self._scorer, self._incidents, self._step = scorer, incidents, step

    def give(self, sessions: Iterable[Due]) -> None:
        """Score sessions that come in time order, and learn from the closed ones."""
        scorer = self._scorer
        for due in sessions:
            case = Case(due.session, due.account.risk_state, due.account.interests, due.closed, due.guarded)
            if not (due.closed or scorer.worth_checking(case)):
                continue
            scored = scorer.score(case)
            assessment = self._incidents.assess(due, scored)
            scorer.learn(scored, assessment)
            if due.closed:
                if due.summary:
                    due.summary.verdict, due.summary.risk = assessment.verdict, assessment.risk
                self._incidents.session_closed(due, assessment)
                self._step.out.identifications.append((due.session, assessment))
                self._step.out.counts["verdict:" + assessment.verdict] += 1
            elif assessment.verdict == "mismatch":
                self._incidents.alert_early(due, assessment)
