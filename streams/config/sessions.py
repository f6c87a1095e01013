"""Settings for cutting sessions, and for how long users and output files are kept."""

from dataclasses import dataclass

import click

from clickprint.models.time import DAY, HOUR, MINUTE, SECOND
from clickprint.streams.config.flags import Duration, Listed
from clickprint.streams.config.setting import setting


# fmt: off
@dataclass(frozen=True)
class SessionSettings:
    gap: int = setting("sessions", 30 * MINUTE, Duration(1, 12 * HOUR), "A longer pause ends a session.")
    grace: int = setting("sessions", 2 * MINUTE, Duration(0, 7 * DAY), "How far out of order events may arrive.")
    guarded_pages: tuple[str, ...] = setting("sessions", (), Listed(),
        "Pages that prompt an early check at once, in place of the built-in ones.", "PATTERNS")
    keep_background: bool = setting("sessions", False, bool, "Count background polling as browsing.")
    retention: int = setting("service", 365 * DAY, Duration(SECOND), "Erase a user who is unseen for this long.")
    output_megabytes: float = setting("service", 100, click.FloatRange(0.001),
        "With --state, rotate an output file at this size. Nine older ones are kept.", "MB")
    # fmt: on
