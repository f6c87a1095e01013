"""The views of a session. Each is a set of hashed features, such as the sections that it visited.

A session's *features*, as bytes, are one SESSION record and then its keys, view after view. A key is 32 bits: a hash
in the high 29, and the feature's weight in the low 3. Hashes are stored, so changing one needs a migration.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise, repeat

import numpy as np
from xxhash import xxh32_intdigest

from clickprint.models.identification.ensemble.compiled import Integers, Keys, Records, compiled, i64
from clickprint.models.identification.ensemble.devices import device_hashes
from clickprint.models.identification.ensemble.params import PARAMS
from clickprint.models.records import Session
from clickprint.models.time import MINUTE, SECOND, Calendar

# Each view, with the most features that one session may have in it.
VIEWS = {
    "host": 128,
    "section": 64,  # First path sections, and whatever else several items share: a folder, or a page with a `*`.
    "item": 64,  # Whole URLs, with their ids.
    "client": 1,
    "address": 4,
    "network": 4,
    "agent": 4,  # The user agent, to the letter.
    "system": 4,  # The system that it names, with its version.
    "browser": 4,  # The user agent without its version numbers.
    "leads": 48,  # Pages that follow a pause: what a person chose, apart from what it loaded.
    "order": 40,  # The first moves, the pages that follow a long pause, and the last pages.
    "pace": 12,  # The lengths of the pauses.
}
HOST, SECTION, ITEM, CLIENT, ADDRESS, NETWORK, AGENT, SYSTEM, BROWSER, LEADS, ORDER, PACE, VIEW_COUNT = range(
    len(VIEWS) + 1
)
PLACES, DEVICES, MANNER = slice(HOST, CLIENT), slice(CLIENT, LEADS), slice(LEADS, VIEW_COUNT)
AGE, POPULARITY, TRAIT_COUNT = range(3)

SESSION = np.dtype(
    [
        ("id", "<u4"),  # A hash of the session's id.
        ("start", "<i4"),  # In local minutes.
        ("end", "<i4"),
        ("pageviews", "<u2"),
        ("traits", "u1", TRAIT_COUNT),  # Measured in scoring.
        ("sizes", "u1", VIEW_COUNT),  # The number of features in each view,
        ("new", "u1", VIEW_COUNT),  # and how many of them were new to the user when the session was learned.
    ]
)
WEIGHT_BITS = 3

# What each kind of feature is hashed with, so that no two kinds share keys. The three levels of a place share one.
PLACE_SALT, LEAD_SALT, OPENING_SALT, CLOSING_SALT, RETURN_SALT, _PACE_SALT, DEVICE_SALT = 0, 2, 3, 4, 5, 6, 7

_CAPS = np.array(list(VIEWS.values()))
_MOST_KEYS = sum(VIEWS.values())
_OPENING, _CLOSING = 12, 4  # Pageviews at each end of a session that count for its order.
_CELLS = 1024  # Over twice the features that a session can have.


def features_of(sessions: Sequence[Session], calendar: Calendar) -> list[bytes]:
    """Each session's features."""
    records = np.zeros(len(sessions), SESSION)
    records["id"] = [hash_of(session.id) for session in sessions]
    starts = [calendar.hour(session.start) * 60 + session.start // MINUTE % 60 for session in sessions]
    records["start"] = starts
    records["end"] = [at + one.end // MINUTE - one.start // MINUTE for at, one in zip(starts, sessions, strict=True)]
    records["pageviews"] = [min(session.pageviews, 0xFFFF) for session in sessions]

    bounds = np.array([0, *accumulate(len(session.times) for session in sessions)])
    pages = np.frombuffer(b"".join([_hashes(page) for one in sessions for page in one.pages]), np.uint32)
    times = np.fromiter(chain.from_iterable([session.times for session in sessions]), np.int64)
    items = chain.from_iterable([session.items or repeat(0, len(session.times)) for session in sessions])
    devices = [(at, view, value) for at, one in enumerate(sessions) for view, value in device_features(one)]
    pageviews = pages.reshape(-1, 3), np.fromiter(items, np.uint64), times
    keys, ends = _extract(records, bounds, *pageviews, np.array(devices, np.int64).reshape(-1, 3))

    heads, tails, size = records.tobytes(), keys.tobytes(), SESSION.itemsize
    return [
        heads[at * size : at * size + size] + tails[4 * a : 4 * b] for at, (a, b) in enumerate(pairwise(ends.tolist()))
    ]


def unpack(features: Sequence[bytes]) -> tuple[Records, Keys]:
    """The records of some sessions, and all their keys in a row."""
    size, join = SESSION.itemsize, bytearray().join
    records, keys = join([one[:size] for one in features]), join([one[size:] for one in features])
    return np.frombuffer(records, SESSION), np.frombuffer(keys, np.uint32)


def device_features(session: Session) -> list[tuple[int, int]]:
    """The view and hash of each thing that the session shows of its devices."""
    if not (session.client or session.ip or session.user_agent):
        return []
    devices = [(one.ip, one.user_agent) for one in reversed(session.devices)] or [(session.ip, session.user_agent)]
    shown = (feature for device in devices for feature in enumerate(device_hashes(session.client, *device), CLIENT))
    return [feature for feature in dict.fromkeys(shown) if feature[1]]


def hash_of(name: str) -> int:
    return xxh32_intdigest(name.encode(errors="replace"))


@lru_cache(1 << 16)
def page_key(page: str) -> int:
    return key_of(hash_of(page), PLACE_SALT)


@lru_cache(1 << 16)
def _hashes(page: str) -> bytes:
    """Those of a page's host, its section and itself."""
    parts = page.split("/", 2)
    return np.array([hash_of(parts[0]), hash_of("/".join(parts[:2])), hash_of(page)], np.uint32).tobytes()


@compiled
def key_of(value: int, salt: int) -> int:
    """A feature's key, at full weight."""
    return _pair(value, salt) >> WEIGHT_BITS << WEIGHT_BITS


@compiled
def _pair(first: int, second: int) -> int:
    """A 32-bit hash of two numbers."""
    mixed = (first * 0x2545F4914F6CDD1D + second + 1) * 0x5851F42D4C957F2D
    return (mixed ^ mixed >> 29) * 0x2545F4914F6CDD1D >> 32 & 0xFFFFFFFF


@compiled
def _extract(
    records: Records, bounds: Integers, pages: Keys, items: Records, times: Integers, devices: Integers
) -> tuple[Keys, Integers]:
    """Fill in each record's sizes. Return all keys, and where each session's end."""
    keys, ends = np.empty(len(records) * _MOST_KEYS, np.uint32), np.zeros(len(records) + 1, np.int64)
    found, sizes = np.empty((VIEW_COUNT, _CAPS[HOST]), np.uint32), np.zeros(VIEW_COUNT, np.int64)
    seen, size, device = np.zeros(_CELLS, np.uint32), 0, 0
    for number in range(len(records)):
        first, last = bounds[number], bounds[number + 1]
        seen.fill(0)
        sizes.fill(0)
        _places(pages[first:last], items[first:last], times[first:last], (found, sizes, seen))
        _manner(pages[first:last], times[first:last], (found, sizes, seen))
        while device < len(devices) and devices[device, 0] == number:
            _put((found, sizes, seen), devices[device, 1], key_of(devices[device, 2], DEVICE_SALT))
            device += 1
        for view in range(VIEW_COUNT):
            records[number].sizes[view] = sizes[view]
            for key in found[view, : sizes[view]]:
                keys[size], size = key, size + 1
        ends[number + 1] = size
    return keys[:size], ends


_Found = tuple[Keys, Integers, Keys]  # Each view's keys, their numbers, and a set of them all.


@compiled
def _put(into: _Found, view: int, key: int) -> None:
    """Add a feature, unless the session has it already or its view is full."""
    found, sizes, seen = into
    if sizes[view] < _CAPS[view] and _insert(seen, key >> WEIGHT_BITS):
        found[view, sizes[view]] = key
        sizes[view] += 1


@compiled
def _insert(seen: Keys, value: int) -> bool:
    """Add to an open-addressed set, and say whether the value was new."""
    cell = value % _CELLS
    while seen[cell] != value + 1:
        if seen[cell] == 0:
            seen[cell] = value + 1
            return True
        cell = (cell + 1) % _CELLS
    return False


@compiled
def _places(pages: Keys, items: Records, times: Integers, into: _Found) -> None:
    firsts, count, seen = np.empty(_CAPS[HOST], np.int64), 0, np.zeros(_CELLS, np.uint32)
    for at in range(len(times)):
        if count < len(firsts) and _insert(seen, key_of(i64(items[at]) ^ pages[at, 2], PLACE_SALT) >> WEIGHT_BITS):
            firsts[count], count = at, count + 1
    low, high, burst = 0, 0, PARAMS.burst_seconds * SECOND
    for rank in range(count):
        at = firsts[rank]
        while times[firsts[low]] < times[at] - burst:
            low += 1
        while high < count and times[firsts[high]] <= times[at] + burst:
            high += 1
        weight = 1 / np.sqrt((high - low) * (1 + rank / PARAMS.early_pages))
        power = min(int(np.log(weight) / np.log(PARAMS.weight_step) + 0.5), (1 << WEIGHT_BITS) - 1)
        item, folder = i64(items[at]) & 0xFFFFFFFF, i64(items[at]) >> 32 & 0xFFFFFFFF
        host, section, page = i64(pages[at, 0]), i64(pages[at, 1]), i64(pages[at, 2])
        levels = (HOST, host), (SECTION, section), (SECTION if item else ITEM, page), (SECTION, folder), (ITEM, item)
        for view, value in levels:
            if value:
                _put(into, view, key_of(value, PLACE_SALT) | power)


@compiled
def _manner(pages: Keys, times: Integers, into: _Found) -> None:
    leads, order, pace = range(LEADS, VIEW_COUNT)  # As variables, not constants, so that `_put` compiles once.
    for at in range(max(len(times) - _CLOSING, 0), len(times)):
        _put(into, order, key_of(i64(pages[at, 2]), CLOSING_SALT))
    page = i64(0)
    for at in range(len(times)):
        before, page = page, i64(pages[at, 2])
        pause = (times[at] - times[max(at - 1, 0)]) / SECOND
        if at == 0 or pause > PARAMS.lead_seconds:
            _put(into, leads, key_of(page, LEAD_SALT))
        if at < _OPENING:
            _put(into, order, key_of(_pair(_pair(before, page), int(np.log2(pause + 1))), OPENING_SALT))
        if pause > PARAMS.return_seconds:
            _put(into, order, key_of(_pair(page, int(3 * np.log2(pause))), RETURN_SALT))
        if at:
            _put(into, pace, key_of(int(1.5 * np.log2(pause + 1)), _PACE_SALT))
