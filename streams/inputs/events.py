"""An event as its format gives it, before any value is checked."""

import re
from enum import Enum
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from clickprint.streams.inputs.limits import InvalidRecord

Name = str | int | float | None

# `send` starts each record with this, so that a service reads it as a pageview whatever its own format is.
SENT = b'{"clickprint":1,'

# Zeros, words for nothing, and the id and hardware address that Android gives to all who ask.
_PLACEHOLDER = re.compile(r"[0:-]*|(?i:unknown|n/a|null|none|undefined)|9774d56d682e549c|02(?::00){5}")


class Event(Struct, gc=False):
    """A pageview's fields. `host` stands in for a missing URL, or completes one that is only a path."""

    timestamp: int | float | str | None = None
    url: str | None = None
    user: Name = None
    client: Name = None
    tags: tuple[str | int, ...] | str | None = None
    id: Name = None
    ip: str | None = None
    user_agent: str | None = None
    host: Any = None
    # Unless it is None, this replaces the URL's own item: `send` sends no ids, and a redirect has no item.
    item: Annotated[int, Meta(ge=0, le=2**63 - 1)] | None = field(default=None, name="clickprint_item")
    sent: Any = field(default=None, name="clickprint")  # 1 in a record of `send`,
    key_check: str = field(default="", name="clickprint_key")  # which also says how it hashed the item.


FIELDS = Event.__struct_fields__[: Event.__struct_fields__.index("item")]  # Those that a log can give.


class Nothing(Enum):
    """Why a valid record gives no event."""

    SKIPPED = "an event that is no pageview"
    LAYOUT = "a header, a comment or a blank line"


# What one record holds. A list is a batch of events.
DecodedRecord = Event | Nothing | InvalidRecord | list["DecodedRecord"]


def located(url: str | None, host: object) -> str | None:
    """The URL, completed by the host if it is missing or only a path.

    >>> located("/cart", "shop.example"), located(None, "shop.example"), located("a.example/", "b.example")
    ('shop.example/cart', 'shop.example', 'a.example/')
    """
    if not isinstance(host, str) or (url and url[0] != "/"):
        return url
    return host + (url or "")


def is_placeholder(given: object) -> bool:
    """Whether a device's id is missing, or is one that many devices are given in place of their own.

    >>> [is_placeholder(given) for given in (None, 0, "00000000-0000-0000-0000-000000000000", "pc")]
    [True, True, True, False]
    """
    return given is None or _PLACEHOLDER.fullmatch(str(given)) is not None
