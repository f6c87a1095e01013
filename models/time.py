"""Units of time, and local days and hours. A time is an integer: microseconds since the Unix epoch."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import TypeVar
from zoneinfo import ZoneInfo

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
END_OF_TIME = 1 << 62

T = TypeVar("T")

# Clocks change on a quarter of an hour, so one look-up serves a whole quarter.
_QUARTER = 15 * MINUTE
_SIXTY = [f":{number:02d}" for number in range(60)]
_WITHIN_HOUR = [minute + second for minute in _SIXTY for second in _SIXTY]


class Calendar:
    """Days count from Monday 29 December 1969, so that `day % 7` is 0 on a Monday.

    >>> paris = Calendar("Europe/Paris")
    >>> paris.day(0) % 7, paris.hour(0) % 24
    (3, 1)
    """

    def __init__(self, timezone: str = "UTC") -> None:
        self.zone = ZoneInfo(timezone)
        self._shift = lru_cache(1 << 15)(self._look_up)

    def day(self, time: int) -> int:
        return (time + self._shift(time // _QUARTER)) // DAY

    def hour(self, time: int) -> int:
        """Local hours since day 0: `% 24` is the hour of the day, and `% 168` the hour of the week."""
        return (time + self._shift(time // _QUARTER)) // HOUR

    @staticmethod
    def date(day: int) -> str:
        return (datetime(1969, 12, 29) + timedelta(days=day)).date().isoformat()

    def _look_up(self, quarter: int) -> int:
        offset = datetime.fromtimestamp(quarter * _QUARTER // SECOND, self.zone).utcoffset() or timedelta()
        return offset // timedelta(microseconds=1) + 3 * DAY


def stretches(items: Sequence[T], period: Callable[[T], int]) -> list[tuple[int, Sequence[T]]]:
    """Split items that are in time order by their day or hour, without asking for that of each.

    >>> stretches([1, 2, 13], lambda time: time // 10)
    [(0, [1, 2]), (1, [13])]
    """
    found, first, last = [], 0, period(items[-1])
    while items[first] is not items[-1] and (current := period(items[first])) < last:
        following = bisect_right(items, current, first, key=period)
        found.append((current, items[first:following]))
        first = following
    found.append((last, items[first:] if first else items))
    return found


def rfc3339(time: int) -> str:
    """
    >>> rfc3339(1_500_000), rfc3339(DAY + 61 * SECOND)
    ('1970-01-01T00:00:01.500000Z', '1970-01-02T00:01:01Z')
    """
    whole = _hour_text(time // HOUR) + _WITHIN_HOUR[time // SECOND % 3600]
    return f"{whole}.{time % SECOND:06d}Z" if time % SECOND else whole + "Z"


@lru_cache(1 << 10)
def _hour_text(hour: int) -> str:
    return (datetime(1970, 1, 1) + timedelta(hours=hour)).isoformat(timespec="hours")
