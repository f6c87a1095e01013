"""The Python API: the pipeline inside the caller's process, with no server."""

from clickprint.models.errors import ClickprintError
from clickprint.models.records import Rejected
from clickprint.streams.api.detector import Detector
from clickprint.streams.api.results import Alert, Results
from clickprint.streams.assess import Decision
from clickprint.streams.outputs.records import Identification, Interest

__all__ = ["Alert", "ClickprintError", "Decision", "Detector", "Identification", "Interest", "Rejected", "Results"]
