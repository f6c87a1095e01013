"""Measures accuracy on a labelled log."""

from clickprint.models.evaluation.report import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
