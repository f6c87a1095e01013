"""The event-time sessionizer.

Each (user, client) pair has a *lane*: its open sessions in order of start. New events are split at
their pauses into pieces, each piece is put in its lane, and neighbours within the gap are joined, up
to the longest length. So neither order nor batch size changes the result.

Each session has one timer, for its next early check or else its close. A check is due at each guarded pageview, and at
each checkpoint by which there is a pageview that no check has seen. A session that grows does not put off its timer:
the timer is looked at again when it goes off.

A session whose events arrive later than the grace runs on a later clock: its checkpoints and its close are put off by
its own lateness. No other session waits for it.

Anonymous sessions, and a user's beyond a hundred clients at once, have *low priority*. Anyone can make many of
those, so they have no checkpoints, a limit, and timers of their own that keep no user waiting.
"""

from bisect import bisect_right, insort
from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import islice, pairwise
from math import inf
from operator import attrgetter
from sys import intern

from msgspec import Struct

from clickprint.models.records import Device, Pageview
from clickprint.models.sessions.fingerprints import id_digest
from clickprint.models.sessions.guarded import Guard
from clickprint.models.sessions.open_session import LONGEST, MOST_GUARDED, OpenSession, distinct_devices
from clickprint.models.time import HOUR

LONGEST_WAIT = 2 * HOUR
"""How much longer than the gap and the grace a session stays open after its last arrival, if its events come late."""
MANY_CLIENTS = 100
MOST_LOW_PRIORITY = 250_000
"""In one partition. Past that, the low-priority sessions that are nearest their close are cut short."""

_START = attrgetter("start")


class Check(Struct, gc=False):
    """An early check, due at `moment`, of a session's pageviews up to `until`."""

    moment: int
    until: int
    guarded: bool = False


class Sessionizer:
    """
    >>> sessions = Sessionizer(gap=30, grace=5)
    >>> _ = sessions.add([Pageview(time, "a.example", "ann") for time in (0, 30, 61)], arrival=0)
    >>> [(session.start, session.end) for session, _ in sessions.due(66)]
    [(0, 30)]
    """

    def __init__(
        self,
        gap: int,
        grace: int,
        checkpoints: Sequence[int] = (),
        stored: Iterable[OpenSession] = (),
        guard: Guard | None = None,
    ) -> None:
        self.gap, self.grace, self.checkpoints, self.guard = gap, grace, checkpoints, guard
        self._guarded: dict[int, OpenSession] = {}  # By serial, those that may have a guarded check waiting.
        self.open: dict[int, OpenSession] = {}
        self.changed: set[int] = set()
        self._lanes: dict[str | None, dict[str | None, list[OpenSession]]] = {}
        self._timers: tuple[list[tuple[int, int]], ...] = [], []  # Heaps, of normal and of low priority.
        self._serial = 0
        for session in sorted(stored, key=_START):
            self._serial = max(self._serial, session.serial)
            self._lanes.setdefault(session.user, {}).setdefault(session.client, []).append(session)
            self.open[session.serial] = session
            self._set_timer(session, self._next_moment(session, self.closes_at(session)))

    def add(self, run: list[Pageview], arrival: int, lateness: int = 0) -> list[Pageview]:
        """Take events of one lane, in time order, at event time `arrival`. Return those that were no repeats.

        `lateness` is how late this lane's events have been known to come. It bears only on a session that is late too.
        """
        lane = self._lanes.setdefault(run[0].user, {}).setdefault(run[0].client, [])
        kept = []
        for events in self._between_pauses(run):
            if [event for event in events if event.id]:
                events = self._without_repeats(events, lane)
            for part in self._between_pauses(events):  # A repeat may have bridged one.
                piece, lag = _piece(part, arrival)
                # Very old events are most likely an upload, which is complete, unless the lane is known to run late.
                if lag > self.grace and (lateness or lag <= LONGEST_WAIT):
                    piece.lateness = max(lag, lateness)
                if (guard := self.guard) and piece.user is not None and any(map(guard, piece.pages)):
                    times = {event.time: None for event in part if guard(event.page)}
                    piece.guarded = tuple(islice(times, MOST_GUARDED))
                self._place(piece, lane)
                kept += part
        return kept

    def reopen(self, session: OpenSession, arrival: int) -> None:
        """Put back a session that had closed, as its next revision. It passes no more checkpoints."""
        session.serial = session.timer = 0
        session.arrival, session.revision = arrival, session.revision + 1
        session.early_alert_id = session.ruling = None
        self.end_checks(session)
        self._place(session, self._lanes.setdefault(session.user, {}).setdefault(session.client, []))

    def due(
        self, now: int, most: float = inf, skip_finished: bool = False
    ) -> Iterator[tuple[OpenSession, Check | None]]:
        """Yield, in time order, each session that closes before `now` with None, or with a check that is due.

        It stops at `most` sessions of each priority, which keeps a step short. With `skip_finished`, a session
        that is already over gets no check.
        """
        left, (normal, low) = [most, most], self._timers
        while True:
            normal_next = normal[0][0] if normal and left[0] else now
            low_next = -1 if len(low) > MOST_LOW_PRIORITY else low[0][0] if low and left[1] > 0 else now
            if min(normal_next, low_next) >= now:
                return
            timer, serial = heappop(low if low_next < normal_next else normal)
            session = self.open.get(serial)
            if session is None or session.timer != timer:
                continue
            closes_at = self.closes_at(session)
            if skip_finished and closes_at < now:
                self.end_checks(session)
            if (moment := self._next_moment(session, closes_at)) > timer:
                self._set_timer(session, moment)
            elif moment < closes_at:
                check = self._pass_check(session, moment)
                self._set_timer(session, self._next_moment(session, closes_at))
                if check:
                    left[session.low_priority] -= 1
                    yield session, check
            else:
                left[session.low_priority] -= 1
                self.remove(session)
                yield session, None

    def guarded_ahead(self, now: int) -> Iterator[tuple[OpenSession, Check]]:
        """Yield the checks of guarded pageviews up to a grace after `now`, so that no slower source holds them up."""
        for session in list(self._guarded.values()):
            while session.guarded and now < session.guarded[0] <= now + self.grace:
                yield session, self._pass_guarded(session)
            if not session.guarded:
                del self._guarded[session.serial]

    def end_checks(self, session: OpenSession) -> None:
        """Give a session no more of the early checks that it is waiting for."""
        session.checkpoint, session.guarded = len(self.checkpoints), ()

    def next_up(self, now: int, most: float) -> Iterator[OpenSession]:
        """The sessions that `due` will look at first. Nothing changes."""
        for timers in self._timers:
            frontier, left = [(timers[0], 0)] if timers else [], most
            while frontier and left and frontier[0][0][0] < now:
                (_, serial), at = heappop(frontier)
                for child in range(2 * at + 1, min(2 * at + 3, len(timers))):
                    heappush(frontier, (timers[child], child))
                if session := self.open.get(serial):
                    left -= 1
                    yield session

    def first_timer(self, latest: int) -> int:
        """A time, no later than `latest`, before which nothing is due."""
        normal, low = self._timers
        return min(latest, normal[0][0] if normal else latest, low[0][0] if low else latest)

    def closes_at(self, session: OpenSession) -> int:
        """The event time after which the session closes, unless it grows."""
        end = session.end
        if session.lateness:
            end = min(end + session.lateness, max(end, session.arrival) + LONGEST_WAIT)
        return max(end + self.gap, session.arrival) + self.grace

    def lane(self, user: str | None, client: str | None) -> Sequence[OpenSession]:
        """The open sessions of one user and client, in order of start."""
        return self._lanes.get(user, {}).get(client, ())

    def of(self, user: str, clients: int | None = None) -> list[OpenSession]:
        """The user's open sessions, on at most so many of the latest clients."""
        lanes = reversed(self._lanes.get(user, {}).values())
        return [session for lane in islice(lanes, clients) for session in lane]

    def beside(self, session: OpenSession, clients: int) -> Sequence[OpenSession]:
        """The open sessions of the same user on other clients, of which it looks at so many of the latest."""
        lanes = None if session.user is None else self._lanes.get(session.user)
        if not lanes or (len(lanes) == 1 and session.client in lanes):
            return ()
        latest = islice(reversed(lanes.items()), clients)
        return [other for client, lane in latest if client != session.client for other in lane]

    def remove(self, session: OpenSession) -> None:
        """Take an open session out, so that `due` never yields it."""
        lanes = self._lanes[session.user]
        lane = lanes[session.client]
        at = bisect_right(lane, session.start, key=_START) - 1
        while lane[at] is not session:  # Two that were opened again can start together.
            at -= 1
        del lane[at]
        if not lane:
            del lanes[session.client]
        if not lanes:
            del self._lanes[session.user]
        self._drop(session)

    def _between_pauses(self, run: list[Pageview]) -> list[list[Pageview]]:
        if not run or run[-1].time - run[0].time <= self.gap:
            return [run] if run else []
        pauses = [at for at in range(1, len(run)) if run[at].time - run[at - 1].time > self.gap]
        return [run[first:last] for first, last in pairwise([0, *pauses, len(run)])]

    def _without_repeats(self, events: list[Pageview], lane: list[OpenSession]) -> list[Pageview]:
        seen: set[int] = set()
        for at in reversed(range(bisect_right(lane, events[-1].time + self.gap, key=_START))):
            if lane[at].end + self.gap < events[0].time:
                break
            seen.update(lane[at].ids or ())
        kept = []
        for event in events:
            if event.id:
                if (digest := id_digest(event.id)) in seen:
                    continue
                seen.add(digest)
            kept.append(event)
        return kept

    def _place(self, piece: OpenSession, lane: list[OpenSession]) -> None:
        at = bisect_right(lane, piece.start, key=_START)
        lane.insert(at, piece)
        reach = piece.start
        if at and self._joins(lane[at - 1], piece):
            at -= 1
        while at < len(lane) and lane[at].start <= reach:
            session = lane[at]
            limit = session.start + LONGEST
            joins = at + 1 < len(lane) and self._joins(session, lane[at + 1])
            overlong = session if session.end > limit else lane[at + 1] if joins and lane[at + 1].end > limit else None
            if overlong:
                rest = overlong.cut(limit)
                insort(lane, rest, key=_START)
                reach = max(reach, rest.start)
            elif joins:
                session.absorb(following := lane.pop(at + 1))
                self._drop(following)
            else:
                self._keep(session)
                at += 1

    def _joins(self, session: OpenSession, following: OpenSession) -> bool:
        if session.id and following.id:  # Both were published, and a published session cannot be taken back.
            return False
        return following.start <= min(session.end + self.gap, session.start + LONGEST)

    def _keep(self, session: OpenSession) -> None:
        session.trim()
        if not session.serial:
            self._serial = session.serial = self._serial + 1
            self.open[session.serial] = session
            session.low_priority = session.user is None or len(self._lanes[session.user]) > MANY_CLIENTS
        if session.guarded:
            if session.low_priority or session.id:
                session.guarded = ()
            else:
                self._guarded[session.serial] = session
        if (moment := self._next_moment(session, self.closes_at(session))) < session.timer or not session.timer:
            self._set_timer(session, moment)
        self.changed.add(session.serial)

    def _drop(self, session: OpenSession) -> None:
        if session.serial:
            del self.open[session.serial]
            if self._guarded:
                self._guarded.pop(session.serial, None)
            self.changed.add(session.serial)

    def _next_moment(self, session: OpenSession, moment: int) -> int:
        """That of the session's next early check, if it comes before the `moment` at which the session closes."""
        if session.low_priority or session.id:
            return moment
        if session.guarded:
            moment = min(moment, session.guarded[0] - 1)  # A timer goes off once event time has passed it.
        if session.checked_pageviews < len(session.times) and session.checkpoint < len(self.checkpoints):
            lag = max(0, session.arrival - session.end) if session.lateness else 0
            moment = min(moment, session.start + self.checkpoints[session.checkpoint] + lag)
        return moment

    def _pass_check(self, session: OpenSession, moment: int) -> Check | None:
        """None for a checkpoint by which there was nothing new."""
        if session.guarded and session.guarded[0] - 1 == moment:
            return self._pass_guarded(session)
        until = session.start + self.checkpoints[session.checkpoint]
        session.checkpoint += 1
        if (pageviews := bisect_right(session.times, until)) <= session.checked_pageviews:
            return None
        session.checked_pageviews = pageviews
        self.changed.add(session.serial)
        return Check(moment, until)

    def _pass_guarded(self, session: OpenSession) -> Check:
        time, session.guarded = session.guarded[0], session.guarded[1:]
        session.guarded_checks += 1
        session.checked_pageviews = max(session.checked_pageviews, bisect_right(session.times, time))
        self.changed.add(session.serial)
        return Check(time, time, True)

    def _set_timer(self, session: OpenSession, moment: int) -> None:
        session.timer = moment
        heappush(self._timers[session.low_priority], (moment, session.serial))


def _piece(events: list[Pageview], arrival: int) -> tuple[OpenSession, int]:
    """A session of these events, and the longest that one of them took to arrive."""
    times, pages = [event.time for event in events], [intern(event.page) for event in events]
    piece = OpenSession(events[0].user, events[0].client, times[0], times[-1], len(times), times, pages)
    if any(items := [event.item for event in events]):
        piece.items = items
    ids, ip, user_agent, mixed = [], events[0].ip, events[0].user_agent, False
    lag = arrival - times[0]
    for event in events:
        if event.arrival:
            arrival, lag = max(arrival, event.arrival), max(lag, event.arrival - event.time)
        if event.id:
            ids.append(id_digest(event.id))
        if event.tags:
            piece.tag(intern(event.page), event.tags)
        if event.ip != ip or event.user_agent != user_agent:
            ip, user_agent, mixed = event.ip or ip, event.user_agent or user_agent, True
    if mixed:
        sightings = (Device(one.ip, one.user_agent, one.time, one.time) for one in events if one.ip or one.user_agent)
        piece.devices = distinct_devices(sightings)
    piece.ids, piece.ip, piece.user_agent, piece.arrival = ids or None, ip, user_agent and intern(user_agent), arrival
    return piece, lag
