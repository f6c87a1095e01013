"""From the records of one source to events. It remembers the source's header."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

from clickprint.streams.inputs import weblogs
from clickprint.streams.inputs.events import SENT, DecodedRecord, Event, Nothing
from clickprint.streams.inputs.formats import find, format_named
from clickprint.streams.inputs.limits import RECORD_BYTES, SHALLOW_BYTES, InvalidRecord, check_nesting, too_long
from clickprint.streams.inputs.options import InputOptions
from clickprint.streams.inputs.tables import SEPARATORS, Table

_TITLE_LINES = 20
_LOGS = {"squid": weblogs.squid, "combined": weblogs.combined, "nginx": weblogs.combined, "apache": weblogs.combined}
_BLANK = re.compile(r"""[\s,;|"]*+|```\w*+|sep=.""")
_CONTRACT = msgspec.json.Decoder(Event).decode
_FAULTS = (ValueError, msgspec.MsgspecError, RecursionError)


class RecordDecoder:
    """A `document` is a file or a body. Elsewhere each record stands for an event, so a blank one is a fault."""

    def __init__(self, options: InputOptions, document: bool) -> None:
        self._name, self._columns, self.document = options.format, options.columns, document
        self._mapped = bool(options.field_map)
        self._format = format_named(options.format, options.field_map)
        self._paths = self._format.alternatives()
        self._log = _LOGS.get(options.format)
        self._records_read = 0
        self.table = Table.snowplow(self._format) if options.format == "snowplow" and not options.columns else None

    def read(self, records: Sequence[bytes | None]) -> Sequence[DecodedRecord]:
        """What each record holds."""
        first, self._records_read = not self._records_read, self._records_read + len(records)
        if not (self._format.json or self.table):
            # Nearly every batch is all small, well-formed JSON, and then needs no look at each record.
            with suppress(TypeError, *_FAULTS):
                if max(map(len, records)) <= SHALLOW_BYTES:  # type: ignore[arg-type]
                    return list(map(_CONTRACT, records))  # type: ignore[arg-type]
        readings = list(map(self._read, records))
        if first and self.document and self.table:
            _excuse_title(readings, records)
        return readings

    def _read(self, record: bytes | None) -> DecodedRecord:
        try:
            if not record:
                return self._blank()
            if len(record) > RECORD_BYTES:
                raise too_long("record", RECORD_BYTES, "bytes")
            if self.table and record[0] != 123 and (event := self.table.event(record.decode())):  # Not "{".
                return event
            if record.lstrip().startswith(b"{"):
                return self._json(record)
            return self._text(record.decode().removeprefix("\ufeff").strip("\r\n"))
        except _FAULTS as error:
            return _refusal(error, record or b"")

    def _blank(self) -> DecodedRecord:
        return Nothing.LAYOUT if self.document else InvalidRecord("empty", "The record's value is null or empty.")

    def _json(self, record: bytes) -> DecodedRecord:
        check_nesting(record)
        if not self._format.json or record.startswith(SENT):
            return _CONTRACT(record)
        document = msgspec.json.decode(record)
        if self._name == "segment" and isinstance(batch := document.pop("batch", None), list):
            return [self._batched(message, document) for message in batch] or Nothing.SKIPPED
        if not self._mapped and _is_contract(document):
            return _CONTRACT(record)
        return self._fields(document, None)

    def _batched(self, message: Any, envelope: Any) -> DecodedRecord:
        try:
            if not isinstance(message, dict):
                raise InvalidRecord("wrong_type", "A message of the batch is not a JSON object.")
            return self._fields(message, envelope)
        except _FAULTS as error:
            return _refusal(error)

    def _fields(self, document: Any, envelope: Any) -> DecodedRecord:
        fields = {}
        for source in (envelope, document) if envelope else (document,):
            for field, paths in self._paths.items():
                for path in paths:
                    value = find(source, path) if "." in path else source.get(path)
                    if value is not None and value != "":
                        fields[field] = value
                        break
        return self._format.build(fields)

    def _text(self, line: str) -> DecodedRecord:
        if line.lstrip().startswith("{"):  # After a byte-order mark.
            return self._json(line.lstrip().encode())
        if _BLANK.fullmatch(line):
            return self._blank()
        if self._log:
            return self._fields(self._log(line), None)
        if self._name != "jsonl":
            if table := Table.from_header(self._format, line):
                self.table = table
                return Nothing.LAYOUT
            if line.startswith("#") and (self._name == "zeek" or (self.table and self.table.separator not in line)):
                return Nothing.LAYOUT
            if self._columns and not self.table:
                self.table = Table.from_columns(self._format, self._columns, line, self._name in ("zeek", "snowplow"))
            if self.table:
                return self.table.event(line, sure=True) or Nothing.LAYOUT
            if max(map(line.count, SEPARATORS)) >= 2 and not line.startswith(("[", '"')) and '":' not in line:
                raise self._no_header()
        check_nesting(line.encode())
        msgspec.json.decode(line)
        raise InvalidRecord("wrong_type", "The record is JSON, but not an object.")

    def _no_header(self) -> InvalidRecord:
        time, url = (self._paths[field][0] for field in ("timestamp", "url"))
        return InvalidRecord(
            "no_header",
            f"No header with the columns {time} and {url} came before this row: name other columns with "
            "--field-map timestamp=COLUMN,url=COLUMN,user=COLUMN, or their order with --columns.",
        )


def _is_contract(document: dict[str, Any]) -> bool:
    return "timestamp" in document and "url" in document and ("user" in document or "client" in document)


def _excuse_title(readings: list[DecodedRecord], records: Sequence[bytes | None]) -> None:
    """The few lines above a header are a title, and no rows."""
    for position, reading in enumerate(readings[:_TITLE_LINES]):
        if reading is Nothing.LAYOUT and not _BLANK.fullmatch((records[position] or b"").decode(errors="replace")):
            readings[:position] = [Nothing.SKIPPED if isinstance(r, InvalidRecord) else r for r in readings[:position]]
        if not isinstance(reading, InvalidRecord) and reading is not Nothing.LAYOUT:
            return


def _refusal(error: Exception, record: bytes = b"") -> InvalidRecord:
    if isinstance(error, InvalidRecord):
        return error.with_traceback(None)
    if isinstance(error, UnicodeError) or record.decode(errors="ignore").encode() != record:
        return InvalidRecord("bad_encoding", "The record is not UTF-8 text: save or convert the input as UTF-8.")
    if isinstance(error, msgspec.ValidationError):
        return InvalidRecord("wrong_type", f"A value has the wrong type: {error}.")
    return InvalidRecord("bad_json", f"The record is not valid JSON: {str(error).removeprefix('JSON is malformed: ')}.")
