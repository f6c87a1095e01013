"""What a record that could not be read looks like, and so which flag would fix it."""

import re

from clickprint.streams.inputs.formats.registry import FORMATS
from clickprint.streams.inputs.syntax import syslog

_LOOKED_AT = 4096

_CONTAINERS = {
    b"\x1f\x8b": "gzip: send it with Content-Encoding: gzip, or decompress it",
    b"PK\x03\x04": "a zip archive or a spreadsheet: unpack it, or save it as CSV",
    b"BZh9": "bzip2: decompress it",
    b"\xfd7zXZ": "xz: decompress it",
    b"\x28\xb5\x2f\xfd": "Zstandard: decompress it",
    b"\xff\xfe": "UTF-16: save it as UTF-8",
    b"\xfe\xff": "UTF-16: save it as UTF-8",
    b"PAR1": "Parquet: export it as CSV or JSON Lines",
}


def container(data: bytes) -> str | None:
    """What the bytes are and what to do about it, if they are plainly not text."""
    return next((advice for magic, advice in _CONTAINERS.items() if data.startswith(magic)), None)


def hint(record: bytes, format: str) -> str | None:
    """Advice, if the record looks like another format than the one in use.

    >>> hint(b'{"@timestamp": "2026-03-02T09:15:00Z"}', "auto")
    'This looks like Elastic ECS: use --format ecs.'
    """
    if advice := container(record):
        return f"This looks like {advice}."
    text = record[:_LOOKED_AT].decode(errors="replace")
    message = (syslog.unwrap(text) or (text,))[0]
    for name, other in FORMATS.items():
        if re.match(other.looks_like, message):
            same = other.title == FORMATS[format].title and format != "jsonl"
            return None if same else f"This looks like {other.title}: use --format {name}."
    return None
