"""Every limit on input, and the refusal of one record. docs/inputs.md states both."""

import re
from itertools import accumulate
from typing import Literal

KIB, MIB = 1 << 10, 1 << 20

RECORD_BYTES = 512 * KIB  # A Segment batch is at most 500 kB.
NESTING = 256
SHALLOW_BYTES = 2 * NESTING  # Valid JSON of this size is within both limits.
URL_CHARS = 16 * KIB
NAME_CHARS = 256  # A user, a client or an event's id.
TAG_CHARS = 100
TAGS = 10
IP_CHARS = 64
USER_AGENT_CHARS = 512
COLUMNS = 2000
CELL_LINES = 20  # Line breaks in a row of CSV.
EXCERPT_BYTES = 1000

CHUNK_BYTES = 64 * KIB  # How much is read at a time.
BODY_BYTES = 8 * MIB
BODY_LINES = 500_000
BODY_REJECTS = 10_000  # Each takes far longer than a valid record.
LINE_BYTES = 1024 * MIB  # How far to look for the end of a line that is too long.
GZIP_RATIO = 500
GZIP_FREE_BYTES = 16 * MIB

Reason = Literal[
    "empty",
    "too_large",
    "too_deep",
    "bad_encoding",
    "bad_json",
    "bad_line",
    "no_header",
    "wrong_type",
    "no_time",
    "bad_time",
    "ambiguous_date",
    "future",
    "no_url",
    "bad_url",
    "no_identity",
    "bad_identity",
    "wrong_key",
]

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


class InvalidRecord(ValueError):
    """Why one record is rejected. `detail` holds none of the input; `value` is shown once it is made safe."""

    def __init__(self, reason: Reason, detail: str, value: object = None) -> None:
        self.reason, self.detail, self.value = reason, detail, value


def too_long(what: str, limit: int, unit: str = "characters") -> InvalidRecord:
    """The rejection of a value that is past its limit."""
    return InvalidRecord("too_large", f"The {what} is longer than the limit of {limit:,} {unit}.")


def check_nesting(json: bytes) -> None:
    """Raises InvalidRecord if the JSON is nested too deep to be decoded safely."""
    if json.count(b"[") + json.count(b"{") > NESTING:
        brackets = _STRING.sub(b"", json).translate(None, _NOT_BRACKETS)
        if max(accumulate(1 if bracket in b"[{" else -1 for bracket in brackets), default=0) > NESTING:
            raise InvalidRecord("too_deep", f"The JSON is nested deeper than the limit of {NESTING} levels.")
