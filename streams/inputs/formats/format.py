"""What a format is: where its fields are, and the function that makes an event of them."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from clickprint.streams.inputs.addresses import Proxies
from clickprint.streams.inputs.events import Event, Nothing
from clickprint.streams.inputs.times import Times

Fields = dict[str, Any]


class Context(Struct, frozen=True):
    """The operator's settings, as a format needs them."""

    times: Times
    syslog_times: Times
    proxies: Proxies

    def set_present(self, now: int) -> None:
        """Say when it is, for times that have no year. `send` passes a far future, which the clock overrules."""
        self.times.now = self.syslog_times.now = min(now, time.time_ns() // 1000)


class Format(Struct, frozen=True, kw_only=True):
    """One row of the table of formats.

    `paths` gives each field one or more paths, joined by `|`. It takes the first that has a value. A path reaches into
    nested JSON (`context.page.url`), or names a column whatever its case and punctuation (`context_page_url`).
    """

    title: str
    paths: Mapping[str, str]
    build: Callable[[Fields, Context], Event | Nothing]  # Raises InvalidRecord.
    looks_like: str = ""  # A regular expression for the start of a record, to suggest the format.
    line: Callable[[str, Context], Fields] | None = None  # For lines with a syntax of their own. Raises InvalidRecord.
    tables: bool = True  # It may come as rows under a header.
    raw: bool = False  # Its cells are never quoted, and have Zeek's escapes.
    batch: str | None = None  # The path of a list of events in one JSON record.
    requests: bool = False  # It logs every request, so scripts are skipped too.
    utc: bool = False  # A time with no zone is in UTC, whatever --timezone says.
    time_format: str | None = None

    def alternatives(self) -> dict[str, list[str]]:
        """Each field's paths, the preferred one first."""
        return {field: [path.strip() for path in paths.split("|")] for field, paths in self.paths.items()}


def plain(fields: Fields, context: Context) -> Event:
    """The event whose fields these are. Raises msgspec.ValidationError if one has the wrong type."""
    return msgspec.convert(fields, Event)
