"""From a stream of bytes to blocks of records, in bounded memory."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from clickprint.models.errors import ClickprintError
from clickprint.streams.inputs.documents import elements, is_document
from clickprint.streams.inputs.limits import CHUNK_BYTES, LINE_BYTES, MIB, RECORD_BYTES

Block = tuple[list[bytes], Sequence[int]]  # Records, and the line or position of each, from 1.

_CELL_LINES = 20
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_OPEN_CELL = re.compile(rb'(?:^|[,;\t|]) ?"(?:[^"]|"")*+$')
_CLOSED_CELL = re.compile(rb'(?:[^"]|"")*+"(?:[,;\t|]|$)')


def blocks(chunks: Iterable[bytes], source: str, quoted: bool) -> Iterator[Block]:
    """Each block comes as soon as its chunk has. With `quoted`, a cell of CSV may hold line breaks."""
    chunks = iter(chunks)
    head = next(chunks, b"").removeprefix(_BYTE_ORDER_MARK)
    chunks = chain([head], chunks)
    if is_document(head):
        position = 1
        for records in elements(chunks, source):
            yield records, range(position, position := position + len(records))
    elif quoted and not head.lstrip().startswith(b"{"):
        yield from _joined(_lines(chunks, source))
    else:
        yield from _lines(chunks, source)


def chunked(data: bytes) -> Iterator[bytes]:
    return (data[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES))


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
