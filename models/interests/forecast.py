"""When an interest is next expected."""

from statistics import median_low

from clickprint.models.interests.classes import CONSTANT, REPEATS, RHYTHM_PATIENCE, cycles, peak_starts, usual_weekdays
from clickprint.models.interests.day_set import DaySet


def due_day(day_set: DaySet, pattern: str, today: int) -> int | None:
    """The first day after `today` on which a tag is expected. None if it has not recurred enough, or has faded.

    >>> wednesdays = DaySet(2, bits=0b1000000_1000000_1)
    >>> due_day(wednesdays, "C4", today=18), due_day(wednesdays, "C5", today=60)
    (23, None)
    """
    curve, tomorrow = day_set.curve, today + 1
    if pattern in ("C3", "C4") and (weekdays := usual_weekdays(curve)):
        return tomorrow + min((day_set.first + weekday - tomorrow) % 7 for weekday in weekdays)
    if pattern in CONSTANT:
        return tomorrow
    lengths = cycles(curve)
    if len(lengths) < REPEATS - 1:
        return None
    cycle = median_low(lengths)
    if today - day_set.last > RHYTHM_PATIENCE * cycle:
        return None
    latest_peak = day_set.first + peak_starts(curve).bit_length() - 1
    return tomorrow + (latest_peak - tomorrow) % cycle
