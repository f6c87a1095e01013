"""Joins the browsing before a login to the session that the login starts.

Theory of operation
-------------------

The partition that owns a cookie has its anonymous sessions, and is told of every claimed pageview on it. Whenever
either changes, it works out what led up to each login (see `sessions/pre_login.py`), and hands that over:

    The user is       The pageviews are
    its own           put in the user's open session
    another's         written to its table `logins`, from which the other fetches them when the session is due

So that they are there by then, a partition that fetches such rows closes no session until every other has come within
a gap of that moment in event time. Only a backlog or a stopped worker makes it wait.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Sequence
from sys import maxsize
from typing import Protocol

from msgspec import msgpack

from clickprint.models.ids import owner_key
from clickprint.models.pipeline.step import Step
from clickprint.models.records import Claim, Pageview
from clickprint.models.sessions.cookies import is_cookie
from clickprint.models.sessions.open_session import LONGEST, OpenSession, PreLogin
from clickprint.models.sessions.pre_login import Use, latest_before, leading_to
from clickprint.models.sessions.sessionizer import Sessionizer
from clickprint.models.state import Entry, StateReader, Writes
from clickprint.models.time import END_OF_TIME, HOUR, MINUTE

KEPT_FOR = 2 * LONGEST
"""How long a row is kept, on the wall clock."""

_MOST_LOGINS = 16  # That an anonymous session remembers, for an erasure.
_SWEEP, _SWEEP_EVERY = 20_000, MINUTE

decode_pre_login = msgpack.Decoder(PreLogin).decode


def row_key(cookie: str, user: str, start: int) -> str:
    """The key of what led up to the session that a user started on a cookie."""
    return f"{owner_key(None, cookie)}-{owner_key(user)}-{start}"


class Partitions(Protocol):
    """The partitions of a store that has several, as one of them sees them."""

    def owns(self, key: str) -> bool:
        """Whether a key is this partition's."""

    def fetch_logins(self, keys: list[str]) -> list[bytes | None]:
        """Rows of the table `logins`, each from the partition that owns it."""

    def reached(self) -> int:
        """The earliest event time that another partition has committed."""


class Logins:
    """One partition's side of it. Set `partitions` if it is not the only one."""

    def __init__(self, sessions: Sessionizer, state: StateReader, step: Step) -> None:
        self.partitions: Partitions | None = None
        self._sessions, self._state, self._step = sessions, state, step
        self._uses: defaultdict[str, list[Use]] = defaultdict(list)  # The recent ones of each cookie, in time order.
        self._touched: dict[str, int] = {}  # Cookies with new pageviews, and the time of the earliest.
        self._rows: dict[str, PreLogin | None] = {}
        self._pruned = self._swept = self._reached = 0
        self._has_cookies = False
        for session in sorted(sessions.open.values(), key=lambda one: one.start):
            if session.last_claim and session.client:
                self._uses[session.client].append(session.last_claim)
            self._has_cookies |= session.user is not None and is_cookie(session.client)

    def note(self, run: list[Pageview], cookie: str) -> None:
        """Take one lane's new pageviews, which are in time order and on a cookie. Call `hand_over` after all lanes."""
        if (user := run[0].user) is None:
            if cookie in self._uses:
                self._touch(cookie, run[0].time)
            return
        self._has_cookies = True
        if not self.partitions or self.partitions.owns(owner_key(None, cookie)):
            self._use(cookie, [(event.time, user) for event in run])

    def note_claims(self, claims: Iterable[Claim]) -> None:
        """Take the claimed pageviews that went to other partitions, on cookies of this one."""
        for claim in claims:
            self._use(claim.client, [(claim.time, claim.user)])

    def hand_over(self) -> None:
        """Bring every login up to date that the noted pageviews bear on."""
        for cookie, since in self._touched.items():
            if lane := self._sessions.lane(None, cookie):
                self._hand_over(cookie, since, lane)
        self._touched.clear()
        if self._step.now - self._pruned > HOUR:
            self._prune()

    def ready_until(self, now: int) -> int:
        """The event time, up to `now`, until which sessions may close."""
        if not (self.partitions and self._has_cookies):
            return now
        if now > self._reached + self._sessions.gap:
            self._reached = self.partitions.reached()
        return min(now, self._reached + self._sessions.gap)

    def fetch(self, sessions: Iterable[OpenSession]) -> None:
        """Give sessions that are about to be due what other partitions have for them."""
        if not (self.partitions and self._has_cookies):
            return
        wanted = {
            key: one
            for one in sessions
            if one.user is not None and one.client and not one.id and is_cookie(one.client)
            if not self.partitions.owns(key := row_key(one.client, one.user, one.start))
        }
        for session, value in zip(wanted.values(), self.partitions.fetch_logins(list(wanted)), strict=True):
            session.pre_login = decode_pre_login(value) if value else None

    def erase(self, key: str) -> None:
        """Erase the anonymous sessions that led up to a user's logins, and the user's name on any cookie."""
        for cookie, uses in list(self._uses.items()):
            uses[:] = [use for use in uses if owner_key(use[1]) != key]
            if not uses:
                del self._uses[cookie]
        for session in [one for one in self._sessions.open.values() if one.last_claim or one.logins]:
            if key in session.logins:
                self._sessions.remove(session)
                self._step.out.counts["erased"] += session.pageviews
            elif session.last_claim and owner_key(session.last_claim[1]) == key:
                session.last_claim = session.last_claim[0], ""
                self._sessions.changed.add(session.serial)
        stored = self._state.oldest("logins", END_OF_TIME, maxsize)
        self._rows |= {name: None for name in (*stored, *self._rows) if key in name}

    def drain(self) -> Writes:
        """Return the writes since the last call, and the deletion of rows whose time is up."""
        rows, self._rows, wall = self._rows, {}, self._step.wall
        writes: dict[str, Entry | None] = {}
        if abs(wall - self._swept) > _SWEEP_EVERY:
            self._swept, writes = wall, dict.fromkeys(self._state.oldest("logins", wall - KEPT_FOR, _SWEEP))
        writes |= {key: Entry(msgpack.encode(row), wall) if row else None for key, row in rows.items()}
        return {"logins": writes} if writes else {}

    def _use(self, cookie: str, new: list[Use]) -> None:
        uses = self._uses[cookie]
        if not uses or uses[-1] <= new[0]:
            uses += new
        else:
            for use in new:
                insort(uses, use)
        self._touch(cookie, new[0][0])

    def _touch(self, cookie: str, time: int) -> None:
        self._touched[cookie] = min(time, self._touched.get(cookie, time))

    def _hand_over(self, cookie: str, since: int, lane: Sequence[OpenSession]) -> None:
        """A login is a user's first claim on the cookie for more than a gap."""
        uses, gap, last_seen = self._uses[cookie], self._sessions.gap, dict[str, int]()
        for at in range(bisect_left(uses, (since - gap, "")), len(uses)):
            time, user = use = uses[at]
            is_login, last_seen[user] = user not in last_seen or time - last_seen[user] > gap, time
            if time < since or not (anonymous := latest_before(lane, time)):
                continue
            if is_login:
                self._give(cookie, use, anonymous, leading_to(use, anonymous, uses[at - 1] if at else None, gap))
        if (at := bisect_left(uses, (lane[-1].end + gap + 1, ""))) and lane[-1].last_claim != uses[at - 1]:
            stored = lane[-1].last_claim
            if not stored or stored[0] <= lane[-1].end:  # Otherwise it already says that no pageview is left to give.
                lane[-1].last_claim = uses[at - 1]
                self._sessions.changed.add(lane[-1].serial)

    def _give(self, cookie: str, login: Use, anonymous: OpenSession, pages: PreLogin | None) -> None:
        """With no `pages`, take back any that were given before a claim came out of order."""
        (time, user), key = login, owner_key(login[1])
        if pages and key not in anonymous.logins:
            anonymous.logins = (*anonymous.logins, key)[-_MOST_LOGINS:]
            self._sessions.changed.add(anonymous.serial)
        elif not pages and key not in anonymous.logins:
            return
        if self.partitions and not self.partitions.owns(key):
            self._rows[row_key(cookie, user, time)] = pages
        elif (session := latest_before(self._sessions.lane(user, cookie), time)) and session.start == time:
            session.pre_login = pages
            self._sessions.changed.add(session.serial)

    def _prune(self) -> None:
        """A cookie keeps its uses while it has an anonymous session open, or for as long as one may start."""
        sessions, self._pruned = self._sessions, self._step.now
        oldest = self._step.now - sessions.gap - sessions.grace
        for cookie, uses in list(self._uses.items()):
            if lane := sessions.lane(None, cookie):
                del uses[: bisect_left(uses, (min(oldest, lane[0].start) - sessions.gap, ""))]
            elif uses[-1][0] < oldest:
                uses.clear()
            else:
                del uses[: bisect_left(uses, (oldest - sessions.gap, ""))]
            if not uses:
                del self._uses[cookie]
