"""Genre × hour patterns: a neuron is +1 if its genre was visited in its hour of the day, and −1 if not."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_intdigest

from clickprint.models.interests.tagging.domains import registered_domain
from clickprint.models.interests.tagging.genres import GENRES
from clickprint.models.interests.tagging.sections import section_of
from clickprint.models.records import Session
from clickprint.models.time import Calendar, stretches

# Each built-in genre has its own row. Other tags, which are without number, share these by hash.
SHARED_ROWS = 96
NEURONS = (len(GENRES) + SHARED_ROWS) * 24
CELLS_PER_SESSION = 512
BAG = 1000
_STORED = "<u2"

Visits = NDArray[Any]


def row_of(tag: str) -> int:
    """A tag's row in a pattern."""
    return GENRES.index(tag) if tag in GENRES else len(GENRES) + xxh32_intdigest(tag.encode()) % SHARED_ROWS


@lru_cache(1 << 15)
def _rows(page: str, tags: tuple[str, ...]) -> tuple[int, ...]:
    """A section sets its site's row too, since one user's hours spread too thinly over a site's many sections."""
    if tags == (section_of(page),):
        tags = (*tags, registered_domain(page.partition("/")[0]))
    return tuple(map(row_of, tags))


def trace_of(session: Session, calendar: Calendar) -> bytes:
    """Pairs of a neuron and its pageviews, for the most visited. Neuron `24 * row + hour` is that row in that hour."""
    cells: dict[int, int] = defaultdict(int)
    pages = iter(session.pages)
    for hour, times in stretches(session.times, calendar.hour):
        for page, count in Counter(islice(pages, len(times))).items():
            for row in _rows(page, session.tags[page]):
                cells[row * 24 + hour % 24] += count
    return np.array(sorted(cells.items(), key=itemgetter(1), reverse=True)[:CELLS_PER_SESSION], _STORED).tobytes()


def pooled(traces: Iterable[bytes]) -> Visits:
    """The pageviews of each neuron, over some sessions."""
    cells = np.frombuffer(b"".join(traces), _STORED)
    return np.bincount(cells[::2], cells[1::2], NEURONS)


def pattern(visits: Visits) -> int:
    """
    >>> bin(pattern(np.array([12, 0, 0, 1])))
    '0b1001'
    """
    return int.from_bytes(np.packbits(visits > 0, bitorder="little").tobytes(), "little")


def bagged(visits: Visits, seed: int) -> Visits:
    """`BAG` pageviews drawn with replacement, which keeps habits and loses single visits."""
    visited, drawn = np.flatnonzero(visits), np.zeros(len(visits))
    if len(visited):
        drawn[visited] = np.random.default_rng(seed).multinomial(BAG, visits[visited] / visits.sum())
    return drawn
