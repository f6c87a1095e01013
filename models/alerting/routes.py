"""The route to a guarded page as evidence: which page comes first, how soon, and how many more follow.

Some intruders use an account as its owner would. Others *rush*: they go straight to whichever guarded pages there are,
and through several. How owners get there is counted on the deployment's own sessions.
"""

import math
from bisect import bisect_left

from msgspec import Struct, field
from xxhash import xxh32_intdigest

from clickprint.models.records import Session
from clickprint.models.time import SECOND

_SOON = 15 * SECOND, 45 * SECOND, 120 * SECOND  # From a session's first pageview to its first guarded page.
_RUSHING = 0.7  # The share of intruders that we suppose rush,
_RUSHED = 0.45, 0.35, 0.15, 0.05  # how soon they get there,
_GOING_ON = 0.7  # and their chance of one more guarded page.
_DEPTH = 3  # Guarded pages that count.
_PRIOR = 20  # Until owners have shown otherwise, they are taken to rush too. That weighs as much as so many sessions.
_MOST_PAGES, _MEMORY = 64, 4000


class Routes(Struct, array_like=True):
    """
    >>> def session(page, seconds):
    ...     return Session("", "ann", None, 0, 0, 2, [0, seconds * SECOND], ["a.example", page], {}, guarded=(1,))
    >>> routes = Routes()
    >>> for number in range(500):
    ...     routes.observe(session("a.example/checkout" if number % 20 else "a.example/password", 200))
    >>> [round(routes.ratio(session(*one))) for one in (("a.example/checkout", 200), ("a.example/password", 10))]
    [-1, 3]
    """

    firsts: dict[int, list[float]] = {}  # By a hash of the first guarded page, the sessions by how soon they got there.
    reached: list[float] = field(default_factory=lambda: [0.0] * _DEPTH)  # Sessions with one, two and three of them.

    def ratio(self, session: Session) -> float:
        """The log-ratio of an intruder's chance of a session's route to an owner's. It has a guarded page."""
        page, soon = _first(session)
        rushed = _RUSHED[soon] / max(len(self.firsts), 1)
        usual = (self.firsts[page][soon] if page in self.firsts else 0) + _PRIOR * rushed
        odds = rushed / usual * (self.reached[0] + _PRIOR)
        for depth in range(1, min(len(session.guarded), _DEPTH)):
            odds *= _GOING_ON * (self.reached[depth - 1] + _PRIOR) / (self.reached[depth] + _PRIOR * _GOING_ON)
        return math.log(1 - _RUSHING + _RUSHING * odds)

    def observe(self, session: Session) -> None:
        """Count an owner's closed session, which has a guarded page."""
        page, soon = _first(session)
        if page not in self.firsts and len(self.firsts) == _MOST_PAGES:
            del self.firsts[min(self.firsts, key=lambda one: sum(self.firsts[one]))]
        self.firsts.setdefault(page, [0.0] * len(_RUSHED))[soon] += 1
        for depth in range(min(len(session.guarded), _DEPTH)):
            self.reached[depth] += 1
        if self.reached[0] > _MEMORY:
            for counts in self.reached, *self.firsts.values():
                counts[:] = [count / 2 for count in counts]


def seconds_to_guarded(session: Session) -> int:
    """From the session's first pageview, before any login, to its first guarded page."""
    return (session.times[session.guarded[0]] - session.times[0]) // SECOND


def _first(session: Session) -> tuple[int, int]:
    page = xxh32_intdigest(session.pages[session.guarded[0]].encode(errors="replace"))
    return page, bisect_left(_SOON, seconds_to_guarded(session) * SECOND)
