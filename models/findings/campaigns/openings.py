"""Openings: the beginnings of sessions whose cookie or network is new to their account. Campaigns show in these."""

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
MOST_PAGEVIEWS = 12
"""An opening has its session's first pageviews, up to this many, and the first that came later than `BRIEF`."""
MOST_OPENINGS = 30_000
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


class Opening(Struct, array_like=True, gc=False):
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
        """Its key in the store. A session that moves to another network makes another opening there."""
        return f"{self.session_id}-{self.network}"


_decode = msgpack.Decoder(Opening).decode


class RecentOpenings:
    """The table `openings`, all in memory: the latest `MOST_OPENINGS`, and `MOST_AT_SOURCE` of any one source."""

    def __init__(self, state: StateReader) -> None:
        self._openings: OrderedDict[str, Opening] = OrderedDict()  # In order of arrival.
        self._by_source: dict[str, list[Opening]] = {}
        self._changed: dict[str, Opening | None] = {}
        for opening in sorted((_decode(value) for _, value in state.scan("openings")), key=_START):
            self._insert(opening.key, opening)

    def at(self, source: str) -> list[Opening]:
        """A source's openings in order of start. Do not change the list."""
        return self._by_source.get(source, [])

    def add(self, opening: Opening) -> Opening | None:
        """Add an opening, or more pageviews of one. Return it as it is kept, or None if it could never matter."""
        if kept := self._openings.get(key := opening.key):
            kept.pageviews = sorted({*kept.pageviews, *opening.pageviews})
            del kept.pageviews[MOST_PAGEVIEWS:-1]
            kept.guarded = kept.guarded or opening.guarded
        elif opening.novelty == "traveller" and opening.network not in self._by_source:
            return None  # It only matters as a sign that the network's earlier openings were innocent.
        else:
            self._insert(key, kept := opening)
        if key in self._openings:
            self._changed[key] = kept
        return kept

    def mark_listed(self, opening: Opening) -> None:
        """Note that a campaign has this opening."""
        opening.listed = True
        if opening.key in self._openings:
            self._changed[opening.key] = opening

    def expire(self, until: int) -> None:
        """Drop the openings that began before this time."""
        while (oldest := next(iter(self._openings.values()), None)) and oldest.start < until:
            self._remove(oldest)

    def erase(self, key: str) -> None:
        """Drop the openings of the user with this key."""
        for opening in [opening for opening in self._openings.values() if owner_key(opening.user) == key]:
            self._remove(opening)

    def drain(self) -> dict[str, Entry | None]:
        """The writes since the last call."""
        changed, self._changed = self._changed, {}
        return {key: Entry(msgpack.encode(opening)) if opening else None for key, opening in changed.items()}

    def discard_changes(self) -> None:
        """In place of `drain`, where nothing is stored."""
        self._changed.clear()

    def _insert(self, key: str, opening: Opening) -> None:
        self._openings[key] = opening
        for source in filter(None, (opening.cookie, opening.network)):
            insort(openings := self._by_source.setdefault(source, []), opening, key=_START)
            if len(openings) > MOST_AT_SOURCE:
                # The oldest stays under its other source, so that a busy network cannot hide a cookie's openings.
                oldest = openings.pop(0)
                if not any(one is oldest for other in (oldest.cookie, oldest.network) for one in self.at(other)):
                    self._remove(oldest)
        if len(self._openings) > MOST_OPENINGS:
            self._remove(next(iter(self._openings.values())))

    def _remove(self, opening: Opening) -> None:
        if self._openings.pop(key := opening.key, None):
            self._changed[key] = None
        for source in filter(None, (opening.cookie, opening.network)):
            if left := [one for one in self.at(source) if one is not opening]:
                self._by_source[source] = left
            else:
                self._by_source.pop(source, None)
