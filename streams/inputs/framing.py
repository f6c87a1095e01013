"""From a stream of bytes to blocks of records, in bounded memory."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import msgspec

from clickprint.models.errors import ClickprintError
from clickprint.streams.inputs.limits import DOCUMENT_BYTES, LINE_BYTES, MIB, RECORD_BYTES

Block = tuple[list[bytes], Sequence[int]]  # Records, and the line or position of each, from 1.

_BLOCK_RECORDS = 4096
_CELL_LINES = 20
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
# An array, or an object that goes on past its first line.
_DOCUMENT = re.compile(rb"\s*+(?:\[\s*+[{\]]|\[\s*+$|\{\s*?[\r\n]|\{[^\r\n]*?[,{\[] *+[\r\n])")
_OPEN_CELL = re.compile(rb'(?:^|[,;\t|]) ?"(?:[^"]|"")*+$')
_CLOSED_CELL = re.compile(rb'(?:[^"]|"")*+"(?:[,;\t|]|$)')
_VALUES = msgspec.json.Decoder(msgspec.Raw).decode_lines
_ELEMENTS = msgspec.json.Decoder(list[msgspec.Raw]).decode


def blocks(chunks: Iterable[bytes], source: str, quoted: bool) -> Iterator[Block]:
    """Each block comes as soon as its chunk has. With `quoted`, a cell of CSV may hold line breaks."""
    chunks = iter(chunks)
    head = [next(chunks, b"").removeprefix(_BYTE_ORDER_MARK)]
    if _DOCUMENT.match(head[0]):
        size = len(head[0])
        while size <= DOCUMENT_BYTES and (chunk := next(chunks, b"")):
            head.append(chunk)
            size += len(chunk)
        if size > DOCUMENT_BYTES:
            raise ClickprintError(
                f"{source} is a JSON document of over {DOCUMENT_BYTES // MIB} MiB: "
                "write one event a line, as `jq -c '.[]'` does."
            )
        if (records := _document(b"".join(head))) is not None:
            for start in range(0, len(records), _BLOCK_RECORDS):
                block = records[start : start + _BLOCK_RECORDS]
                yield list(map(bytes, block)), range(start + 1, start + 1 + len(block))
            return
    lines = _lines(chain(head, chunks), source)
    yield from _joined(lines) if quoted and not head[0].lstrip().startswith(b"{") else lines


def _document(data: bytes) -> list[msgspec.Raw] | None:
    """None if it is not valid JSON, so that its lines are read, and rejected, one by one."""
    try:
        values = _VALUES(data)
        return [element for value in values for element in (_ELEMENTS(value) if _is_array(value) else [value])]
    except (msgspec.DecodeError, RecursionError):
        return None


def _is_array(value: msgspec.Raw) -> bool:
    return memoryview(value)[0] == ord("[")


def _lines(chunks: Iterable[bytes], source: str) -> Iterator[Block]:
    """A line that is too long is cut just past the limit, and is rejected for that later."""
    number, rest, rest_size, after_return = 1, b"", 0, False
    for chunk in chunks:
        if after_return:
            chunk = chunk.removeprefix(b"\n")
        after_return = chunk.endswith(b"\r")
        lines = chunk.splitlines()
        unfinished = lines.pop() if lines and not chunk.endswith((b"\n", b"\r")) else b""
        if lines:
            lines[0], rest, rest_size = rest + lines[0], b"", 0
            yield lines, range(number, number + len(lines))
            number += len(lines)
        if len(rest) <= RECORD_BYTES:
            rest += unfinished
        rest_size += len(unfinished)
        if rest_size > LINE_BYTES:
            raise ClickprintError(f"Line {number} of {source} has no end within {LINE_BYTES // MIB} MiB: it is no log.")
    if rest:
        yield [rest], [number]


def _joined(blocks: Iterable[Block]) -> Iterator[Block]:
    """Join the lines of a quoted cell. A stray quotation mark spoils only its own line."""
    waiting: list[tuple[bytes, int]] = []
    for lines, numbers in blocks:
        if not waiting and not any(line.count(b'"') % 2 for line in lines if 34 in line):  # A quotation mark.
            yield lines, numbers
            continue
        rows: list[tuple[bytes, int]] = []
        for line, number in zip(lines, numbers, strict=True):
            if waiting and (len(waiting) == _CELL_LINES or not _continues_cell(line)):
                rows += waiting
                waiting = []
            odd = line.count(b'"') % 2
            if waiting and odd:
                rows.append((b"\n".join([*(part for part, _ in waiting), line]), waiting[0][1]))
                waiting = []
            elif waiting or (odd and len(line) <= RECORD_BYTES and _OPEN_CELL.search(line)):
                waiting.append((line, number))
            else:
                rows.append((line, number))
        yield _block(rows)
    yield _block(waiting)


def _continues_cell(line: bytes) -> bool:
    return b'"' not in line.replace(b'""', b"") or bool(_CLOSED_CELL.match(line))


def _block(rows: list[tuple[bytes, int]]) -> Block:
    return [row for row, _ in rows], [number for _, number in rows]
