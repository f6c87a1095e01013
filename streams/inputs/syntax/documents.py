"""Cutting a JSON array, or objects that run over several lines, into records as the bytes come."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from json import JSONDecodeError, JSONDecoder

from clickprint.models.errors import ClickprintError
from clickprint.streams.inputs.limits import BODY_BYTES, MIB

# An array of objects, or an object that goes on past its first line and is not a line of JSON Lines cut short.
_START = re.compile(rb"\s*+(?:\[\s*+(?:[{\]]|$)|\{(?:[^\r\n]*?[,{\[])? *+[\r\n]++(?:[ \t\"}]|$))")
_NEXT_VALUE = re.compile(r"[^\[\],\s]", re.ASCII)
_AFTER_BROKEN_VALUE = re.compile(r'(?<=\})(?=\s*+,?\s*+\{)|[\r\n](?=[^\s\]}"])', re.ASCII)
_scan = JSONDecoder(strict=False, parse_int=len, parse_float=len).raw_decode  # Only where a value ends is wanted.


def is_document(start: bytes) -> bool:
    """Whether a source that starts so is JSON that cannot be read line by line."""
    return bool(_START.match(start))


def elements(chunks: Iterable[bytes], source: str) -> Iterator[list[bytes]]:
    """Each outermost value. One that is broken ends where another seems to start, so it spoils only itself.

    >>> list(elements([b'[{"a": "}"}, 7, {"b"', b': {}}, {"c'], "example"))
    [[b'{"a": "}"}', b'7'], [b'{"b": {}}'], [b'{"c']]
    """
    text = ""  # In Latin-1, which gives any bytes back as they were.
    for chunk in chain(chunks, [None]):
        text, records, end = text + (chunk or b"").decode("latin-1"), [], 0
        while (value := _NEXT_VALUE.search(text, end)) and (found := _end(text, value.start(), chunk is None)):
            records.append(text[value.start() : (end := found)].encode("latin-1"))
        text = text[value.start() :] if value else ""
        yield records
        if len(text) > BODY_BYTES:
            raise ClickprintError(
                f"{source} has a JSON value with no end within {BODY_BYTES // MIB} MiB: a quote or a brace is missing."
            )


def _end(text: str, start: int, at_end: bool) -> int | None:
    """Where the value at `start` ends, or None if that needs more text."""
    try:
        end = _scan(text, start)[1]
        return end if end < len(text) or at_end or text[-1] == "}" else None
    except JSONDecodeError as error:
        if error.msg.startswith("Unterminated") and not at_end:
            return None
        fault = error.pos - 1
    except RecursionError:
        fault = start
    after = _AFTER_BROKEN_VALUE.search(text, max(fault, start + 1))
    return after.start() if after else len(text) if at_end else None
