"""Invented traffic with its ground truth, for the demo, tests and benchmarks."""

from clickprint.models.simulation.shop import Shop
from clickprint.models.simulation.traffic import Takeover, Traffic

__all__ = ["Shop", "Takeover", "Traffic"]
