"""From a stream of bytes to blocks of records, in bounded memory."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from clickprint.models.errors import ClickprintError
from clickprint.streams.inputs.limits import CHUNK_BYTES, LINE_BYTES, MIB, RECORD_BYTES
from clickprint.streams.inputs.syntax.documents import elements, is_document

Block = tuple[list[bytes], Sequence[int]]  # Records, and the line or position of each, from 1.

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def blocks(chunks: Iterable[bytes], source: str) -> Iterator[Block]:
    """The lines, or the elements of a JSON document, of each chunk as soon as it comes.

    Raises ClickprintError, naming the `source`, for a record that has no end within the limits.
    """
    chunks = iter(chunks)
    head = next(chunks, b"").removeprefix(_BYTE_ORDER_MARK)
    chunks = chain([head], chunks)
    if is_document(head):
        position = 1
        for records in elements(chunks, source):
            yield records, range(position, position := position + len(records))
    else:
        yield from _lines(chunks, source)


def chunked(data: bytes) -> Iterator[bytes]:
    """The data in pieces of the size in which files are read."""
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
