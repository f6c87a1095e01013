"""Turns a model's scores into a verdict, a risk and its evidence, within a budget of false alerts."""

from clickprint.models.alerting.policy import Policy
from clickprint.models.alerting.records import Assessment, Decision, Evidence
from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.alerting.risk_state import AccountRiskState

__all__ = ["AccountRiskState", "Assessment", "Decision", "Evidence", "Policy", "RiskScorer"]
