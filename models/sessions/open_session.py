"""A session that is still growing: how two are joined, and how one is cut in two."""

from bisect import bisect_right
from collections import Counter
from itertools import islice

from msgspec import Struct, msgpack
from msgspec.structs import replace

from clickprint.models.ids import session_id
from clickprint.models.records import TAGS_PER_PAGE, Device, Ruling
from clickprint.models.sessions import fingerprints
from clickprint.models.sessions.devices import distinct_devices, joined_devices
from clickprint.models.time import HOUR

LONGEST = 12 * HOUR
KEPT = 2000
"""Pageviews that a session keeps whole. Past that it counts them by page, for as many pages again."""
NOTED = 20_000
"""Further times and fingerprints, and event ids, that it keeps."""
MOST_GUARDED = 32
"""Guarded pageviews of one session that each prompt an early check."""


class PreLogin(Struct, array_like=True, gc=False):
    """The pageviews of the anonymous session `id` that led up to a login. The fields are as in `OpenSession`."""

    id: str
    times: list[int]
    pages: list[str]
    items: list[int] | None = None
    tags: dict[str, tuple[str, ...]] | None = None


class OpenSession(Struct, array_like=True, omit_defaults=True, gc=False):
    """`times` and `pages` are in time order. `tags` holds the tags that events brought with them, by page."""

    user: str | None
    client: str | None
    start: int
    end: int
    pageviews: int
    times: list[int]
    pages: list[str]
    tags: dict[str, tuple[str, ...]] | None = None
    ids: list[int] | None = None
    ip: str | None = None
    user_agent: str | None = None
    arrival: int = 0  # Event time when something last arrived for it.
    beyond: dict[str, int] | None = None  # By page, the pageviews that were only counted,
    later: list[int] | None = None  # and their times, in order.
    serial: int = 0  # Its number in the sessionizer, which unlike its id stays when the start moves.
    low_priority: bool = False  # Anonymous, or one of a user's very many clients.
    timer: int = 0
    checkpoint: int = 0  # How many checkpoints have passed,
    checked_pageviews: int = 0  # and how many pageviews the last early check saw.
    early_alert_id: str | None = None  # The id under which it raised an early alert.
    ruling: Ruling | None = None
    items: list[int] | None = None  # Parallel to `pages`. None if all are 0.
    devices: list[Device] | None = None  # None while it has shown only `ip` and `user_agent`.
    overflow: bytes = b""  # The fingerprints of the pageviews that were only counted.
    lateness: int = 0  # How long after their time its events are expected.
    continues: str | None = None
    # A session that has closed before keeps its id, and what it added to the interests by hour and tag.
    id: str | None = None
    revision: int = 0
    hours: dict[int, dict[str, int]] | None = None
    guarded: tuple[int, ...] = ()  # The times of the guarded pageviews that still wait for their check, in order,
    guarded_checks: int = 0  # and how many have had it.
    alongside_devices: tuple[Device, ...] = ()  # Those of the user's sessions that closed while it was open.
    pre_login: PreLogin | None = None
    # For an anonymous session: the keys of the users whose logins it led up to, and the time and user of the latest
    # claimed pageview on its cookie.
    logins: tuple[str, ...] = ()
    last_claim: tuple[int, str] | None = None

    @property
    def session_id(self) -> str:
        """Until it first closes, this changes whenever its start does."""
        return self.id or session_id(self.user, self.client, self.start)

    def shown(self) -> tuple[Device, ...]:
        """Each address and browser that it showed, in order of first use."""
        if self.devices:
            return tuple(self.devices)
        return (Device(self.ip, self.user_agent, self.start, self.end),) if self.ip or self.user_agent else ()

    def absorb(self, other: "OpenSession") -> None:
        """Take in a session that starts no earlier than this one."""
        if self.items or other.items:
            self.items = self.items or [0] * len(self.times)
            self.items += other.items or [0] * len(other.times)
        self.times += other.times
        self.pages += other.pages
        if other.start < self.end:
            order = sorted(range(len(self.times)), key=self.times.__getitem__)
            self.times, self.pages = [self.times[at] for at in order], [self.pages[at] for at in order]
            self.items = self.items and [self.items[at] for at in order]
        if self.devices or other.devices or self.ip != other.ip or self.user_agent != other.user_agent:
            self.devices = distinct_devices(self.shown() + other.shown())
        if not (self.client or self.ip or self.user_agent) and (other.ip or other.user_agent):
            self.checked_pageviews = 0  # A device is worth a look.
        later, earlier = (other, self) if other.end >= self.end else (self, other)
        self.ip, self.user_agent = later.ip or earlier.ip, later.user_agent or earlier.user_agent
        self.end = later.end
        self.pageviews += other.pageviews
        if other.arrival > self.arrival:
            self.arrival = other.arrival
        self.early_alert_id, self.ruling = self.early_alert_id or other.early_alert_id, self.ruling or other.ruling
        if other.lateness > self.lateness:
            self.lateness = other.lateness
        if other.id:
            self.id, self.revision, self.hours, self.continues = other.id, other.revision, other.hours, other.continues
        elif other.continues and not self.id:
            self.continues = self.continues or other.continues
        if other.guarded or other.guarded_checks:
            self.guarded_checks += other.guarded_checks
            self.guarded = tuple(sorted({*self.guarded, *other.guarded}))[: max(0, MOST_GUARDED - self.guarded_checks)]
        if other.alongside_devices:
            self.alongside_devices = joined_devices(self.alongside_devices + other.alongside_devices)
        if other.pre_login and not self.pre_login and other.pre_login.times[-1] <= self.start:
            self.pre_login = other.pre_login
        if other.logins or other.last_claim:
            self.logins, self.last_claim = self.logins + other.logins, other.last_claim or self.last_claim
        if other.overflow:
            self.overflow += other.overflow
        for page, tags in (other.tags or {}).items():
            self.tag(page, tags)
        if other.beyond:
            self.beyond = dict(Counter(self.beyond) + Counter(other.beyond))
        if other.later:
            self.later = sorted((self.later or []) + other.later)
        if other.ids:
            self.ids = (self.ids or []) + other.ids

    def tag(self, page: str, tags: tuple[str, ...]) -> None:
        """A page has all the tags that its events brought."""
        self.tags = self.tags or {}
        if (known := self.tags.setdefault(page, tags)) != tags:
            self.tags[page] = tuple(dict.fromkeys(known + tags))[:TAGS_PER_PAGE]

    def cut(self, limit: int) -> "OpenSession":
        """Keep what happened up to `limit`, and return the rest, with any pageviews whose times were not kept."""
        at, later = bisect_right(self.times, limit), self.later or []
        noted = bisect_right(later, limit)
        times, pages, after = self.times[at:], self.pages[at:], later[noted:]
        if not times or (after and after[0] < times[0]):  # A session starts with a pageview that it keeps.
            times, pages = [after.pop(0) if after else self.end, *times], [self.pages[-1], *pages]
        rest = replace(self, start=times[0], pageviews=self.pageviews - at - noted, times=times, pages=pages)
        rest.serial = rest.timer = rest.checkpoint = rest.checked_pageviews = rest.revision = 0
        rest.id, rest.hours, rest.continues, rest.overflow = None, None, None, self.overflow if later[noted:] else b""
        rest.early_alert_id, rest.ruling, rest.tags = None, None, self.tags and dict(self.tags)
        waiting = bisect_right(self.guarded, limit)
        rest.guarded, rest.guarded_checks, self.guarded = self.guarded[waiting:], 0, self.guarded[:waiting]
        rest.pre_login, rest.alongside_devices = None, ()
        rest.later, rest.beyond, self.later = after or None, None, later[:noted] or None
        if self.items:
            rest.items, self.items = [self.items[-1], *self.items[at:]][-len(times) :], self.items[:at]
        del self.times[at:], self.pages[at:]
        self.end, self.pageviews = max(self.times[-1:] + later[noted - 1 : noted]), at + noted
        if shown := self.devices:
            self.devices = [replace(one, end=min(one.end, self.end)) for one in shown if one.start <= limit] or None
            rest.devices = [replace(one, start=max(one.start, rest.start)) for one in shown if one.end > limit] or None
        return rest

    def trim(self) -> None:
        """Keep the earliest pageviews, and the latest ids since retries are recent."""
        if len(self.times) > KEPT:
            beyond = Counter(self.beyond)
            beyond.update(self.pages[KEPT:])
            self.beyond = dict(islice(beyond.items(), KEPT))
            self.later = sorted((self.later or []) + self.times[KEPT:])[:NOTED]
            items = self.items and self.items[KEPT:]
            self.overflow += fingerprints.of_pageviews(self.times[KEPT:], self.pages[KEPT:], items)
            self.overflow = self.overflow[: NOTED * fingerprints.SIZE]
            del self.times[KEPT:], self.pages[KEPT:]
            self.items = self.items and self.items[:KEPT]
            if self.tags:
                self.tags = {page: self.tags[page] for page in (*self.pages, *self.beyond) if page in self.tags}
        if self.ids and len(self.ids) > NOTED:
            self.ids = self.ids[-NOTED:]


decode_session = msgpack.Decoder(OpenSession).decode
