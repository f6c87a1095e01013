"""Rows of CSV and TSV: finding the header, and taking a format's fields from each row."""

import csv
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from operator import itemgetter

from clickprint.streams.inputs.events import FIELDS, Event, Nothing
from clickprint.streams.inputs.formats.format import Context, Fields, Format, plain
from clickprint.streams.inputs.limits import CELL_LINES, COLUMNS, InvalidRecord

SEPARATORS = ",\t;|"

_TIMES = ("timestamp", "received", "date", "time")
_PUNCTUATION = re.compile(r"[\W_]+")
_UNSET = ("", "-", "(empty)")
_ZEEK_ESCAPE = re.compile(rb"\\x([0-9a-f]{2})|\\(\\)")


class OpenQuote(InvalidRecord):
    """A row that ends inside a quoted cell. In a file, the cell may go on in the next lines."""

    def __init__(self, separator: str, width: int | None) -> None:
        super().__init__("bad_line", "The row has a quotation mark that is never closed.")
        self._separator, self._width = separator, width

    def row_lines(self, lines: Sequence[bytes]) -> int | None:
        """How many of the lines make up the row: 1 if the quote is a stray one, and None if that needs more lines."""
        rows = csv.reader((line.decode("latin-1") for line in lines), delimiter=self._separator, strict=True)
        try:
            width = len(next(rows))
        except csv.Error as error:
            return None if "end of data" in str(error) and len(lines) <= CELL_LINES else 1
        return rows.line_num if 1 < width <= (self._width or width) else 1


def find_columns(names: Sequence[str], alternatives: Mapping[str, Sequence[str]]) -> dict[str, list[int]]:
    """The positions of each field's columns, whatever their letter case and punctuation.

    >>> find_columns(["_id", "User Agent", "id"], {"id": ["id"], "user_agent": ["user_agent"], "url": ["url"]})
    {'id': [2], 'user_agent': [1]}
    """
    positions = {_key(name): position for position, name in reversed(list(enumerate(names))) if name}
    exact = {name.strip(): position for position, name in reversed(list(enumerate(names)))}
    return {
        field: list(dict.fromkeys(found))
        for field, paths in alternatives.items()
        if (found := [exact.get(path, positions[_key(path)]) for path in paths if _key(path) in positions])
    }


class Table:
    """The columns of one source. A `raw` table has no quoting, and has Zeek's escapes."""

    def __init__(
        self, format: Format, context: Context, names: Sequence[str], separator: str, raw: bool = False
    ) -> None:
        self.names, self.separator, self._raw, self._width = names, separator, raw, len(names)
        self.columns = find_columns(names, format.alternatives())
        self.defaults: Fields = {}  # For fields that the header gives and the rows do not.
        self._build, self._context = format.build, context
        self._line: list[str] = []
        self._rows = csv.reader(iter(self._line.pop, None), delimiter=separator, skipinitialspace=True)
        first = {field: found[0] for field, found in self.columns.items()}
        if "url" not in first and "host" in first:
            first["url"] = first.pop("host")
        self._time = next((first[field] for field in _TIMES if field in first), 0)
        # The pageview's own columns need no conversion. Position -1 is the None that `event` appends.
        self._pick = format.build is plain and itemgetter(*(first.get(field, -1) for field in FIELDS))

    @classmethod
    def from_header(cls, format: Format, context: Context, line: str) -> "Table | None":
        """None unless the line is a header, which names the format's time and another of its columns."""
        letters = _key(line)
        if any(_key(path) in letters for field in _TIMES for path in format.paths.get(field, "").split("|") if path):
            for separator in SEPARATORS:
                if 0 < line.count(separator) < COLUMNS:
                    table = cls(format, context, cls(format, context, (), separator).cells(line), separator)
                    if len(table.columns) >= 2 and not table.columns.keys().isdisjoint(_TIMES):
                        return table
        return None

    @classmethod
    def from_columns(cls, format: Format, context: Context, names: Sequence[str], row: str, raw: bool) -> "Table":
        """The table whose separator cuts `row` into one cell for each name. Raises InvalidRecord if none does."""
        for separator in (*reversed(SEPARATORS), " "):  # Those that values often hold come last.
            if separator in row:
                table = cls(format, context, names, separator, raw)
                with suppress(InvalidRecord):
                    if len(table.cells(row)) == len(names):
                        return table
        raise InvalidRecord("bad_line", f"The row does not have the {len(names)} columns that are named for it.")

    def cells(self, line: str) -> list[str]:
        """The cells of a line. Raises InvalidRecord if it is not valid CSV."""
        if self._raw or '"' not in line:
            return line.split(self.separator)
        self._line.append(line)
        try:
            return next(self._rows)
        except IndexError:  # The reader has asked for another line.
            raise OpenQuote(self.separator, self._width) from None
        except csv.Error as error:
            raise InvalidRecord("bad_line", f"The row is not valid CSV: {str(error).partition(' - ')[0]}.") from None

    def event(self, line: str, sure: bool = False) -> Event | Nothing | None:
        """The event in a row. Raises InvalidRecord for a bad one.

        Unless the caller is `sure` that the line is a row, one that may be a header, a comment or blank gives None.
        """
        cells: list[str] = self.cells(line) if '"' in line else line.split(self.separator)
        if len(cells) != self._width:
            if not sure:
                return None
            if len(cells) > self._width or self._raw or self.separator == " ":
                raise InvalidRecord("bad_line", f"The row has {len(cells)} columns where {self._width} are expected.")
            cells += [""] * (self._width - len(cells))
        if not (sure or "0" <= cells[self._time] < ":"):
            return None
        if self._pick:
            cells.append(None)  # type: ignore[arg-type]
            return Event(*self._pick(cells))
        fields = self.defaults.copy()
        for field, positions in self.columns.items():
            for position in positions:
                if (cell := cells[position].strip()) not in _UNSET:
                    fields[field] = _unescaped(cell) if self._raw and "\\" in cell else cell
                    break
        return self._build(fields, self._context)


def _key(name: str) -> str:
    return _PUNCTUATION.sub("", name).lower()


def _unescaped(cell: str) -> str:
    data = _ZEEK_ESCAPE.sub(lambda found: found[2] or bytes([int(found[1], 16)]), cell.encode())
    return data.decode(errors="replace")
