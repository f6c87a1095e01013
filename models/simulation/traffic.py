"""Seeded, invented traffic with its ground truth, for the demo, the tests and the benchmarks.

>>> traffic = Traffic(users=5, days=7, takeovers=(Takeover("u2", START + 5 * DAY),))
>>> [visit.user for visit in traffic.visits() if visit.intruder]
['u2', 'u2', 'u2']
>>> sum(visit.pageviews for visit in traffic.visits()) == len(list(traffic.pageviews()))
True
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count, repeat
from typing import Any

import numpy as np
from msgspec import Struct

from clickprint.models.errors import ClickprintError
from clickprint.models.records import Pageview
from clickprint.models.simulation.people import SECTIONS, Ints, SimulatedPeople, page_of
from clickprint.models.time import DAY, HOUR, MINUTE, SECOND, rfc3339

START = 1_767_571_200 * SECOND  # Monday 5 January 2026, 00:00 UTC
_APART = 31 * MINUTE  # Sessions stay apart, and whole, under the default gap.
_LONGEST_PAUSE = 25 * MINUTE
_BLOCK = 20_000  # About this many pageviews are made at a time.
_PLAN = np.dtype([(name, np.int64) for name in ("account", "owner", "device", "start", "duration", "pageviews")])


class Takeover(Struct, frozen=True):
    """An outsider browses as `victim` from `time` on, an hour or so between sessions.

    They bring a laptop and an address of their own, or else sit at the victim's.
    """

    victim: str
    time: int
    sessions: int = 3
    own_device: bool = True


class TrueSession(Struct, frozen=True):
    """The truth about one session: `user` and `client` are what it shows, and `owner` is who browsed."""

    user: str | None
    client: str | None
    owner: str
    start: int
    end: int
    pageviews: int
    ip: str | None
    user_agent: str | None

    @property
    def intruder(self) -> bool:
        """Whether someone other than the account's owner browsed."""
        return self.user is not None and self.user != self.owner


class Traffic(Struct, frozen=True, kw_only=True):
    """Users `u0`, `u1` and so on. The same fields always give the same stream.

    `session_pageviews` and `sessions_per_day` are rough means; past five a day, sessions crowd each other out.
    A share `anonymous` of the sessions shows only a one-off client, and a share `strangers` of those is by
    people who have no account. Without `clients`, claimed sessions show no client, address or user agent.
    """

    users: int = 50
    days: float = 42
    seed: int = 0
    start: int = START
    session_pageviews: float = 20
    sessions_per_day: float = 3
    anonymous: float = 0.0
    strangers: float = 0.0
    clients: bool = True
    takeovers: tuple[Takeover, ...] = ()

    def pageviews(self) -> Iterator[Pageview]:
        """Every pageview, in time order. `offset` counts from 0."""
        return chain.from_iterable(self.batches())

    def batches(self) -> Iterator[list[Pageview]]:
        """The same pageviews, in lists of some thousands at most."""
        waiting, offsets = np.empty((0, 6), object), count()
        times = np.empty(0, np.int64)
        for block in _Simulation(self).blocks():
            times, waiting = np.concatenate([times, block.times]), np.concatenate([waiting, block.columns()])
            order = np.argsort(times, kind="stable")
            ready, later = np.split(order, [np.count_nonzero(times < block.complete_before)])
            page, tags, user, client, ip, agent = waiting[ready].T.tolist()
            if page:
                yield list(
                    map(Pageview, times[ready].tolist(), page, user, client, offsets, tags, repeat(None), ip, agent)
                )
            times, waiting = times[later], waiting[later]

    def visits(self) -> Iterator[TrueSession]:
        """Every session, in order of start."""
        return chain.from_iterable(block.visits for block in _Simulation(self).blocks())


def as_record(pageview: Pageview) -> dict[str, Any]:
    """The pageview as a producer would send it, ready to encode as JSON.

    >>> as_record(Pageview(0, "news3.example/item/*", "u1", offset=7))
    {'timestamp': '1970-01-01T00:00:00Z', 'url': 'https://news3.example/item/10007', 'user': 'u1'}
    """
    record = {
        "timestamp": rfc3339(pageview.time),
        "url": "https://" + pageview.page.replace("*", str(10_000 + pageview.offset % 90_000)),
        "user": pageview.user,
        "client": pageview.client,
        "tags": list(pageview.tags),
        "id": pageview.id,
        "ip": pageview.ip,
        "user_agent": pageview.user_agent,
    }
    return {name: value for name, value in record.items() if value}


class _Block(Struct):
    """Some sessions and their pageviews. No later block has a pageview before `complete_before`."""

    visits: list[TrueSession]
    times: Ints
    pages: Ints
    complete_before: int

    def columns(self) -> Any:
        """A row for each pageview: page, tags, user, client, address and user agent."""
        codes, which = np.unique(self.pages, return_inverse=True)
        pages, shown = np.empty((len(codes), 2), object), np.empty((len(self.visits), 4), object)
        for row, code in enumerate(codes.tolist()):
            pages[row, 0], pages[row, 1] = page_of(*divmod(code, len(SECTIONS)))
        for row, visit in enumerate(self.visits):
            shown[row] = visit.user, visit.client, visit.ip, visit.user_agent
        return np.hstack([pages[which], shown.repeat([visit.pageviews for visit in self.visits], axis=0)])


class _Simulation:
    """One run through the days. Each day's sessions are planned at once, then filled block by block."""

    def __init__(self, traffic: Traffic) -> None:
        self.traffic = traffic
        self.people = SimulatedPeople(traffic.users, traffic.seed)
        self.rng = np.random.default_rng(traffic.seed)
        self.end = traffic.start + round(traffic.days * DAY)
        self.free_from = np.full(traffic.users, traffic.start)
        self.visitors = count()
        self.intrusions = self._plan_intrusions()

    def blocks(self) -> Iterator[_Block]:
        for midnight in range(self.traffic.start // DAY * DAY, self.end, DAY):
            plan = self._plan_day(midnight)
            parts = np.array_split(plan, max(1, min(len(plan), plan["pageviews"].sum() // _BLOCK)))
            bounds = [
                *(part["start"][0] for part in parts[1:]),
                midnight + DAY * (1 if midnight + DAY < self.end else 2),
            ]
            for part, bound in zip(parts, bounds, strict=True):
                yield self._fill(part, _day(midnight), int(bound))

    def _plan(self, owners: Ints) -> Any:
        """Sessions of these people, on their own accounts and devices, with no start yet."""
        plan = np.zeros(len(owners), _PLAN)
        plan["account"] = plan["owner"] = plan["device"] = owners
        extra = (
            (self.traffic.session_pageviews - 1)
            * self.people.session_length(owners)
            * self.rng.gamma(2, 0.5, len(plan))
        )
        plan["pageviews"] = 1 + self.rng.poisson(extra)
        seconds = (plan["pageviews"] - 1) * self.people.pace(owners) * self.rng.lognormal(0, 0.5, len(plan))
        plan["duration"] = np.minimum(seconds * SECOND, HOUR)
        return plan

    def _plan_intrusions(self) -> dict[int, list[Any]]:
        accounts, by_day = {f"u{number}": number for number in range(self.traffic.users)}, defaultdict(list)
        for outsider, takeover in enumerate(self.traffic.takeovers, self.traffic.users):
            if takeover.victim not in accounts:
                raise ClickprintError(f"The victim {takeover.victim} is none of the users u0 to u{len(accounts) - 1}.")
            start = takeover.time
            for session in self._plan(np.full(takeover.sessions, outsider)):
                session["account"], session["start"] = accounts[takeover.victim], start
                session["device"] = outsider if takeover.own_device else session["account"]
                by_day[start // DAY * DAY].append(session)
                start += int(session["duration"] // SECOND + self.rng.integers(1800)) * SECOND + _APART
        return by_day

    def _plan_day(self, midnight: int) -> Any:
        everyone, day = np.arange(self.traffic.users), _day(midnight)
        # Plan a surplus, since a session that touches an earlier one is dropped below.
        busy_minutes = self.traffic.sessions_per_day * min(31 + self.traffic.session_pageviews / 2, 80)
        wanted = (1 + min(busy_minutes / 480, 1)) * self.traffic.sessions_per_day * self.people.activity(everyone, day)
        plan = self._plan(everyone.repeat(self.rng.poisson(wanted)))
        plan["start"] = midnight + (self.people.hours(plan["owner"], day, self.rng) * 3600).astype(np.int64) * SECOND
        plan = plan[np.lexsort((plan["start"], plan["account"]))]
        free = plan["start"] + plan["duration"] + _APART
        lane = plan["account"] * 2 * DAY - midnight
        keep = plan["start"] >= self.free_from[plan["account"]]
        keep[1:] &= (plan["start"] + lane)[1:] >= np.maximum.accumulate(free + lane)[:-1]
        for intrusion in chain(*(self.intrusions.get(midnight + shift, ()) for shift in (-DAY, 0, DAY))):
            if intrusion["device"] == intrusion["account"] or not self.traffic.clients:
                own = slice(*np.searchsorted(plan["account"], intrusion["account"] + np.arange(2)))
                after = intrusion["start"] + intrusion["duration"] + _APART
                keep[own] &= (free[own] <= intrusion["start"]) | (plan["start"][own] >= after)
        np.maximum.at(self.free_from, plan["account"][keep], free[keep])

        plan = plan[keep]
        anonymous = self.rng.random(len(plan)) < self.traffic.anonymous
        strangers = anonymous & (self.rng.random(len(plan)) < self.traffic.strangers)
        plan["account"][anonymous] = -1
        plan["owner"][strangers] += self.traffic.users + len(self.traffic.takeovers)
        plan = np.concatenate([plan, np.array(self.intrusions.get(midnight, []), _PLAN)])
        plan = plan[plan["start"] < self.end]
        return plan[np.argsort(plan["start"], kind="stable")]

    def _fill(self, plan: Any, day: int, complete_before: int) -> _Block:
        lengths, rng = plan["pageviews"], self.rng
        first = np.cumsum(lengths) - lengths
        session = np.arange(len(plan)).repeat(lengths)
        owners = plan["owner"][session]

        pauses = rng.lognormal(0, 1.3, len(session))
        pauses[first] = 0
        pauses *= (plan["duration"] / np.maximum(np.bincount(session, pauses, len(plan)), 1e-9))[session]
        elapsed = np.cumsum(np.minimum(pauses, _LONGEST_PAUSE).astype(np.int64) // 1000 * 1000)
        times = elapsed + (plan["start"] - elapsed[first])[session]

        moves = rng.random(len(session)) < 0.4
        moves[first] = True
        stays = self.people.sites(owners[moves], day, rng)
        sites = stays[np.cumsum(moves) - 1]
        pages = sites * len(SECTIONS) + self.people.sections(owners, sites, rng)

        devices = self.people.devices(plan["device"], day, rng)
        visits = list(map(self._visit, plan.tolist(), times[first + lengths - 1].tolist(), devices))
        return _Block(visits, times, pages, complete_before)

    def _visit(self, planned: tuple[int, ...], end: int, device: tuple[str, str, str]) -> TrueSession:
        account, owner, _, start, _, pageviews = planned
        name = f"u{owner}" if owner < self.traffic.users else f"outsider{owner - self.traffic.users}"
        if account < 0:
            return TrueSession(None, f"visitor-{next(self.visitors)}", name, start, end, pageviews, None, None)
        client, ip, agent = device if self.traffic.clients else (None, None, None)
        return TrueSession(f"u{account}", client, name, start, end, pageviews, ip, agent)


def _day(time: int) -> int:
    """As `Calendar().day`: 0 is a Monday."""
    return time // DAY + 3
