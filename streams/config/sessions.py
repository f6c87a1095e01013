"""Settings for cutting sessions, and for how long users are kept."""

from dataclasses import dataclass

from clickprint.models.time import DAY, HOUR, MINUTE, SECOND
from clickprint.streams.config.flags import Duration
from clickprint.streams.config.setting import setting


# fmt: off
@dataclass(frozen=True)
class SessionSettings:
    gap: int = setting("sessions", 30 * MINUTE, Duration(1, 12 * HOUR), "A longer pause ends a session.")
    grace: int = setting("sessions", 2 * MINUTE, Duration(0, 7 * DAY), "How far out of order events may arrive.")
    retention: int = setting("service", 365 * DAY, Duration(SECOND), "Erase a user who is unseen for this long.")
    # fmt: on
