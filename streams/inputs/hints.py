"""What a record that could not be read looks like, and so which flag would fix it."""

import re

from clickprint.streams.inputs import weblogs

_LOOKED_AT = 4096

# The first that matches wins.
_FORMATS = [
    (("squid",), "a Squid log", weblogs.SQUID),
    (("combined", "nginx", "apache"), "an nginx or Apache log", weblogs.COMBINED),
    (("zeek",), "a Zeek log", re.compile(r"#(?:separator|fields|close)\s|\d+\.\d+\tC\w+\t|.*id[._]orig_h")),
    (
        ("snowplow",),
        "Snowplow's events",
        re.compile(r"(?:[^\t]*+\t){3}\d{4}-[^\t]*+\t[^\t]*+\t[a-z_]+\t|.*collector_tst"),
    ),
    (("segment",), "Segment's events", re.compile(r".*(?:anonymous_?id|messageId|\bbatch\": ?\[)", re.I | re.S)),
    (("ecs",), "Elastic ECS", re.compile(r'.*"@timestamp"', re.S)),
    (("auto", "csv"), "CSV", re.compile(r'(?!\{).*\btimestamp"?(?:[,;\t]|$)', re.I)),
]
_CONTAINERS = {
    b"\x1f\x8b": "gzip: send it with Content-Encoding: gzip, or decompress it",
    b"PK\x03\x04": "a zip archive or a spreadsheet: unpack it, or save it as CSV",
    b"BZh9": "bzip2: decompress it",
    b"\xfd7zXZ": "xz: decompress it",
    b"\x28\xb5\x2f\xfd": "Zstandard: decompress it",
    b"\xff\xfe": "UTF-16: save it as UTF-8",
    b"PAR1": "Parquet: export it as CSV or JSON Lines",
}


def container(data: bytes) -> str | None:
    """What the bytes are and what to do about it, if they are plainly not text."""
    return next((advice for magic, advice in _CONTAINERS.items() if data.startswith(magic)), None)


def hint(record: bytes, format: str) -> str | None:
    """
    >>> hint(b'{"@timestamp": "2026-03-02T09:15:00Z"}', "auto")
    'This looks like Elastic ECS: use --format ecs.'
    """
    if advice := container(record):
        return f"This looks like {advice}."
    text = record[:_LOOKED_AT].decode(errors="replace")
    for names, description, pattern in _FORMATS:
        if pattern.match(text):
            return None if format in names else f"This looks like {description}: use --format {names[0]}."
    return None
