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

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import islice, pairwise
from math import inf
from operator import attrgetter
from sys import intern

from msgspec import Struct

from clickprint.models.records import Device, Pageview
from clickprint.models.sessions.devices import distinct_devices
from clickprint.models.sessions.fingerprints import id_digest
from clickprint.models.sessions.guarded import Guard
from clickprint.models.sessions.open_session import LONGEST, MOST_GUARDED, OpenSession
from clickprint.models.time import HOUR

LONGEST_WAIT = 2 * HOUR
"""How much longer than the gap and the grace a session stays open after its last arrival, if its events come late."""
MANY_CLIENTS = 100
MOST_LOW_PRIORITY = 250_000
"""In one partition. Past that, the low-priority sessions that are nearest their close are cut short."""

_START, _ID = attrgetter("start"), attrgetter("id")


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

    def add(self, run: list[Pageview], arrival: int, lateness: int = 0, unchecked: int = 0) -> list[Pageview]:
        """Take events of one lane, in time order, at event time `arrival`. Return those that were no repeats.

        `lateness` is how late this lane's events have been known to come. It bears only on a session that is late too.
        A user's only session, if it shows no device, passes no checkpoint with up to `unchecked` pageviews.
        """
        first, guard = run[0], self.guard
        if (lanes := self._lanes.get(first.user)) is None:
            lanes = self._lanes[first.user] = {}
        else:
            unchecked = 0
        if (lane := lanes.get(first.client)) is None:
            lane = lanes[first.client] = []
        if any(map(_ID, run)):
            run = self._without_repeats(run, lane)
        for part in self._between_pauses(run):
            piece, lag = _piece(part, arrival)
            # Very old events are most likely an upload, which is complete, unless the lane is known to run late.
            if lag > self.grace and (lateness or lag <= LONGEST_WAIT):
                piece.lateness = max(lag, lateness)
            if guard and piece.user is not None and any(map(guard, piece.pages)):
                times = {event.time: None for event in part if guard(event.page)}
                piece.guarded = tuple(islice(times, MOST_GUARDED))
            if unchecked and not (lane or piece.client or piece.ip or piece.user_agent):
                piece.checked_pageviews = unchecked
            self._place(piece, lane)
        return run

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
            heap, first = normal, normal[0][0] if normal and left[0] else now
            if low and (len(low) > MOST_LOW_PRIORITY or (left[1] > 0 and low[0][0] < first and low[0][0] < now)):
                heap = low
            elif first >= now:
                return
            timer, serial = heappop(heap)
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
        end += self.gap
        return (end if end > session.arrival else session.arrival) + self.grace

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
        at = 0 if lane[0] is session else bisect_right(lane, session.start, key=_START) - 1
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

    def _without_repeats(self, run: list[Pageview], lane: list[OpenSession]) -> list[Pageview]:
        """An id repeats one from the same stretch between pauses, or from an open session that the stretch touches."""
        kept = []
        for events in self._between_pauses(run):
            seen: set[int] = set()
            for at in reversed(range(bisect_right(lane, events[-1].time + self.gap, key=_START))):
                if lane[at].end + self.gap < events[0].time:
                    break
                seen.update(lane[at].ids or ())
            for event in events:
                if event.id:
                    if (digest := id_digest(event.id)) in seen:
                        continue
                    seen.add(digest)
                kept.append(event)
        return kept

    def _place(self, piece: OpenSession, lane: list[OpenSession]) -> None:
        if not lane or lane[-1].start <= piece.start:  # As when events come in order: no other session is concerned.
            last = lane[-1] if lane and self._joins(lane[-1], piece) else piece
            if piece.end <= last.start + LONGEST:
                if last is piece:
                    lane.append(piece)
                else:
                    last.absorb(piece)
                self._keep(last)
                return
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
            age = session.times[session.checked_pageviews] - session.start  # At the first pageview that no check saw.
            if (at := bisect_left(self.checkpoints, age, session.checkpoint)) < len(self.checkpoints):
                lag = max(0, session.arrival - session.end) if session.lateness else 0
                if (checkpoint := session.start + self.checkpoints[at] + lag) < moment:
                    return checkpoint
        return moment

    def _pass_check(self, session: OpenSession, moment: int) -> Check:
        if session.guarded and session.guarded[0] - 1 == moment:
            return self._pass_guarded(session)
        age = session.times[session.checked_pageviews] - session.start
        at = bisect_left(self.checkpoints, age, session.checkpoint)
        until = session.start + self.checkpoints[at]
        session.checkpoint, session.checked_pageviews = at + 1, bisect_right(session.times, until)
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
    times: list[int] = []
    pages: list[str] = []
    first, items = events[0], []
    piece = OpenSession(first.user, first.client, first.time, events[-1].time, len(events), times, pages)
    ids, ip, user_agent, mixed = [], first.ip, first.user_agent, False
    lag = arrival - first.time
    for event in events:
        times.append(event.time)
        pages.append(intern(event.page))
        items.append(event.item)
        if event.arrival:
            arrival, lag = max(arrival, event.arrival), max(lag, event.arrival - event.time)
        if event.id:
            ids.append(id_digest(event.id))
        if event.tags:
            piece.tag(intern(event.page), event.tags)
        if event.ip != ip or event.user_agent != user_agent:
            ip, user_agent, mixed = event.ip or ip, event.user_agent or user_agent, True
    if any(items):
        piece.items = items
    if mixed:
        sightings = (Device(one.ip, one.user_agent, one.time, one.time) for one in events if one.ip or one.user_agent)
        piece.devices = distinct_devices(sightings)
    piece.ids, piece.ip, piece.user_agent, piece.arrival = ids or None, ip, user_agent and intern(user_agent), arrival
    return piece, lag
