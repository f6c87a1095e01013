"""The views of a session. Each is a set of hashed features, and a session's *trace* holds them all.

A trace is an array. Its first item is the number of pageviews (high half) and the local minute at which the session
began (low half). Each other item is a feature's key (high half; the key's low three bits are its view) and its weight,
in order of key.
"""

from functools import lru_cache

import numpy as np
from xxhash import xxh32_intdigest

from clickprint.models.identification.ensemble.native import Integers, Trace, Words, compiled, i64
from clickprint.models.records import Session
from clickprint.models.time import MINUTE, SECOND, Calendar

# Each view, with the most features that one session may have in it.
VIEWS = {
    "places": 128,  # Pages, and the sections and hosts that they are in.
    "steps": 64,  # Each newly visited page with the one before it.
    "leads": 48,  # Pages that follow a pause: what a person chose, apart from what it loaded.
    "opening": 12,  # The first moves, each with the length of its pause.
    "closing": 4,  # The last pages.
    "returns": 24,  # Pages that follow a long pause, each with its length.
}
PLACES = 0
MAX_VIEWS = 8
FULL_WEIGHT = 0xFFFF

_CAPS = tuple(VIEWS.values())
_FEATURES = sum(_CAPS)
_LEVELS = 3  # A page, its section and its host.
_PAGE = 0
_BURST = 3 * SECOND
_CELLS = 1024


def trace_of(session: Session, calendar: Calendar) -> Trace:
    pages = np.frombuffer(b"".join(map(_hashes, session.pages)), np.uint32).reshape(-1, _LEVELS)
    trace = _features(pages, np.fromiter(session.times, np.int64, len(session.times)))
    minute = calendar.hour(session.start) * 60 + session.start // MINUTE % 60
    trace[0] = min(session.pageviews, 0xFFFF) << 32 | minute % 2**32
    trace[1:].sort()
    return trace


@lru_cache(1 << 16)
def place_key(page: str) -> int:
    return key_of(int.from_bytes(_hashes(page)[:4], "little"), PLACES)


@lru_cache(1 << 16)
def _hashes(page: str) -> bytes:
    parts = page.split("/", 2)
    names = page, "/".join(parts[:2]), parts[0]
    return b"".join([xxh32_intdigest(name.encode(errors="replace")).to_bytes(4, "little") for name in names])


@compiled
def key_of(value: int, view: int) -> int:
    return _pair(value, view) & -MAX_VIEWS | view


@compiled
def _pair(first: int, second: int) -> int:
    """A 32-bit hash of two numbers."""
    mixed = (first * 0x2545F4914F6CDD1D + second + 1) * 0x5851F42D4C957F2D
    return (mixed ^ mixed >> 29) * 0x2545F4914F6CDD1D >> 32 & 0xFFFFFFFF


@compiled
def _put(found: Integers, sizes: Integers, view: int, value: int, weight: float) -> bool:
    """Add a feature to an open-addressed set, unless it is there or its view is full."""
    if sizes[view] == _CAPS[view]:
        return False
    key = key_of(value, view)
    cell = (key >> 8) % _CELLS
    while found[cell]:
        if found[cell] >> 16 == key:
            return False
        cell = (cell + 1) % _CELLS
    found[cell] = key << 16 | max(int(weight * FULL_WEIGHT), 1)
    sizes[view] += 1
    return True


@compiled
def _features(pages: Words, times: Integers) -> Trace:
    found, sizes = np.zeros(_CELLS, np.int64), np.zeros(MAX_VIEWS, np.int64)
    seen, distinct = np.zeros(_CELLS, np.int64), np.zeros(MAX_VIEWS, np.int64)
    firsts = np.zeros(_CAPS[PLACES], np.int64)  # Where each page is first visited.
    places, steps, leads, opening, closing, returns = range(len(_CAPS))  # Not literals, so `_put` compiles once.
    page = i64(0)
    for at in range(len(times)):
        before, page = page, i64(pages[at, _PAGE])
        pause = (times[at] - times[max(at - 1, 0)]) / SECOND
        if at == 0 or pause > 8:
            _put(found, sizes, leads, page, 1.0)
        if pause > 60:
            _put(found, sizes, returns, _pair(page, int(3 * np.log2(pause))), 1.0)
        if sizes[opening] < _CAPS[opening]:
            _put(found, sizes, opening, _pair(_pair(before, page), int(np.log2(pause + 1))), 1.0)
        if _put(seen, distinct, places, page, 1.0):
            firsts[distinct[places] - 1] = at
        _put(found, sizes, closing, i64(pages[len(times) - 1 - at, _PAGE]), 1.0)

    # Pages that first appear in one burst are one choice, and share its weight. Early pages weigh more.
    page, low, high = i64(0), 0, 0
    for rank in range(distinct[places]):
        at = firsts[rank]
        while times[firsts[low]] < times[at] - _BURST:
            low += 1
        while high < distinct[places] and times[firsts[high]] <= times[at] + _BURST:
            high += 1
        for level in range(_LEVELS):
            _put(found, sizes, places, i64(pages[at, level]), 1 / np.sqrt((high - low) * (1 + rank / 16)))
        before, page = page, i64(pages[at, _PAGE])
        _put(found, sizes, steps, _pair(before, page), 1.0)

    trace, size = np.zeros(_FEATURES + 2, np.uint64), 1
    for feature in found:
        trace[size] = feature >> 16 << 32 | feature & FULL_WEIGHT
        size += feature != 0
    return trace[:size]
