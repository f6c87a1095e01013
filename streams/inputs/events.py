"""An event as its format gives it, before any value is checked."""

from enum import Enum
from typing import Annotated, Any

from msgspec import Meta, Struct

from clickprint.streams.inputs.limits import InvalidRecord

Name = str | int | float | None

# `send` starts each record with this, so that a service reads it as a pageview whatever its own format is.
SENT = b'{"clickprint":1,'


class Event(Struct, gc=False):
    """The contract's fields. `host` stands in for a missing URL, or completes one that is only a path."""

    timestamp: int | float | str | None = None
    url: str | None = None
    user: Name = None
    client: Name = None
    tags: tuple[str | int, ...] | str | None = None
    id: Name = None
    ip: str | None = None
    user_agent: str | None = None
    host: Any = None
    clickprint_item: Annotated[int, Meta(ge=0, le=2**63 - 1)] | None = None  # From `send`, which sends no ids.


FIELDS = Event.__struct_fields__[:-1]  # Those that a log can give.


class Nothing(Enum):
    SKIPPED = "an event that is no pageview"
    LAYOUT = "a header, a comment or a blank line"


# What one record holds. A list is a batch of events.
DecodedRecord = Event | Nothing | InvalidRecord | list["DecodedRecord"]


def located(url: str | None, host: object) -> str | None:
    """
    >>> located("/cart", "shop.example"), located(None, "shop.example"), located("a.example/", "b.example")
    ('shop.example/cart', 'shop.example', 'a.example/')
    """
    if not isinstance(host, str) or (url and url[0] != "/"):
        return url
    return host + (url or "")
