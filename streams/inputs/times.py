"""Timestamps, in the spellings that logs and spreadsheets give them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from msgspec import convert

from clickprint.models.time import DAY, MINUTE, SECOND
from clickprint.streams.inputs.limits import InvalidRecord
from clickprint.streams.inputs.memo import BoundedCache

Stamp = int | float | str | None

EARLIEST = 631_152_000 * SECOND  # 1990: anything earlier is an unset clock, or a number that is no time.
_QUARTER = 15 * MINUTE  # Clocks change on a quarter of an hour.
_JITTER = 5 * MINUTE  # How far a log that is written in order may step back.
_AGREEMENT = 5 * SECOND  # A client's time this near to the server's is right.
_EPOCH, _WALL_EPOCH = datetime(1970, 1, 1, tzinfo=UTC), datetime(1970, 1, 1)

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_NUMBER = re.compile(r"\d{1,19}(?:[.,]\d+)?", re.ASCII)
_BASIC_ISO = re.compile(r"\d{8}T\d{4}")
_SPELLED = re.compile(
    r"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\ )?
    (?P<a>\d{1,4}|[a-z]{3,9})(?P<mark>[-/. ])(?P<b>\d\d?|[a-z]{3,9}),?[-/. ](?P<c>\d{1,4})
    (?:[t:]|,?\ (?:@\ )?)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?)\ ?(?P<half>[ap]m)?
    \ ?(?P<utc>z|utc|gmt)?(?P<offset>[+-]\d\d(?::?\d\d)?)?(?:\ utc|\[[\w/+-]+\])?""",
    re.VERBOSE | re.ASCII,
)


class Times:
    """Reads timestamps as microseconds. Those with no zone are in `timezone`.

    >>> times = Times("Europe/Paris")
    >>> {times.read(stamp) for stamp in (1772442900, "1772442900000", "2026-03-02 10:15", "2 Mar 2026 9:15 AM UTC")}
    {1772442900000000}
    """

    def __init__(self, timezone: str = "UTC", date_order: str | None = None) -> None:
        self._zone, self._date_order = ZoneInfo(timezone), date_order
        self._offsets = BoundedCache(self._look_up)
        self._previous = 0

    def read(self, stamp: Stamp) -> int:
        if isinstance(stamp, str):
            if ":" in stamp:  # This keeps out a date alone, and digits that would pass for ISO 8601's basic form.
                try:
                    moment = datetime.fromisoformat(stamp)
                except ValueError:
                    moment = self._spelled(stamp.strip())
            elif _NUMBER.fullmatch(stamp := stamp.strip()):
                return self.read(int(stamp) if stamp.isdigit() else float(stamp.replace(",", ".")))
            else:
                moment = self._spelled(stamp)
            since = moment - (_EPOCH if moment.tzinfo else _WALL_EPOCH)
            time = since.days * DAY + since.seconds * SECOND + since.microseconds
            if not moment.tzinfo:
                first, second = self._offsets[time // _QUARTER]
                # In the hour that autumn repeats, a log that steps back has entered it for the second time.
                again = first > second and time - first < self._previous - _JITTER <= time - second
                time = self._previous = time - (second if again else first)
        elif stamp is None:
            raise _no_time()
        elif 0 <= stamp < 100_000_000_000:
            time = stamp * SECOND if isinstance(stamp, int) else round(stamp * SECOND)
        elif 0 <= stamp < 1e19:
            time = round(stamp * 1000 if stamp < 1e14 else stamp if stamp < 1e17 else stamp // 1000)
        else:
            time = 0
        if time < EARLIEST:
            raise InvalidRecord(
                "bad_time", "The timestamp is no time since 1990: give ISO 8601 or epoch seconds.", stamp
            )
        return time

    def corrected(self, stamp: Stamp, received: Stamp, created: Stamp, sent: Stamp) -> int:
        """When an event happened by the server's clock: its arrival, less the time that it waited on the client."""
        arrival = self._lenient(received)
        if arrival is None:
            return self.read(convert(stamp or created, Stamp))
        claimed = self._lenient(stamp)
        if claimed and abs(claimed - arrival) <= _AGREEMENT:
            return claimed
        start, end = self._lenient(created or stamp), self._lenient(sent)
        waited = end - start if start and end else 0
        return arrival - waited if 0 < waited <= arrival - EARLIEST else arrival

    def _lenient(self, stamp: Stamp) -> int | None:
        if isinstance(stamp, str | int | float):
            with suppress(InvalidRecord):
                return self.read(stamp)
        return None

    def _spelled(self, stamp: str) -> datetime:
        if not stamp:
            raise _no_time()
        try:
            if _BASIC_ISO.match(stamp):
                return datetime.fromisoformat(stamp)
            if found := len(stamp) < 80 and _SPELLED.fullmatch(" ".join(stamp.lower().split())):
                year, month, day = self._date(stamp, *found.group("a", "mark", "b", "c"))
                hour = int(found["hour"])
                if found["half"]:
                    hour = hour % 12 + 12 * (found["half"] == "pm")
                zone = found["offset"] or ("Z" if found["utc"] or found[0].endswith("utc") else "")
                return datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{hour:02}{found['rest']}{zone}")
        except InvalidRecord:
            raise
        except ValueError:
            pass
        detail = "The timestamp is no date with a time of day: give ISO 8601, or epoch seconds or milliseconds."
        raise InvalidRecord("bad_time", detail, stamp)

    def _date(self, stamp: str, a: str, mark: str, b: str, c: str) -> tuple[int, int, int]:
        if len(a) == 4 and a.isdigit():
            year, month, day = a, b, c
        elif a.isalpha() or (b.isdigit() and self._date_order == "mdy"):
            month, day, year = a, b, c
        elif b.isalpha() or self._date_order == "dmy" or (mark == "." and len(c) == 4):
            day, month, year = a, b, c
        else:
            detail = "The date could have its day or its month first: use --date-order dmy or --date-order mdy."
            raise InvalidRecord("ambiguous_date", detail, stamp)
        number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
        return int(year) + 2000 * (len(year) == 2), number, int(day)

    def _look_up(self, quarter: int) -> tuple[int, int]:
        """The zone's offsets when its clocks first and last show this quarter of an hour."""
        wall = _WALL_EPOCH + timedelta(microseconds=quarter * _QUARTER)
        first, second = (self._zone.utcoffset(wall.replace(fold=fold)) or timedelta() for fold in (0, 1))
        return round(first.total_seconds()) * SECOND, round(second.total_seconds()) * SECOND


def _no_time() -> InvalidRecord:
    return InvalidRecord("no_time", "The record has no timestamp: name its field with --field-map timestamp=FIELD.")
