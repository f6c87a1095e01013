"""Why has nothing fired? The status page's sentences, each with its cause and its remedy."""

from clickprint.streams.web.diagnosis.rules import diagnose
from clickprint.streams.web.diagnosis.situation import Reason, Situation

__all__ = ["Reason", "Situation", "diagnose"]
