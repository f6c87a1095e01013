"""Timestamps, in the spellings that logs and spreadsheets give them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from msgspec import convert

from clickprint.models.errors import ClickprintError
from clickprint.models.time import DAY, MINUTE, SECOND
from clickprint.streams.inputs.cache import BoundedCache
from clickprint.streams.inputs.limits import InvalidRecord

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
    \ ?(?P<zone>z|[a-z]{3,5})?(?P<offset>[+-]\d\d(?::?\d\d)?)?(?:\ utc|\[[\w/+-]+\])?""",
    re.VERBOSE | re.ASCII,
)
_MINUTES_AND_SECONDS = re.compile(r"([^:]+[ T:]\d\d?):([0-5]\d):([0-5]\d)( .*+|)", re.ASCII)
_YEAR_LAST = re.compile(r"(.*[a-z]{3} \d\d?) (\d\d:\d\d:[\d.]+(?: [a-z+\d:-]+)?) (\d{4})")  # As C's ctime has it.
_NO_YEAR = re.compile(r"([A-Za-z]{3} +\d\d?) (\d\d:\d\d:[\d.]+(?: [A-Z]\S+)?)")
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%D": "%m/%d/%y", "%e": "%d", "%k": "%H", "%h": "%b"}


class Times:
    """Reads timestamps as microseconds. Those with no zone are in `timezone`. A bad one raises InvalidRecord.

    With a strptime `pattern`, all text must fit it. Raises ClickprintError for a pattern that cannot give a time.

    >>> times = Times("Europe/Paris")
    >>> {times.read(stamp) for stamp in (1772442900, "1772442900000", "2026-03-02 10:15", "2 Mar 2026 9:15 AM UTC")}
    {1772442900000000}
    """

    def __init__(self, timezone: str = "UTC", date_order: str | None = None, pattern: str | None = None) -> None:
        self.now = EARLIEST  # The present, from which a missing year is told.
        self._pattern = _checked(pattern) if pattern else None
        self._zone, self._date_order = ZoneInfo(timezone), date_order
        self._has_offsets = timezone != "UTC"
        self._offsets = BoundedCache(self._look_up)
        self._hours = BoundedCache(self._spelled, 1024)
        self._previous = 0

    def read(self, stamp: Stamp) -> int:
        """Microseconds since the epoch. Raises InvalidRecord for a missing, ambiguous or impossible time."""
        if isinstance(stamp, str):
            if self._pattern and (by_pattern := self._by_pattern(stamp, self._pattern)):
                moment = by_pattern
            elif ":" in stamp:  # This keeps out a date alone, and digits that would pass for ISO 8601's basic form.
                try:
                    moment = datetime.fromisoformat(stamp)
                except ValueError:
                    moment = self._by_hour(stamp)
            elif _NUMBER.fullmatch(stamp := stamp.strip()):
                return self.read(int(stamp) if stamp.isdigit() else float(stamp.replace(",", ".")))
            else:
                moment = self._spelled(stamp)
            is_local = moment.tzinfo is None
            since = moment - (_WALL_EPOCH if is_local else _EPOCH)
            time = (since.days * 86_400 + since.seconds) * SECOND + since.microseconds
            if is_local and self._has_offsets:
                first, second = self._offsets[time // _QUARTER]
                # In the hour that autumn repeats, a log that steps back has entered it for the second time.
                again = first > second and time - first < self._previous - _JITTER <= time - second
                time = self._previous = time - (second if again else first)
        elif stamp is None:
            raise _no_time()
        elif type(stamp) is int and EARLIEST <= stamp < 100_000_000_000_000_000:  # Microseconds already.
            return stamp
        elif self._pattern and isinstance(stamp, int) and self._by_pattern(str(stamp), self._pattern):
            return self.read(str(stamp))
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
        """When an event happened, given when it was `received`, and `created` and `sent` by the device's own clock.

        A `stamp` is believed unless it is after its arrival, or is by a device's clock that `sent` shows to be wrong.
        """
        arrival = self._lenient(received)
        if arrival is None:
            return self.read(convert(stamp or created, Stamp))
        claimed = self._lenient(stamp or created)
        if claimed and abs(claimed - arrival) <= _AGREEMENT:
            return claimed
        start, end = self._lenient(created or stamp), self._lenient(sent)
        if claimed and claimed < arrival and (not end or claimed != start):
            return claimed
        waited = end - start if start and end else 0
        return arrival - waited if 0 < waited <= arrival - EARLIEST else arrival

    def with_year(self, stamp: str) -> str:
        """Syslog and CEF may leave out the year. It is the last in which that date has come, give or take a day."""
        if not self._pattern and (found := _NO_YEAR.fullmatch(stamp)):
            this_year = (_EPOCH + timedelta(microseconds=self.now + DAY)).year
            for year in range(this_year, this_year - 5, -1):  # February 29 may be four years back.
                if (self._lenient(dated := f"{found[1]} {year} {found[2]}") or self.now + DAY) < self.now + DAY:
                    return dated
        return stamp

    def _by_pattern(self, stamp: str, pattern: str) -> datetime | None:
        """None for what is left to the usual rules: a number that does not fit, or no time at all."""
        with suppress(ValueError):
            moment = datetime.strptime(stamp.strip(), pattern)
            if moment.year >= 1990 or not stamp.isdigit():
                in_utc = "%Z" in pattern and not moment.tzinfo and re.search("UTC|GMT", stamp, re.IGNORECASE)
                return moment.replace(tzinfo=UTC) if in_utc else moment
        if not stamp.strip() or _NUMBER.fullmatch(stamp.strip()):
            return None
        raise InvalidRecord("bad_time", "The timestamp does not fit --time-format.", stamp)

    def _lenient(self, stamp: Stamp) -> int | None:
        if isinstance(stamp, str | int | float):
            with suppress(InvalidRecord):
                return self.read(stamp)
        return None

    def _by_hour(self, stamp: str) -> datetime:
        """Working out a spelling is slow, so it is done once for each hour of a log."""
        if found := _MINUTES_AND_SECONDS.fullmatch(stamp := stamp.strip()):
            before, minutes, seconds, after = found.groups()
            try:
                return self._hours[f"{before}:00:00{after}"] + timedelta(0, int(minutes) * 60 + int(seconds))
            except InvalidRecord as error:
                raise InvalidRecord(error.reason, error.detail, stamp) from None
        return self._spelled(stamp)

    def _spelled(self, stamp: str) -> datetime:
        if not stamp:
            raise _no_time()
        try:
            if _BASIC_ISO.match(stamp):
                return datetime.fromisoformat(stamp)
            if found := _SPELLED.fullmatch(_in_usual_order(stamp)):
                year, month, day = self._date(stamp, *found.group("a", "mark", "b", "c"))
                hour = int(found["hour"])
                if found["half"]:
                    hour = hour % 12 + 12 * (found["half"] == "pm")
                in_utc = found["zone"] in ("z", "utc", "gmt") or found[0].endswith("utc")
                offset = found["offset"] or ("Z" if in_utc else "")
                moment = datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{hour:02}{found['rest']}{offset}")
                return moment if in_utc or not found["zone"] else self._in_named_zone(moment, found["zone"], stamp)
        except InvalidRecord:
            raise
        except ValueError:
            pass
        detail = "The timestamp is no date with a time of day: give ISO 8601, or epoch seconds or milliseconds."
        raise InvalidRecord("bad_time", detail, stamp)

    def _in_named_zone(self, moment: datetime, abbreviation: str, stamp: str) -> datetime:
        """Several zones share an abbreviation such as CST, so only those of the operator's own zone are known."""
        for fold in (0, 1):
            local = moment.replace(tzinfo=self._zone, fold=fold)
            if not moment.tzinfo and str(local.tzname()).lower() == abbreviation:
                return local
        raise InvalidRecord("bad_time", "The timestamp's zone is not that of --timezone: name the log's zone.", stamp)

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


def _in_usual_order(stamp: str) -> str:
    text = " ".join(stamp[:80].lower().split())
    found = _YEAR_LAST.fullmatch(text) if text[:1].isalpha() else None
    return " ".join(found.group(1, 3, 2)) if found else text


def _checked(pattern: str) -> str | None:
    """The pattern in strptime's own codes, or None for epoch seconds, which need none."""
    pattern = re.sub("%.", lambda code: _SHORTHANDS.get(code[0], code[0]), pattern.replace("%-", "%"))
    if pattern in ("%s", "%s.%f", "%s %f"):
        return None
    sample = datetime(2026, 3, 14, 21, 15, tzinfo=UTC)
    with suppress(ValueError, re.error):
        if datetime.strptime(sample.strftime(pattern), pattern).timetuple()[:5] == sample.timetuple()[:5]:
            return pattern
    raise ClickprintError("--time-format takes a strptime pattern from the year to the minute, as in %d.%m.%Y %H:%M.")


def _no_time() -> InvalidRecord:
    return InvalidRecord("no_time", "The record has no timestamp: name its field with --field-map timestamp=FIELD.")
