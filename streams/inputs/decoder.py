"""From the records of one source to events, in the format that the options name. It remembers the source's header."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import msgspec

from clickprint.streams.inputs.events import SENT, DecodedRecord, Event, Nothing
from clickprint.streams.inputs.formats.format import Context, Fields, Format, plain
from clickprint.streams.inputs.formats.paths import FieldFinder
from clickprint.streams.inputs.limits import (
    CELL_LINES,
    COLUMNS,
    RECORD_BYTES,
    SHALLOW_BYTES,
    InvalidRecord,
    check_nesting,
    too_long,
)
from clickprint.streams.inputs.options import InputOptions
from clickprint.streams.inputs.syntax import syslog
from clickprint.streams.inputs.syntax.framing import Block
from clickprint.streams.inputs.syntax.tables import SEPARATORS, OpenQuote, Table

_TITLE_LINES = 20
_BLANK = re.compile(r"""[\s,;|"]*+|```\w*+|sep=.""")
_FIELDS_DIRECTIVE = re.compile(r"#fields(?::\s*+|\t)(.++)", re.IGNORECASE)  # Of W3C and Zeek logs.
_BRACE = ord("{")
_NO_ROW = frozenset(b"{<#")  # How JSON, syslog and comments start.
_PAGEVIEW = msgspec.json.Decoder(Event).decode
_FAULTS = (ValueError, msgspec.MsgspecError, RecursionError)


class RecordDecoder:
    """Decodes one source. It raises nothing: a bad record becomes an InvalidRecord.

    A `document` is a file or a body. Elsewhere each record stands for an event, so a blank one is a fault.
    """

    def __init__(
        self, options: InputOptions, format: Format, context: Context, finder: FieldFinder, document: bool
    ) -> None:
        self.document = document
        self.table: Table | None = None
        self._format, self._context, self._finder = format, context, finder
        self._batch = format.batch and FieldFinder({"batch": [format.batch]})
        self._renames = any(field != path for field, path in format.paths.items())
        self._mapped = bool(options.field_map)
        self._json_is_pageview = format.build is plain or (bool(format.line) and not format.tables)
        # A server's format string may write JSON, and its lines are still read by that string.
        self._json_template = format.line if "{" in (options.log_format or "") else None
        self._columns: Sequence[str] = options.columns if format.tables else ()
        self._raw = format.raw or options.format == "snowplow"
        self._defaults: Fields = {}
        self._has_comments = options.format in ("zeek", "w3c")
        self._in_syslog = False

    def read(self, records: Sequence[bytes | None]) -> Sequence[DecodedRecord]:
        """What each record holds."""
        if self._json_is_pageview and not (self.table or self._json_template):
            with suppress(TypeError, *_FAULTS):  # If any record needs a closer look, all get it below.
                if max(map(len, records)) <= SHALLOW_BYTES:  # type: ignore[arg-type]
                    return list(map(_PAGEVIEW, records))  # type: ignore[arg-type]
        return list(map(self._read, records))

    def read_blocks(self, blocks: Iterable[Block]) -> Iterator[tuple[Block, Sequence[DecodedRecord]]]:
        """Each block of a document, with what its records hold. Lines that make one row of CSV are joined."""
        held: Block = [], []
        first = True
        for block in chain(blocks, [None]):
            lines, numbers = block or ([], [])
            if held[0]:
                lines, numbers = held[0] + lines, [*held[1], *numbers]
            decoded = self._read_lines(lines, at_end=block is None)
            held = lines[len(decoded) :], numbers[len(decoded) :]
            if decoded:
                if first and self.table:
                    _skip_title(decoded, lines)
                first = False
                yield (lines, numbers), decoded

    def _read_lines(self, lines: list[bytes], at_end: bool) -> list[DecodedRecord]:
        """What each line holds. Unless the source is `at_end`, it stops before a row that goes on past them."""
        if lines and lines[0].startswith(b"{") and not self.table:
            return list(self.read(lines))
        if b'"' not in b"".join(lines):
            return list(map(self._read, lines))
        decoded: list[DecodedRecord] = []
        unread = iter(lines)
        for line in unread:
            record = self._read(line)
            if type(record) is OpenQuote:
                at = len(decoded)
                count = record.row_lines(lines[at : at + CELL_LINES + 1])
                if count is None and not at_end:
                    break
                if count and count > 1:
                    lines[at] = b"\n".join([line, *islice(unread, count - 1)])
                    decoded += [self._read(lines[at]), *[Nothing.LAYOUT] * (count - 1)]
                    continue
            decoded.append(record)
        return decoded

    def _read(self, record: bytes | None) -> DecodedRecord:
        try:
            if not record:
                return self._blank()
            if len(record) > RECORD_BYTES:
                raise too_long("record", RECORD_BYTES, "bytes")
            if self.table and record[0] not in _NO_ROW and not self._in_syslog:  # noqa: SIM102
                if event := self.table.event(record.decode()):
                    return event
            if record[0] == _BRACE:
                return self._json(record)
            line = record.decode().removeprefix("\ufeff").strip("\r\n\0")
            if not (wrapped := syslog.unwrap(line)):
                return self._text(line)
            self._in_syslog = True
            decoded = self._text(wrapped[0])
            if type(decoded) is Event and not decoded.timestamp and wrapped[1]:
                times = self._context.syslog_times
                decoded.timestamp = times.read(times.with_year(wrapped[1]))
            return decoded
        except _FAULTS as error:
            return _invalid(error, record or b"")

    def _blank(self) -> DecodedRecord:
        return Nothing.LAYOUT if self.document else InvalidRecord("empty", "The record's value is null or empty.")

    def _line(self, values: Fields) -> DecodedRecord:
        return self._format.build(self._finder.find(values) if self._renames else values, self._context)

    def _json(self, record: bytes) -> DecodedRecord:
        if len(record) > SHALLOW_BYTES:
            check_nesting(record)
        if self._json_template:
            with suppress(InvalidRecord):
                return self._line(self._json_template(record.decode(), self._context))
        if self._json_is_pageview or record.startswith(SENT):
            return _PAGEVIEW(record)
        document = msgspec.json.decode(record)
        if not self._mapped and _is_pageview(document):
            return _PAGEVIEW(record)
        fields = self._finder.find(document)
        if self._batch and type(batch := self._batch.find(document).get("batch")) is list:
            return [self._batched(message, fields) for message in batch] or Nothing.SKIPPED
        return self._format.build(fields, self._context)

    def _batched(self, message: Any, shared: Fields) -> DecodedRecord:
        try:
            if not isinstance(message, dict):
                raise InvalidRecord("wrong_type", "A message of the batch is not a JSON object.")
            return self._format.build(shared | self._finder.find(message), self._context)
        except _FAULTS as error:
            return _invalid(error)

    def _text(self, line: str) -> DecodedRecord:
        if not line[:1].isdigit():
            if line.lstrip().startswith("{"):
                return self._json(line.lstrip().encode())
            if _BLANK.fullmatch(line):
                return self._blank()
        if self._format.line and not (self.table or self._columns):
            try:
                return self._line(self._format.line(line, self._context))
            except InvalidRecord:
                if self._format.tables and self._is_header(line):
                    return Nothing.LAYOUT
                raise
        if self._format.tables:
            if self._is_header(line):
                return Nothing.LAYOUT
            if self._has_comments:
                line = line.rstrip(" ")
            if self._columns and not self.table:
                self.table = Table.from_columns(self._format, self._context, self._columns, line, self._raw)
                self.table.defaults = self._defaults
            if self.table:
                return self.table.event(line, sure=True) or Nothing.LAYOUT
            if max(map(line.count, SEPARATORS)) >= 2 and not line.startswith(("[", '"')) and '":' not in line:
                raise self._no_header()
        check_nesting(line.encode())
        msgspec.json.decode(line)
        raise InvalidRecord("wrong_type", "The record is JSON, but not an object.")

    def _is_header(self, line: str) -> bool:
        """Whether the line is a header or a comment. What it says is noted."""
        if directive := _FIELDS_DIRECTIVE.match(line):
            self._columns, self.table = directive[1].split(None, COLUMNS), None
            self._raw, self._has_comments = line[7] == "\t", True
        elif line.startswith("#Date: "):
            self._defaults["date"] = line.split(" ")[1]
        elif table := Table.from_header(self._format, self._context, line):
            self.table = table
        else:
            return line[0] == "#" and (self._has_comments or bool(self.table and self.table.separator not in line))
        return True

    def _no_header(self) -> InvalidRecord:
        paths = self._format.alternatives()
        time, url = (paths.get("timestamp") or paths["date"])[0], paths["url"][0]
        return InvalidRecord(
            "no_header",
            f"No header with the columns {time} and {url} came before this row: name other columns with "
            "--field-map timestamp=COLUMN,url=COLUMN,user=COLUMN, or their order with --columns.",
        )


def _is_pageview(document: dict[str, Any]) -> bool:
    return "timestamp" in document and "url" in document and ("user" in document or "client" in document)


def _skip_title(decoded: list[DecodedRecord], lines: Sequence[bytes]) -> None:
    """Count the few lines above a header as skipped, and not as rejected: they are a title."""
    for position, record in enumerate(decoded[:_TITLE_LINES]):
        if record is Nothing.LAYOUT and not _BLANK.fullmatch(lines[position].decode(errors="replace")):
            decoded[:position] = [Nothing.SKIPPED if isinstance(r, InvalidRecord) else r for r in decoded[:position]]
        if not isinstance(record, InvalidRecord) and record is not Nothing.LAYOUT:
            return


def _invalid(error: Exception, record: bytes = b"") -> InvalidRecord:
    if isinstance(error, InvalidRecord):
        return error.with_traceback(None)
    if isinstance(error, UnicodeError) or record.decode(errors="ignore").encode() != record:
        return InvalidRecord("bad_encoding", "The record is not UTF-8 text: save or convert the input as UTF-8.")
    if isinstance(error, msgspec.ValidationError):
        return InvalidRecord("wrong_type", f"A value has the wrong type: {error}.")
    return InvalidRecord("bad_json", f"The record is not valid JSON: {str(error).removeprefix('JSON is malformed: ')}.")
