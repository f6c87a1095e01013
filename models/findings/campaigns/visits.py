"""Visits: the beginnings of sessions whose cookie or network is new to their account. Campaigns are found in these."""

from bisect import insort
from collections import OrderedDict
from operator import attrgetter
from typing import Literal

from msgspec import Struct, msgpack

from clickprint.models.findings.campaigns.sources import cookie_key, network_key
from clickprint.models.ids import owner_key
from clickprint.models.state import Entry, StateReader
from clickprint.models.time import MINUTE

BRIEF = 2 * MINUTE
OPENING = 12
"""A visit has its session's first pageviews, up to this many, and the first that came later than `BRIEF`."""
MOST_VISITS = 30_000
MOST_AT_SOURCE = 40

Novelty = Literal["first", "stranger", "doubtful", "local", "traveller"]
"""How a session compares with its account's earlier ones.

    first      There are none.
    stranger   The network is new, and so is the cookie or the browser.
    doubtful   The network is new and the browser is not. The account keeps no cookie that would tell more.
    local      Only the cookie is new.
    traveller  Only the network is new.
"""

_START = attrgetter("start")


class Visit(Struct, array_like=True, gc=False):
    """`pageviews` has each one's time and a hash of its page, in order. `guarded` is when it reached a guarded page."""

    user: str
    session_id: str
    client: str | None
    ip: str | None
    user_agent: str | None
    novelty: Novelty
    new_cookie: bool
    muted: bool
    start: int
    pageviews: list[tuple[int, int]]
    guarded: int | None = None
    listed: bool = False  # Whether a campaign has it.

    @property
    def cookie(self) -> str:
        """The key of its cookie, if that is new to the account."""
        return cookie_key(self.client) if self.new_cookie else ""

    @property
    def network(self) -> str:
        """The key of its network, if it shows one."""
        return network_key(self.ip)

    @property
    def suspect(self) -> bool:
        """Whether the account knows neither the network nor the cookie, or knows the cookie with another browser."""
        return self.novelty != "local" and self.novelty != "traveller"

    @property
    def key(self) -> str:
        """Its key in the store. A session that moves to another network makes another visit there."""
        return f"{self.session_id}-{self.network}"


_decode = msgpack.Decoder(Visit).decode


class RecentVisits:
    """The table `visits`, which is all in memory: the latest `MOST_VISITS`, and `MOST_AT_SOURCE` of any one source."""

    def __init__(self, state: StateReader) -> None:
        self._visits: OrderedDict[str, Visit] = OrderedDict()  # In order of arrival.
        self._by_source: dict[str, list[Visit]] = {}
        self._changed: dict[str, Visit | None] = {}
        for visit in sorted((_decode(value) for _, value in state.scan("visits")), key=_START):
            self._insert(visit.key, visit)

    def at(self, source: str) -> list[Visit]:
        """A source's visits in order of start. Do not change the list."""
        return self._by_source.get(source, [])

    def add(self, visit: Visit) -> Visit | None:
        """Add a visit, or more pageviews of one. Return it as it is kept, or None if it could never matter."""
        if kept := self._visits.get(key := visit.key):
            kept.pageviews = sorted({*kept.pageviews, *visit.pageviews})
            del kept.pageviews[OPENING:-1]
            kept.guarded = kept.guarded or visit.guarded
        elif visit.novelty == "traveller" and visit.network not in self._by_source:
            return None  # It only matters as a sign that the network's earlier visits were innocent.
        else:
            self._insert(key, kept := visit)
        if key in self._visits:
            self._changed[key] = kept
        return kept

    def mark_listed(self, visit: Visit) -> None:
        """Note that a campaign has this visit."""
        visit.listed = True
        if visit.key in self._visits:
            self._changed[visit.key] = visit

    def expire(self, until: int) -> None:
        """Drop the visits that began before this time."""
        while (oldest := next(iter(self._visits.values()), None)) and oldest.start < until:
            self._remove(oldest)

    def erase(self, key: str) -> None:
        """Drop the visits of the user with this key."""
        for visit in [visit for visit in self._visits.values() if owner_key(visit.user) == key]:
            self._remove(visit)

    def drain(self) -> dict[str, Entry | None]:
        """The writes since the last call."""
        changed, self._changed = self._changed, {}
        return {key: Entry(msgpack.encode(visit)) if visit else None for key, visit in changed.items()}

    def discard_changes(self) -> None:
        """In place of `drain`, where nothing is stored."""
        self._changed.clear()

    def _insert(self, key: str, visit: Visit) -> None:
        self._visits[key] = visit
        for source in filter(None, (visit.cookie, visit.network)):
            insort(visits := self._by_source.setdefault(source, []), visit, key=_START)
            if len(visits) > MOST_AT_SOURCE:
                # The oldest stays under its other source, so that a busy network cannot hide a cookie's visits.
                oldest = visits.pop(0)
                if not any(one is oldest for other in (oldest.cookie, oldest.network) for one in self.at(other)):
                    self._remove(oldest)
        if len(self._visits) > MOST_VISITS:
            self._remove(next(iter(self._visits.values())))

    def _remove(self, visit: Visit) -> None:
        if self._visits.pop(key := visit.key, None):
            self._changed[key] = None
        for source in filter(None, (visit.cookie, visit.network)):
            if left := [one for one in self.at(source) if one is not visit]:
                self._by_source[source] = left
            else:
                self._by_source.pop(source, None)
