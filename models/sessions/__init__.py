"""Cuts pageviews into sessions, in event time, and knows an event that was counted before."""

from clickprint.models.sessions.counted import CountedSession
from clickprint.models.sessions.open_session import OpenSession
from clickprint.models.sessions.progress import Progress
from clickprint.models.sessions.sessionizer import Sessionizer
from clickprint.models.sessions.watermark import Watermark

__all__ = ["CountedSession", "OpenSession", "Progress", "Sessionizer", "Watermark"]
