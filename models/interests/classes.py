"""The seven classes of interest, as rules over a curve.

A *curve* is an integer whose bit n is set when the tag was seen n days after its first day. A *peak* is a
run of days, and the *span* goes from the first day to the last. *Silence* is the number of days from the
tag's last day to the user's last active day.

A curve alone decides which habit it could be (C2, C3 or C4), and what it is otherwise (C1, C5, C6 or C7).
The logging period only decides whether the habit still holds. So as the period grows, a tag that is not seen
can lose its habit, and can change in no other way.
"""

from functools import lru_cache
from typing import Final, NamedTuple

PATTERNS: Final = {
    "C1": "one-time interest",
    "C2": "constant interest",
    "C3": "constant, with repetitive drops",
    "C4": "repetitive peaks",
    "C5": "sporadic standalone peaks",
    "C6": "sporadic connected peaks",
    "C7": "one continuous period",
}
CONSTANT: Final = ("C2", "C3")
HABITS: Final = (*CONSTANT, "C4")

# fmt: off
PERIOD            = 182   # Days in the longest logging period.
HISTORY           = 28    # The logging period that a user needs to count in the distribution and the clusters.
REPEATS           = 3     # Peaks, or weeks with a given weekday, that make a rhythm.
RHYTHM_SPAN       = 14    # The shortest span of a rhythm.
USUAL_SHARE       = 0.6   # A weekday is usual when the tag is seen on it in this share of weeks.
STRAY_SHARE       = 0.3   # A weekly rhythm has at most this share of the other weekdays' even part of its days.
UNEVENNESS        = 0.25  # An even rhythm's mean deviation from its median cycle, over its mean cycle, is at most this,
UNEVENNESS_STEP   = 0.07  # and at most this much for each cycle after the first.
C2_DENSITY        = 0.8   # Share of the span's days.
C3_DENSITY        = 0.55
C3_WEEKDAYS       = 4     # Usual weekdays that make a weekly rhythm C3 and not C4.
C3_DROP           = 5     # The longest drop in a C3 that has no rhythm.
CONSTANT_SPAN     = 21    # The shortest span of a C2 or C3,
YOUNG_SPAN        = 7     # or this one,
YOUNG_SHARE       = 0.75  # where it is this share of the logging period.
CONSTANT_PATIENCE = 0.25  # A C2 or C3 outlasts a silence of this share of its span.
RHYTHM_PATIENCE   = 3     # A C4 outlasts a silence of this many cycles.
C6_PEAK           = 1.5   # The mean length of connected peaks.
# fmt: on

_WEEKDAYS = [(weekday, sum(1 << day for day in range(weekday, PERIOD, 7))) for weekday in range(7)]


class Habit(NamedTuple):
    """A class that holds up to a longest silence, and in a logging period up to a longest length."""

    pattern: str
    silence: float
    period: float = PERIOD


@lru_cache(1 << 15)
def classify(curve: int, silence: int, period: int) -> str:
    """
    >>> every_week = 0b1000000_1000000_1000000_1
    >>> classify(every_week, silence=3, period=70), classify(every_week, silence=40, period=70)
    ('C4', 'C5')
    """
    habit = _habit(curve) if curve.bit_count() >= REPEATS else None
    if habit and silence <= habit.silence and period <= habit.period:
        return habit.pattern
    return without_habit(curve)


@lru_cache(1 << 14)
def without_habit(curve: int) -> str:
    """The class of a curve that is no habit, or is one no longer."""
    if curve == 1:
        return "C1"
    peaks = peak_starts(curve).bit_count()
    if peaks == 1:
        return "C7"
    return "C6" if curve.bit_count() >= C6_PEAK * peaks else "C5"


def peak_starts(curve: int) -> int:
    """The first day of each run of consecutive days, as a bit mask like the curve."""
    return curve & ~(curve << 1)


def cycles(curve: int) -> list[int]:
    """The days from each peak's start to the next one's, shortest first.

    >>> cycles(0b1_00011_001)
    [3, 5]
    """
    return sorted(map(len, bin(peak_starts(curve))[3:].replace("1", "1 ").split()))  # Each is zeros and then a one.


def usual_weekdays(curve: int) -> list[int]:
    """The weekdays of a weekly rhythm, counted from the curve's first day. Empty if it has no such rhythm."""
    span, days = curve.bit_length(), curve.bit_count()
    if days < USUAL_SHARE * (span // 7):
        return []
    usual, strays = [], days
    for weekday, mask in _WEEKDAYS:
        seen = (curve & mask).bit_count()
        if seen >= REPEATS and seen >= USUAL_SHARE * ((span - weekday + 6) // 7):
            usual.append(weekday)
            strays -= seen
    others = 7 - len(usual)
    return usual if others and strays <= STRAY_SHARE * days * others / 7 else []


def _even_cycle(curve: int) -> int | None:
    """The median cycle, if the peaks are evenly spaced."""
    lengths = cycles(curve)
    if len(lengths) < REPEATS - 1:
        return None
    middle = (len(lengths) - 1) // 2
    median, total = lengths[middle], sum(lengths)
    deviation = total - 2 * sum(lengths[:middle]) - median * (len(lengths) - 2 * middle)  # The sum of each one's.
    if median >= 7 and lengths.count(median) > 1 and lengths[-1] == 2 * median:
        deviation -= median  # One peak was missed.
    allowed = min(UNEVENNESS, UNEVENNESS_STEP * (len(lengths) - 1))
    return median if deviation <= allowed * total else None


@lru_cache(1 << 14)
def _habit(curve: int) -> Habit | None:
    span = curve.bit_length()
    if span < YOUNG_SPAN:
        return None
    if weekdays := usual_weekdays(curve):
        return _constant("C3", span) if len(weekdays) >= C3_WEEKDAYS else Habit("C4", RHYTHM_PATIENCE * 7)
    density = curve.bit_count() / span
    if density >= C2_DENSITY:
        return _constant("C2", span)
    if span < RHYTHM_SPAN:
        return None
    cycle = _even_cycle(curve)
    if density >= C3_DENSITY:
        return _constant("C3", span) if cycle or "0" * (C3_DROP + 1) not in bin(curve) else None
    return Habit("C4", RHYTHM_PATIENCE * cycle) if cycle else None


def _constant(pattern: str, span: int) -> Habit:
    return Habit(pattern, CONSTANT_PATIENCE * span, PERIOD if span >= CONSTANT_SPAN else span / YOUNG_SHARE)
