"""The problems that a worker waits out, for its log and its readiness."""

from clickprint.models.errors import ClickprintError
from clickprint.streams.monitoring.logs import log
from clickprint.streams.monitoring.redaction import describe_error


class Health:
    """`problem` says what keeps one part of the worker from working. It is logged only when it changes."""

    def __init__(self, problem: str | None = None) -> None:
        self.problem, self._logged = problem, False

    def report(self, error: Exception) -> None:
        """Note a failure that will be tried again: a ClickprintError, or what the Kafka client raised."""
        problem = str(error) if isinstance(error, ClickprintError) else f"Cannot use Kafka: {describe_error(error)}."
        if problem != self.problem:
            log.error("%s Trying again.", problem)
        self.problem, self._logged = problem, True

    def clear(self) -> None:
        """Note that the part works."""
        if self._logged:
            log.info("Working again.")
        self.problem, self._logged = None, False
