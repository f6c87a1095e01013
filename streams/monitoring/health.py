"""The service's log, and the troubles that it waits out."""

import logging

from clickprint.models.errors import ClickprintError

log = logging.getLogger("clickprint")


def start_logging() -> None:
    """The libraries' messages can quote records and addresses, so their failures are told in our own words."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.CRITICAL + 1)
    log.setLevel(logging.INFO)


class Health:
    """What keeps one part of the worker from working. It is logged when it changes, not each time it is met."""

    def __init__(self, sentence: str | None = None) -> None:
        self.sentence, self._logged = sentence, False

    def report(self, error: Exception) -> None:
        sentence = str(error) if isinstance(error, ClickprintError) else f"Kafka failed with {type(error).__name__}."
        if sentence != self.sentence:
            log.error("%s Trying again.", sentence)
        self.sentence, self._logged = sentence, True

    def clear(self) -> None:
        if self._logged:
            log.info("Working again.")
        self.sentence, self._logged = None, False
