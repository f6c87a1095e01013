"""The views of a session. Each is a set of hashed features, such as the sections that it visited.

A session's *features*, as bytes, are one SESSION record and then its keys, view after view. A key is 32 bits: a hash
in the high 29, and the feature's weight in the low 3. Hashes are stored, so changing one needs a migration.
"""

from array import array
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
from xxhash import xxh32_intdigest

from clickprint.models.identification.ensemble.compiled import Integers, Keys, borrowing, compiled, i64
from clickprint.models.identification.ensemble.features.devices import device_hashes
from clickprint.models.identification.ensemble.params import PARAMS
from clickprint.models.identification.records import Locate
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
    "provider": 4,  # These two need a `Locate`.
    "country": 4,
    "agent": 4,  # The user agent, to the letter.
    "system": 4,  # The platform in its first brackets: the system's version, and often the device's model.
    "browser": 4,  # The browser and the system, without their versions.
    "leads": 48,  # Pages that follow a pause: what a person chose, apart from what it loaded.
    "order": 40,  # The first moves, the pages that follow a long pause, and the last pages.
    "pace": 12,  # The lengths of the pauses.
}
HOST, SECTION, ITEM, CLIENT, ADDRESS, NETWORK, PROVIDER, COUNTRY, AGENT, SYSTEM, BROWSER, LEADS, ORDER, PACE = range(14)
VIEW_COUNT = len(VIEWS)
PLACES, DEVICES, MANNER = slice(HOST, CLIENT), slice(CLIENT, LEADS), slice(LEADS, VIEW_COUNT)
AGE, POPULARITY, TRAIT_COUNT = range(3)
FACTOR_COUNT = 5

SESSION = np.dtype(
    [
        ("id", "<u4"),  # A hash of the session's id.
        ("start", "<i4"),  # In local minutes.
        ("end", "<i4"),
        ("pageviews", "<u2"),
        ("traits", "u1", TRAIT_COUNT),  # These three are measured in scoring. See `traits` and `changes`.
        ("change", "u1", FACTOR_COUNT),
        ("earlier", "u1"),  # The sessions in the history that it was compared with.
        ("sizes", "u1", VIEW_COUNT),  # The number of features in each view,
        ("new", "u1", VIEW_COUNT),  # and how many of them were new to the user when the session was learned.
    ],
    align=True,
)
RECORD_WORDS = SESSION.itemsize // 4
WEIGHT_BITS = 3

# What each kind of feature is hashed with, so that no two kinds share keys. The three levels of a place share one.
PLACE_SALT, LEAD_SALT, OPENING_SALT, CLOSING_SALT, RETURN_SALT, _PACE_SALT, DEVICE_SALT = 0, 2, 3, 4, 5, 6, 7

_CAPS = np.array(list(VIEWS.values()))
_OPENING, _CLOSING = 12, 4  # Pageviews at each end of a session that count for its order.
_CELLS = 1024  # Over twice the features that a session can have.


def features_of(session: Session, calendar: Calendar, locate: Locate | None = None) -> bytes:
    start = calendar.hour(session.start) * 60 + session.start // MINUTE % 60
    end = start + session.end // MINUTE - session.start // MINUTE
    head = hash_of(session.id), start, end, min(session.pageviews, 0xFFFF)
    pages, items = b"".join(map(_hashes, session.pages)), array("Q", session.items or ())
    devices = array("q", chain.from_iterable(device_features(session, locate)))
    return _extract(head, pages, items, array("q", session.times), devices).tobytes()


def device_features(session: Session, locate: Locate | None) -> Iterable[tuple[int, int]]:
    """The view and hash of each thing that the session shows of its devices, the latest device's first."""
    if not (session.client or session.ip or session.user_agent):
        return ()
    devices = [(one.ip, one.user_agent) for one in reversed(session.devices)] or [(session.ip, session.user_agent)]
    return {
        feature: None
        for device in devices
        for feature in enumerate(device_hashes(session.client, *device, locate), CLIENT)
        if feature[1]
    }


def keys_in(features: bytes, view: int) -> bytes:
    """One view's keys in a session's features."""
    sizes = features[offset_of("sizes") :]
    first = SESSION.itemsize + 4 * sum(sizes[:view])
    return features[first : first + 4 * sizes[view]]


def offset_of(field: str) -> int:
    """Where a field of the record begins in a session's features."""
    assert SESSION.fields is not None
    return SESSION.fields[field][1]


def hash_of(name: str) -> int:
    return xxh32_intdigest(name.encode(errors="replace"))


@lru_cache(1 << 16)
def page_key(page: str) -> int:
    return key_of(hash_of(page), PLACE_SALT)


@lru_cache(1 << 16)
def _hashes(page: str) -> bytes:
    """Those of a page's host, its section and itself."""
    parts = page.split("/", 2)
    return array("I", (hash_of(parts[0]), hash_of("/".join(parts[:2])), hash_of(page))).tobytes()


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
def _extract(head: tuple[int, ...], hashes: bytes, its_items: Any, its_times: Any, devices: Any) -> Keys:
    """A session's features. `head` has its record's first fields, and `devices` a view and a hash in turn."""
    pages = np.frombuffer(hashes, np.uint32).reshape(-1, 3)
    items, times = np.frombuffer(its_items, np.int64), np.frombuffer(its_times, np.int64)
    found, sizes = np.empty((VIEW_COUNT, _CAPS[HOST]), np.uint32), np.zeros(VIEW_COUNT, np.int64)
    into = found, sizes, np.zeros(_CELLS, np.uint32)
    _places(pages, items, times, into)
    _manner(pages, times, into)
    for at in range(0, len(devices), 2):
        _put(into, devices[at], key_of(devices[at + 1], DEVICE_SALT))

    words, size = np.zeros(RECORD_WORDS + sizes.sum(), np.uint32), RECORD_WORDS
    record = np.frombuffer(words[:RECORD_WORDS], SESSION)[0]
    record.id, record.start, record.end, record.pageviews = head
    for view in range(VIEW_COUNT):
        record.sizes[view] = sizes[view]
        for key in found[view, : sizes[view]]:
            words[size], size = key, size + 1
    return words


_Found = tuple[Keys, Integers, Keys]  # Each view's keys, their numbers, and a set of them all.


@borrowing
def _put(into: _Found, view: int, key: int) -> None:
    """Add a feature, unless the session has it already or its view is full."""
    found, sizes, seen = into
    if sizes[view] < _CAPS[view] and _insert(seen, key >> WEIGHT_BITS):
        found[view, sizes[view]] = key
        sizes[view] += 1


@borrowing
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
def _places(pages: Keys, items: Integers, times: Integers, into: _Found) -> None:
    firsts, count, seen = np.empty(_CAPS[HOST], np.int64), 0, np.zeros(_CELLS, np.uint32)
    for at in range(len(times)):
        item = items[at] if len(items) else 0
        if count < len(firsts) and _insert(seen, key_of(item ^ pages[at, 2], PLACE_SALT) >> WEIGHT_BITS):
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
        item, folder = (items[at] & 0xFFFFFFFF, items[at] >> 32 & 0xFFFFFFFF) if len(items) else (0, 0)
        host, section, page = i64(pages[at, 0]), i64(pages[at, 1]), i64(pages[at, 2])
        levels = (HOST, host), (SECTION, section), (SECTION if item else ITEM, page), (SECTION, folder), (ITEM, item)
        for view, value in levels:
            if value:
                _put(into, view, key_of(value, PLACE_SALT) | power)


@borrowing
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
