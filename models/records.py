"""The records that enter the pipeline, and the session that its stages share.

Every time is an integer: microseconds since the Unix epoch. A *page* is a URL with nothing secret
left in it: `host/section/section`, in lower case, without scheme, port, credentials, query or
fragment, and with ids collapsed to `*`. A bare host is a page too.
"""

from typing import Literal

from msgspec import Struct

TAGS_PER_PAGE = 10

Ruling = Literal["user", "intruder"]


class Pageview(Struct, array_like=True, gc=False):
    """One valid event. It has a user, a client or both. `offset` is its line or Kafka offset.

    `arrival` is set on an event that came out of order: how far its source had got by then.

    `item` tells apart the URLs that collapse to one page, and is 0 if the page names its URL in full. Its low 32 bits
    are a hash of the URL with its ids. The bits above are a hash of the URL's folder, or 0 if that holds no id.
    """

    time: int
    page: str
    user: str | None = None
    client: str | None = None
    offset: int = 0
    tags: tuple[str, ...] = ()
    id: str | None = None
    ip: str | None = None
    user_agent: str | None = None
    arrival: int = 0
    item: int = 0


class Claim(Struct, array_like=True, gc=False):
    """Says that a user had a pageview on a cookie, to the partition that has the cookie's anonymous sessions."""

    time: int
    user: str
    client: str
    offset: int = 0


class Rejected(Struct):
    """An input that is in no session, and why. `input` holds at most 1 kB, and no query or credential."""

    reason: str
    detail: str
    source: str
    offset: int
    input: str


class Device(Struct, array_like=True, frozen=True, gc=False):
    """An address and browser that a session showed, and the times of its first and last pageview there."""

    ip: str | None
    user_agent: str | None
    start: int
    end: int


class Session(Struct, frozen=True, gc=False):
    """A session as the models see it: closed, or the part of an open one up to some moment.

    `times` and `pages` are parallel and in time order. They stop at 2,000, while `pageviews` counts on.
    `tags` has an entry for each distinct page. `alongside` lists the user's other clients that were
    active during this session. `items` is parallel to `pages`, or None if every pageview's item is 0.
    `devices` has each address and browser that it showed, in order of first use; `ip` and `user_agent` are the latest.
    `revision` counts the times that it closed before, and `continues` is the id of a closed session that it belongs to.

    `alongside_devices` are those of the user's sessions on other clients, from a gap before its start up to its end.
    The first `pre_login` of `times`, `pages` and `items` come from the anonymous session `preceded_by`. They count for
    nothing else here: not for `start`, `pageviews` or `devices`.
    """

    id: str
    user: str | None
    client: str | None
    start: int
    end: int
    pageviews: int
    times: list[int]
    pages: list[str]
    tags: dict[str, tuple[str, ...]]
    ip: str | None = None
    user_agent: str | None = None
    alongside: tuple[str | None, ...] = ()
    items: list[int] | None = None
    devices: tuple[Device, ...] = ()
    revision: int = 0
    continues: str | None = None
    alongside_devices: tuple[Device, ...] = ()
    preceded_by: str | None = None
    pre_login: int = 0
    guarded: tuple[int, ...] = ()  # The index in `pages` of the first view of each guarded page.
    logins: tuple[str, ...] = ()  # Of an anonymous session, the keys of the users whose logins it led up to.
