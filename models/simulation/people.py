"""Invented people: when they browse, where, and on what. `traffic` turns them into a stream.

Every trait is a hash of the seed and the person's number, so 100,000 people need no table. Sites
are numbered by popularity. People overlap three ways: all visit the popular sites, a group shares
its own, and personal favourites are themselves drawn by popularity. Favourites are replaced one by
one over months, and some sites are visited only when their schedule (C2 to C7) is due.
"""

from enum import IntEnum, auto

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

SITES = 60_000
GENRES = (
    "search", "news", "video", "social", "mail", "shopping", "sport", "music", "reference", "technology",
    "games", "finance", "travel", "education", "weather", "food", "jobs", "maps", "property", "cars",
)  # fmt: skip
SECTIONS = ("", "/latest", "/popular", "/search", "/item/*", "/account", "/guides", "/forum")
AGENTS = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:133.0) Gecko/20100101 Firefox/133.0",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Safari/605.1.15",
    "Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0",
)
PHONE_AGENTS = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148",
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Mobile Safari/537.36",
)
# Where a stay on one site comes from: popular, group, favourite, scheduled, and the rest by chance.
_SOURCES = np.cumsum([0.34, 0.20, 0.22, 0.14])


class _Trait(IntEnum):
    ACTIVITY = auto()
    AGENT = auto()
    ADDRESS = auto()
    AWAY = auto()
    BURST = auto()
    FAVOURITE = auto()
    GROUP = auto()
    GROUP_SITE = auto()
    HOUR = auto()
    LAPTOP = auto()
    LENGTH = auto()
    LIFETIME = auto()
    PACE = auto()
    PHONE = auto()
    SCHEDULED = auto()
    SECTION = auto()
    WEEKEND = auto()


def page_of(site: int, section: int) -> tuple[str, tuple[str, ...]]:
    """A page and its own tags. The popular sites have a genre, and so has a third of the others.

    >>> page_of(41, 1)
    ('news3.example/latest', ('news',))
    """
    number, genre = divmod(site, len(GENRES))
    tagged = number < 5 or number % 3 == 0
    return f"{GENRES[genre]}{number + 1}.example{SECTIONS[section]}", (GENRES[genre],) if tagged else ()


class SimulatedPeople:
    """People are numbered from 0. Those from `users` on are outsiders, with habits of the same kind."""

    def __init__(self, users: int, seed: int) -> None:
        self._users, self._seed = users, seed
        self._groups = max(2, round(users**0.5 / 2))

    def activity(self, people: Ints, day: int) -> Floats:
        """How busy each person is on this day: about 1 on average. Day 0 is a Monday."""
        usual = 0.55 + 1.4 * self._hash(_Trait.ACTIVITY, people) ** 1.5
        away = self._hash(_Trait.AWAY, people, day // 7) < 0.03
        weekend = np.maximum(0, 2 * self._hash(_Trait.WEEKEND, people) - 0.6) if day % 7 >= 5 else 1
        return np.where(away, 0, usual * weekend)

    def hours(self, people: Ints, day: int, rng: np.random.Generator) -> Floats:
        """When sessions start: mostly about one of three personal peaks, and later at weekends."""
        peak = rng.integers(3, size=len(people))
        centre = 7.5 + 4.5 * (peak + self._hash(_Trait.HOUR, people, peak)) + (day % 7 >= 5)
        return rng.normal(centre, np.where(rng.random(len(people)) < 0.25, 3.5, 1.2)) % 24

    def session_length(self, people: Ints) -> Floats:
        """The length of each person's sessions, as a multiple of the mean."""
        return 0.6 + 0.8 * self._hash(_Trait.LENGTH, people)

    def pace(self, people: Ints) -> Floats:
        """Seconds from one pageview to the next."""
        return 15 + 35 * self._hash(_Trait.PACE, people)

    def sites(self, people: Ints, day: int, rng: np.random.Generator) -> Ints:
        """The site of each stay."""
        source, draw = np.searchsorted(_SOURCES, rng.random(len(people))), rng.random(len(people))
        sites = _by_popularity(draw, np.where(source == len(_SOURCES), SITES, 150))
        for number, choose in enumerate((self._group_sites, self._favourites, self._scheduled), 1):
            rows = source == number
            sites[rows] = choose(people[rows], day, draw[rows])
        return sites

    def sections(self, people: Ints, sites: Ints, rng: np.random.Generator) -> Ints:
        """The section of each pageview: a person has a preferred one on each site."""
        draw = rng.random(len(people))
        draw = np.where(draw < 0.25, self._hash(_Trait.SECTION, people, sites), rng.random(len(people)) ** 2)
        return (draw * len(SECTIONS)).astype(np.int64)

    def devices(self, people: Ints, day: int, rng: np.random.Generator) -> list[tuple[str, str, str]]:
        """A name, address and user agent for each session. Half have a phone, and laptops last about a year."""
        outside = people >= self._users
        phone = (self._hash(_Trait.PHONE, people) < 0.5) & (rng.random(len(people)) < 0.3) & ~outside
        laptop = (day / 400 + self._hash(_Trait.LAPTOP, people)).astype(np.int64)
        device = np.where(phone, -1, laptop)
        serial = (self._hash(_Trait.AGENT, people, device) * 16**8).astype(np.int64)
        address = (1 + 254 * self._hash(_Trait.ADDRESS, people, np.where(phone, day, 0))).astype(np.int64)
        networks = np.where(outside, "203.0.113", "192.0.2")
        return [
            (f"phone-{number:08x}", f"198.51.100.{host}", PHONE_AGENTS[number % len(PHONE_AGENTS)])
            if mobile
            else (f"laptop-{number:08x}", f"{network}.{host}", AGENTS[number % len(AGENTS)])
            for mobile, number, network, host in zip(
                phone.tolist(), serial.tolist(), networks.tolist(), address.tolist(), strict=True
            )
        ]

    def _group_sites(self, people: Ints, day: int, draw: Floats) -> Ints:
        group = (self._hash(_Trait.GROUP, people) * self._groups).astype(np.int64)
        rank = _by_popularity(draw, 40)
        return _by_popularity(self._hash(_Trait.GROUP_SITE, group, rank, (day + 11 * rank) // 120), SITES)

    def _favourites(self, people: Ints, day: int, draw: Floats) -> Ints:
        rank = _by_popularity(draw, 200)
        lifetime = 40 + 260 * self._hash(_Trait.LIFETIME, people, rank)
        return _by_popularity(self._hash(_Trait.FAVOURITE, people, rank, (day / lifetime).astype(np.int64)), SITES)

    def _scheduled(self, people: Ints, day: int, draw: Floats) -> Ints:
        """One of the person's scheduled sites that are due that day. The daily one always is."""
        own = day + (self._hash(_Trait.SCHEDULED, people) * 420).astype(np.int64)
        due = np.stack(
            [
                np.ones(len(people), bool),  # C2
                np.full(len(people), day % 7 < 5),  # C3
                own % 7 == 0,  # C4
                self._hash(_Trait.BURST, people, 0, day) < 0.08,  # C5
                self._hash(_Trait.BURST, people, 1, own // 3) < 0.2,  # C6
                own % 30 < 3,  # C7: a new site each time
            ]
        )
        weights = np.cumsum(due * np.array([[1], [1], [3], [3], [3], [3]]), axis=0)
        kind = (weights <= draw * weights[-1]).sum(axis=0)
        site = self._hash(_Trait.SCHEDULED, people, kind, np.where(kind == 5, own // 30, 0))
        return _by_popularity(0.4 + 0.6 * site, SITES)

    def _hash(self, trait: _Trait, people: Ints, *keys: Ints | int) -> Floats:
        """Numbers from 0 to 1 that depend only on the arguments and the seed, by SplitMix64's mixer."""
        state = np.full(len(people), (self._seed * len(_Trait) + trait) * 0x9E3779B97F4A7C15 % 2**64, np.uint64)
        for key in (people, *keys):
            state += np.asarray(key).astype(np.uint64)
            state = (state ^ (state >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
            state = (state ^ (state >> 27)) * np.uint64(0x94D049BB133111EB)
            state ^= state >> 31
        return (state >> 11) / 2.0**53


def _by_popularity(draw: Floats, count: Ints | int) -> Ints:
    """Ranks below `count` that follow Zipf's law."""
    return (2 * (1 + count / 2) ** draw - 2).astype(np.int64)
