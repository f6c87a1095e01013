"""One user's memory, an *engram*: the features of their latest sessions, in an array that is also the stored form.

Each session has a slot, oldest first. The array's 32-bit words are, in order:

    the number of sessions
    the number of places that are in one session only
    ids         a hash of each slot's session id
    minutes     when each slot's session began
    sizes       for each view and slot, a byte: the number of features
    directory   a half-word for each bucket, and one more: where its entries begin
    entries     one for each feature of each session, sorted: the low 22 bits of its key, then the slot
    padding     so that a vector can be read from any entry

A key's top ten bits are its bucket. Hebbian counts and dense patterns are both read from the entries, so removing a
session leaves exactly what never learning it would have left. An engram is never changed in place.
"""

import numpy as np

from clickprint.models.identification.ensemble.native import LANES, Trace, Words, compiled, i64, u64
from clickprint.models.identification.ensemble.views import MAX_VIEWS, PLACES

SLOTS = 128
MAX_ENTRIES = 9000
BUCKETS = 1024
LOW_BITS = 22
SLOT_BITS = 32 - LOW_BITS

ONCE = 1
IDS = 2
MINUTES = IDS + SLOTS
SIZES = MINUTES + SLOTS
DIRECTORY = SIZES + MAX_VIEWS * SLOTS // 4
ENTRIES = DIRECTORY + BUCKETS // 2 + 1

EMPTY = np.zeros(ENTRIES + LANES, np.uint32)


@compiled
def is_whole(engram: Words) -> bool:
    """Compiled code checks no bounds, so an engram from outside must pass this first."""
    size = len(engram) - ENTRIES - LANES
    if not 0 <= size <= MAX_ENTRIES or engram[0] > SLOTS:
        return False
    directory, entries = engram[DIRECTORY:].view(np.uint16), engram[ENTRIES:]
    faults = i64(directory[0] != 0) + (directory[BUCKETS] != size)
    for bucket in range(BUCKETS):
        faults += directory[bucket] > directory[bucket + 1]
    if faults:
        return False
    # Entries rise strictly, but for where a bucket begins.
    for at in range(size):
        faults += (entries[at] % (1 << SLOT_BITS) >= engram[0]) + (at + 1 < size) * (entries[at] >= entries[at + 1])
    for bucket in range(BUCKETS):
        at = i64(directory[bucket])
        if 0 < at < directory[bucket + 1]:
            faults -= entries[at - 1] >= entries[at]
    return bool(faults == 0)


@compiled
def add(engram: Words, session: int, trace: Trace) -> Words:
    """The engram with one more session. It must have room, which `without` makes."""
    slot, features = engram[0], len(trace) - 1
    new = np.zeros(len(engram) + features, np.uint32)
    _copy(engram[:DIRECTORY], new)
    new[0], new[IDS + slot], new[MINUTES + slot] = slot + 1, session, trace[0]
    directory, sizes = engram[DIRECTORY:].view(np.uint16), new[SIZES:].view(np.uint8)
    new_directory, entries = new[DIRECTORY:].view(np.uint16), engram[ENTRIES:-LANES]
    copied = 0
    for added in range(features):
        key = i64(trace[added + 1] >> 32)
        bucket, entry = key >> LOW_BITS, key << SLOT_BITS & 0xFFFFFFFF | slot
        at = max(copied, i64(directory[bucket]))
        while at < directory[bucket + 1] and entries[at] < entry:
            at += 1
        _copy(entries[copied:at], new[ENTRIES + copied + added :])
        new[ENTRIES + at + added], copied = entry, at
        sizes[key % MAX_VIEWS * SLOTS + slot] += 1
        new_directory[bucket + 1] += 1
    _copy(entries[copied:], new[ENTRIES + copied + features :])
    added = 0
    for bucket in range(BUCKETS + 1):
        added += new_directory[bucket]
        new_directory[bucket] = directory[bucket] + added
    return _counted(new)


@compiled
def without(engram: Words, sessions: Words, room: int) -> Words:
    """Drop these sessions, and as many of the oldest as it takes to leave room for one of `room` features."""
    sizes, entries = engram[SIZES:].view(np.uint8), engram[ENTRIES:-LANES]
    moved = np.zeros(SLOTS, np.uint32)  # Each slot's new number, counting from 1.
    kept = size = 0
    for slot in range(engram[0] - 1, -1, -1):
        wanted, features = True, 0
        for session in sessions:
            wanted &= session != engram[IDS + slot]
        for view in range(MAX_VIEWS):
            features += sizes[view * SLOTS + slot]
        if room and (kept + 1 == SLOTS or size + features + room > MAX_ENTRIES):
            break
        kept, size, moved[slot] = kept + wanted, size + wanted * features, wanted
    if kept == engram[0]:
        return engram

    new = np.zeros(len(engram), np.uint32)
    new_sizes = new[SIZES:].view(np.uint8)
    for slot in range(engram[0]):
        if moved[slot]:
            to = new[0]
            new[0] = moved[slot] = to + 1
            new[IDS + to], new[MINUTES + to] = engram[IDS + slot], engram[MINUTES + slot]
            for view in range(MAX_VIEWS):
                new_sizes[view * SLOTS + to] = sizes[view * SLOTS + slot]
    kept_before, size = np.zeros(len(entries) + 1, np.uint32), 0
    for at in range(len(entries)):
        to = moved[entries[at] % SLOTS]
        new[u64(ENTRIES + size)] = (entries[at] >> SLOT_BITS << SLOT_BITS) + to - 1
        size += to > 0
        kept_before[at + 1] = size
    directory, new_directory = engram[DIRECTORY:].view(np.uint16), new[DIRECTORY:].view(np.uint16)
    for bucket in range(BUCKETS + 1):
        new_directory[bucket] = kept_before[directory[bucket]]
    new[ENTRIES + size] = 0
    return _counted(new[: ENTRIES + size + LANES])


@compiled
def has(engram: Words, keys: Words) -> Words:
    """In how many sessions each key is."""
    directory, counts = engram[DIRECTORY:].view(np.uint16), np.zeros(len(keys), np.uint32)
    for number, key in enumerate(keys):
        for at in range(directory[key >> LOW_BITS], directory[(key >> LOW_BITS) + 1]):
            counts[number] += engram[ENTRIES + at] >> SLOT_BITS == key % (1 << LOW_BITS)
    return counts


@compiled
def address(engram: Words) -> int:
    return engram.ctypes.data


@compiled
def _counted(engram: Words) -> Words:
    places = repeats = inner = 0
    for at in range(len(engram) - ENTRIES - LANES):
        low = engram[u64(ENTRIES + at)] >> SLOT_BITS
        before, second = engram[u64(ENTRIES + at - 1)] >> SLOT_BITS, engram[u64(ENTRIES + at - 2)] >> SLOT_BITS
        place = low % MAX_VIEWS == PLACES
        places, repeats, inner = places + place, repeats + (place & (low == before)), inner + (place & (low == second))
    engram[ONCE] = max(
        places - 2 * repeats + inner, 0
    )  # A run of n > 1 entries has n - 1 repeats and n - 2 inner ones.
    return engram


@compiled
def _copy(source: Words, target: Words) -> None:
    """Slice assignment takes seconds to compile."""
    for at in range(len(source)):
        target[at] = source[at]
