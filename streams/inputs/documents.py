"""Cutting a JSON array, or objects that run over several lines, into records as the bytes come."""

import re
from collections.abc import Iterable, Iterator

from clickprint.models.errors import ClickprintError
from clickprint.streams.inputs.limits import BODY_BYTES, BODY_REJECTS, CHUNK_BYTES, MIB

# An array of objects, or an object that goes on past its first line and is not a line of JSON Lines cut short.
_START = re.compile(rb"\s*+(?:\[\s*+(?:[{\]]|$)|\{(?:[^\r\n]*?[,{\[])? *+[\r\n]++(?:[ \t\"}]|$))")
_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_TO_BRACE = re.compile(rb'(?:[^"{}]++|' + _STRING + rb")*+[{}]", re.DOTALL)
_SCALAR = re.compile(_STRING + rb'|"[^"]*+|[^\s,\[\]"]++', re.DOTALL)
_UNINDENTED = re.compile(rb'[\r\n]++(?=[^\s\]}"])')
_BETWEEN = b"[], \t\r\n"


def is_document(start: bytes) -> bool:
    return bool(_START.match(start))


def elements(chunks: Iterable[bytes], source: str) -> Iterator[list[bytes]]:
    """Each outermost object, and whatever stands between them. Only braces are matched, so one may be invalid.

    >>> list(elements([b'[{"a": "}"}, 7, {"b"', b': {}}, {"c'], "example"))
    [[b'{"a": "}"}', b'7'], [b'{"b": {}}'], [b'{"c']]
    """
    data, at, depth = b"", 0, 0
    for chunk in chunks:
        data, start, records = data + chunk, 0, []
        while found := _TO_BRACE.match(data, at):
            at = found.end()
            if data[at - 1] == ord("{"):
                if not depth:
                    if data[start : at - 1].strip(_BETWEEN):
                        records += _scalars(data[start : at - 1])
                    start = at - 1
                depth += 1
            elif depth:
                depth -= 1
                if not depth:
                    records.append(data[start:at])
                    start = at
        data, at = data[start:], at - start
        yield records
        if len(data) > BODY_BYTES:
            raise ClickprintError(
                f"{source} has a JSON value with no end within {BODY_BYTES // MIB} MiB: a quote or a brace is missing."
            )
    yield _UNINDENTED.split(data, BODY_REJECTS) if depth else _scalars(data)


def _scalars(data: bytes) -> list[bytes]:
    """Each will be rejected, so a great many are rejected as one."""
    return _SCALAR.findall(data) if len(data) <= CHUNK_BYTES or not data.strip(_BETWEEN) else [data]
