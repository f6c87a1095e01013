"""A worker's metrics, health and log."""

from clickprint.streams.monitoring.health import Health
from clickprint.streams.monitoring.logs import log, start_logging
from clickprint.streams.monitoring.metrics import Metrics

__all__ = ["Health", "Metrics", "log", "start_logging"]
