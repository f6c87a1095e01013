"""`assess`: a decision on a pageview that is about to be served, from committed state. It changes nothing."""

from clickprint.streams.assess.decision import SKIPPED, Decision, decide
from clickprint.streams.assess.question import QuestionParser

__all__ = ["SKIPPED", "Decision", "QuestionParser", "decide"]
