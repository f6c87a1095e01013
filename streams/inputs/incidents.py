"""Reading the table of known incidents that `evaluate --incidents` takes."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from clickprint.models.errors import ClickprintError
from clickprint.models.evaluation.incidents import KnownIncident
from clickprint.streams.inputs.limits import BODY_BYTES, MIB, InvalidRecord
from clickprint.streams.inputs.options import InputOptions
from clickprint.streams.inputs.syntax.tables import SEPARATORS, find_columns
from clickprint.streams.inputs.times import Times
from clickprint.streams.inputs.values import IGNORED, Values

_TITLE_LINES = 20
# A moment may have a column for its date and another for its time of day.
_COLUMNS = {
    "user": ("user", "user id", "user name", "account", "account id", "customer", "customer id", "victim"),
    "start": ("start", "start time", "started", "begin", "from", "timestamp", "time", "when"),
    "start date": ("start date", "date", "day"),
    "end": ("end", "end time", "ended", "until", "to"),
    "end date": ("end date",),
}
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d.*")
_DATE = re.compile(r"(?:[^-/. :]++[-/. ]++){2,3}\d++")  # With no time of day.


def read_incidents(path: Path, options: InputOptions, gap: int) -> list[KnownIncident]:
    """The incidents in a CSV file. Names and times are read as the log's are.

    A date alone is that whole day. A time with no end is the session around it, so it is widened by the `gap`.
    Raises ClickprintError, with the line, if any row cannot be used.
    """
    users, times = Values(options, False).users, Times(options.timezone, options.date_order)
    incidents = []
    for line, row in _rows(path):
        try:
            if (user := users[row["user"]]) is None:
                raise ClickprintError("It names no user.")
            if user != IGNORED:
                incidents.append(KnownIncident(line, user, *_span(row, times, gap)))
        except InvalidRecord as error:
            value = f" It is {str(error.value)[:40]!r}." if error.value else ""
            raise ClickprintError(f"Line {line} of {path}: {error.detail}{value}") from None
        except ClickprintError as error:
            raise ClickprintError(f"Line {line} of {path}: {error}") from None
    if not incidents:
        raise ClickprintError(f"{path} lists no incident.")
    return incidents


def _span(row: dict[str, str], times: Times, gap: int) -> tuple[int, int]:
    if not (row["start"] or row["start date"]):
        raise ClickprintError("It has no start.")
    first, last = _moment(row["start date"], row["start"], times)
    if not (row["end"] or row["end date"]):
        return (first, last) if first < last else (first - gap, last + gap)
    day = row["end date"] or (row["start date"] if _TIME_OF_DAY.fullmatch(row["end"]) else "")
    end = _moment(day, row["end"], times)[1]
    if end < first:
        raise ClickprintError("It ends before it starts.")
    return first, end


def _moment(date: str, time: str, times: Times) -> tuple[int, int]:
    """The first and last instant that a date, a time or both can mean."""
    text = f"{date} {time}" if date and _TIME_OF_DAY.fullmatch(time) else time or date
    try:
        if _DATE.fullmatch(text):
            return times.read(f"{text} 00:00"), times.read(f"{text} 23:59:59.999999")
        return (exact := times.read(text)), exact
    except InvalidRecord as error:
        raise InvalidRecord(error.reason, error.detail, text) from None


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row below the header that is not empty, with its line, and a cell for each of `_COLUMNS`."""
    lines = _read(path).splitlines(keepends=True)
    header, separator, columns = _header(lines, path)
    rows = csv.reader(lines[header:], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        names = next(rows)
        for cells in rows:
            line = header + rows.line_num
            if "".join(cells[len(names) :]).strip():
                raise ClickprintError(f"Line {line} of {path} has more cells than the header.")
            if "".join(cells).strip().strip("`") and cells != names:
                found = {field: cells[at].strip() for field, (at, *_) in columns.items() if at < len(cells)}
                yield line, dict.fromkeys(_COLUMNS, "") | found
    except csv.Error as error:
        raise ClickprintError(f"Line {header + rows.line_num} of {path} is not valid CSV: {error}.") from None


def _header(lines: list[str], path: Path) -> tuple[int, str, dict[str, list[int]]]:
    """The header's place, its separator, and where the columns are."""
    for number, line in enumerate(lines[:_TITLE_LINES]):
        for separator in SEPARATORS:
            columns = find_columns(line.split(separator), _COLUMNS)
            if "user" in columns and columns.keys() & {"start", "start date"}:
                return number, separator, find_columns(next(csv.reader([line], delimiter=separator)), _COLUMNS)
    raise ClickprintError(f"{path} has no header with the columns user and start, as in: user,start,end.")


def _read(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(BODY_BYTES + 1)
    except UnicodeDecodeError:
        raise ClickprintError(f"{path} is not UTF-8 text: save it as CSV in UTF-8.") from None
    except OSError as error:
        raise ClickprintError(f"Cannot read {path}: {error.strerror}.") from None
    if len(text) > BODY_BYTES:
        raise ClickprintError(f"{path} is larger than the limit of {BODY_BYTES // MIB} MiB for a list of incidents.")
    return text
