"""Python rows and tables as JSON records, for the parser that reads every other input.

Tables are known by their methods, so pandas, polars and pyarrow are never imported.
"""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import islice
from os import PathLike
from typing import Any, Protocol, cast

import numpy as np
from msgspec import json

from clickprint.models.records import Rejected
from clickprint.streams.inputs.limits import InvalidRecord
from clickprint.streams.inputs.parser import Parsed, Parser
from clickprint.streams.inputs.syntax.tables import find_columns

SOURCE = "python"
_BLOCK = 4096


class DataFrame(Protocol):
    """A pandas or polars DataFrame, or an Arrow table."""

    @property
    def columns(self) -> Any: ...


Rows = Iterable[Mapping[str, Any]] | Mapping[str, Any] | DataFrame


def parse_rows(pageviews: Rows, parser: Parser, now: int) -> Iterator[Parsed]:
    """Parse a block at a time. A row's offset is its position, from 0. Raises TypeError for text or a path."""
    rows = enumerate(_rows(pageviews, parser))
    while block := list(islice(rows, _BLOCK)):
        records, unwritable = {}, []
        for offset, row in block:
            try:
                records[offset] = encode_row(row)
            except InvalidRecord as error:
                unwritable.append(Rejected(error.reason, error.detail, SOURCE, offset, ""))
        parsed = parser.records(list(records.values()), list(records), SOURCE, now)
        parsed.rejected += unwritable
        yield parsed


def encode_row(row: object) -> bytes:
    """A row as JSON. Raises InvalidRecord if it is no dict, or holds what JSON cannot."""
    try:
        return _encode(_with_text(row))
    except UnicodeError:
        raise InvalidRecord("bad_encoding", "A value of the row is not UTF-8 text.") from None
    except (TypeError, ValueError, RecursionError):
        raise InvalidRecord("wrong_type", "The row is not a dict of values that JSON can hold.") from None


def _rows(pageviews: Any, parser: Parser) -> Iterable[object]:
    if isinstance(pageviews, str | bytes | PathLike):
        raise TypeError("Give dicts or a table, not text or a path: read the file first, as with pandas.read_csv.")
    if isinstance(pageviews, Mapping):
        return [pageviews]
    kind = type(pageviews)  # A pandas column would pass for an attribute of the table itself.
    if hasattr(kind, "itertuples"):  # pandas
        if levels := [name for name in pageviews.index.names if name is not None and name not in pageviews.columns]:
            pageviews = pageviews.reset_index(levels)
        names, rows = pageviews.columns, pageviews.itertuples(index=False, name=None)
    elif hasattr(kind, "iter_rows"):  # polars
        names, rows = pageviews.columns, pageviews.iter_rows()
    elif hasattr(kind, "column_names"):  # Arrow
        names, rows = pageviews.column_names, _arrow_rows(pageviews)
    else:
        return cast(Iterable[object], pageviews)
    keys = _field_paths(list(map(str, names)), parser)
    return (dict(zip(keys, row, strict=True)) for row in rows)


def _arrow_rows(table: Any) -> Iterator[tuple[object, ...]]:
    for first in range(0, table.num_rows, _BLOCK):
        yield from zip(*map(_arrow_values, table.slice(first, _BLOCK).columns), strict=True)


def _arrow_values(column: Any) -> Any:
    # Without pandas, Arrow refuses to turn nanoseconds into a datetime.
    return (column.cast("string") if str(column.type).startswith("timestamp[ns") else column).to_pylist()


def _field_paths(names: list[str], parser: Parser) -> list[str]:
    """Spell column names as the format does, so that `URL` or `User Agent` is read as it is in a CSV header."""
    known = {path: [path] for paths in parser.format.alternatives().values() for path in paths}
    spelling = {position: path for path, [position] in reversed(find_columns(names, known).items())}
    return [name if name in known else spelling.get(at, name) for at, name in enumerate(names)]


def _with_text(row: object) -> object:
    """JSON would hold bytes as base64, which would pass for another name."""
    if not isinstance(row, Mapping):
        raise TypeError
    if bytes not in map(type, row.values()):
        return row
    return {key: value.decode() if type(value) is bytes else value for key, value in row.items()}


def _plain(value: Any) -> object:
    """What stands in JSON for a value that has no type there."""
    if type(value).__name__ in ("NaTType", "NAType"):  # The missing values of pandas.
        return None
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item()
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else str(value)


_encode = json.Encoder(enc_hook=_plain).encode
