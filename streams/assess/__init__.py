"""`assess`: a decision on a pageview that is about to be served, from committed state. It changes nothing."""

from clickprint.models.alerting.records import Decision
from clickprint.streams.assess.decision import SKIPPED, decide
from clickprint.streams.assess.question import QuestionParser

__all__ = ["SKIPPED", "Decision", "QuestionParser", "decide"]
