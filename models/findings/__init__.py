"""Groups an account's alerts into findings, and follows each one until it is resolved."""

from clickprint.models.findings.lifecycle import TRANSITIONS
from clickprint.models.findings.records import Feedback, Finding, FlaggedSession
from clickprint.models.findings.tracker import FindingTracker

__all__ = ["TRANSITIONS", "Feedback", "Finding", "FindingTracker", "FlaggedSession"]
