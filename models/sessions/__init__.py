"""Cuts pageviews into sessions, in event time."""

from clickprint.models.sessions.open_session import OpenSession
from clickprint.models.sessions.sessionizer import Sessionizer
from clickprint.models.sessions.watermark import Watermark

__all__ = ["OpenSession", "Sessionizer", "Watermark"]
