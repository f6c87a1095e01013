"""Rows of CSV and TSV: finding the header, and taking a format's fields from each row."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from operator import itemgetter

from clickprint.streams.inputs.events import FIELDS, Event, Nothing
from clickprint.streams.inputs.formats import Format, plain
from clickprint.streams.inputs.limits import COLUMNS, InvalidRecord

SEPARATORS = ",\t;|"

_TIMES = frozenset({"timestamp", "received"})
_PUNCTUATION = re.compile(r"[\W_]+")
_ZEEK_UNSET = ("", "-", "(empty)")
_ZEEK_ESCAPE = re.compile(rb"\\x([0-9a-f]{2})|\\(\\)")

# An enriched event has no header. These are the positions of the columns that are read.
_SNOWPLOW_WIDTH = 131
_SNOWPLOW = {
    3: "collector_tstamp",
    4: "dvce_created_tstamp",
    5: "event",
    6: "event_id",
    12: "user_id",
    13: "user_ipaddress",
    14: "user_fingerprint",
    15: "domain_userid",
    17: "network_userid",
    29: "page_url",
    33: "page_urlhost",
    35: "page_urlpath",
    53: "se_category",
    54: "se_action",
    77: "useragent",
    119: "dvce_sent_tstamp",
    124: "derived_tstamp",
    126: "event_name",
}


class Table:
    """The columns of one source. A `raw` table has tabs and no quoting, as Zeek and Snowplow write them."""

    def __init__(self, format: Format, names: Sequence[str], separator: str, raw: bool = False) -> None:
        self.names, self.separator, self._raw = names, separator, raw
        self._format, self._width = format, len(names)
        positions = {_key(name): position for position, name in reversed(list(enumerate(names))) if name}
        # An exact name wins, so that Elasticsearch's _id does not pass for id.
        exact = {name.strip(): position for position, name in reversed(list(enumerate(names)))}
        self.columns = {
            field: found
            for field, paths in format.alternatives().items()
            if (found := [exact.get(path, positions[_key(path)]) for path in paths if _key(path) in positions])
        }
        first = {field: found[0] for field, found in self.columns.items()}
        if format.build is plain and "url" not in first and "host" in first:
            first["url"] = first.pop("host")
        self._time = first.get("timestamp", first.get("received", 0))
        # The contract's own columns need no conversion. Position -1 is the None that `event` appends.
        self._pick = format.build is plain and itemgetter(*(first.get(field, -1) for field in FIELDS))

    @classmethod
    def from_header(cls, format: Format, line: str) -> "Table | None":
        """A header is a line that names the format's time and another of its columns."""
        if line.startswith("#fields\t") and line.count("\t") <= COLUMNS:
            return cls(format, line.split("\t")[1:], "\t", raw=True)
        letters = _key(line)
        if any(_key(path) in letters for field in _TIMES for path in format.paths.get(field, "").split("|") if path):
            for separator in SEPARATORS:
                with suppress(InvalidRecord):
                    if 0 < line.count(separator) < COLUMNS:
                        table = cls(format, _cells(line, separator), separator)
                        if len(table.columns) >= 2 and table.columns.keys() & _TIMES:
                            return table
        return None

    @classmethod
    def from_columns(cls, format: Format, names: Sequence[str], row: str, raw: bool) -> "Table":
        """The separator is the one that cuts `row` into as many cells. Commas come last, since values hold them too."""
        for separator in reversed(SEPARATORS):
            table = cls(format, names, separator, raw)
            if len(table.cells(row)) == len(names):
                return table
        raise InvalidRecord("bad_line", f"The row does not have the {len(names)} columns of --columns.")

    @classmethod
    def snowplow(cls, format: Format) -> "Table":
        return cls(format, [_SNOWPLOW.get(position, "") for position in range(_SNOWPLOW_WIDTH)], "\t", raw=True)

    def cells(self, line: str) -> list[str]:
        return _cells(line, self.separator) if '"' in line and not self._raw else line.split(self.separator)

    def event(self, line: str, sure: bool = False) -> Event | Nothing | None:
        """None, unless `sure`, for a line that may be no row because it has no digit where the time starts."""
        cells: list[str] = self.cells(line) if '"' in line else line.split(self.separator)
        if len(cells) != self._width:
            if not sure:
                return None
            if len(cells) > self._width or self._raw:
                raise InvalidRecord("bad_line", f"The row has {len(cells)} columns where {self._width} are expected.")
            cells += [""] * (self._width - len(cells))
        if not (sure or "0" <= cells[self._time] < ":"):
            return None
        if self._pick:
            cells.append(None)  # type: ignore[arg-type]
            return Event(*self._pick(cells))
        fields = {}
        for field, positions in self.columns.items():
            for position in positions:
                if (cell := cells[position].strip()) not in _ZEEK_UNSET:
                    fields[field] = _unescaped(cell) if self._raw and "\\" in cell else cell
                    break
        return self._format.build(fields)


def _key(name: str) -> str:
    return _PUNCTUATION.sub("", name).lower()


def _cells(line: str, separator: str) -> list[str]:
    if line.count('"') % 2 and re.search(rf'(?:^|[{separator}]) *"', line):
        raise InvalidRecord("bad_line", "The row has a quotation mark that is never closed.")
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InvalidRecord("bad_line", f"The row is not valid CSV: {str(error).partition(' - ')[0]}.") from None


def _unescaped(cell: str) -> str:
    return _ZEEK_ESCAPE.sub(lambda found: found[2] or bytes([int(found[1], 16)]), cell.encode()).decode(
        errors="replace"
    )
