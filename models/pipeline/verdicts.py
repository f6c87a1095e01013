"""Gives each due session its verdict, and hands the suspicious ones on."""

from collections.abc import Iterable
from math import inf

from clickprint.models.alerting.risk_scorer import Case, RiskScorer
from clickprint.models.pipeline.due import Due
from clickprint.models.pipeline.incidents import Incidents
from clickprint.models.pipeline.step import Step
from clickprint.models.time import MINUTE

_LARGEST_BATCH = 48


class Verdicts:
    """The model overlooks sessions within a `gap` of the one that it scores, so those can be scored together."""

    def __init__(self, scorer: RiskScorer, incidents: Incidents, step: Step, gap: int) -> None:
        self._scorer, self._incidents, self._step, self._gap = scorer, incidents, step, gap
        self._batch: list[Due] = []
        self._closed: set[str] = set()  # The accounts that have a closed session in the batch.
        self._seen_from = inf  # A session that starts this late would see one of them.
        self._period = 0

    def give(self, sessions: Iterable[Due]) -> None:
        """Score sessions that come in time order, and learn from the closed ones."""
        for due in sessions:
            if (period := due.moment // self._gap) != self._period:
                self._settle()
                self._period = period
                self._scorer.refit()
            if due.key in self._closed:
                self._settle()
            if not (due.closed or self._scorer.worth_checking(due.session, due.account.risk_state)):
                continue
            if due.session.start >= self._seen_from or len(self._batch) == _LARGEST_BATCH:
                self._settle()
            self._batch.append(due)
            if due.closed:
                self._closed.add(due.key)
                self._seen_from = min(self._seen_from, due.session.end + self._gap - MINUTE)
        self._settle()

    def _settle(self) -> None:
        batch, self._batch, self._closed, self._seen_from = self._batch, [], set(), inf
        if not batch:
            return
        scorer, out = self._scorer, self._step.out
        cases = [Case(due.session, due.account.risk_state, due.account.interests, due.closed) for due in batch]
        for due, scored in zip(batch, scorer.score(cases), strict=True):
            if not due.closed and due.source.early_alert_id:
                continue
            assessment = scorer.assess(scored)
            scorer.learn(scored, assessment)
            if due.closed:
                if due.summary:
                    due.summary.verdict, due.summary.risk = assessment.verdict, assessment.risk
                self._incidents.session_closed(due, assessment)
                out.identifications.append((due.session, assessment))
                out.counts["verdict:" + assessment.verdict] += 1
            elif assessment.verdict == "mismatch":
                self._incidents.alert_early(due, assessment)
