"""One user's memory, an *engram*: the features of their latest sessions, in an array that is also the stored form.

Each session has a slot, oldest first. The array's 32-bit words are, in order:

    the number of sessions
    ids         a hash of each slot's session id
    minutes     when each slot's session began
    sizes       for each view and slot, a byte: the number of features
    directory   a half-word for each bucket, and one more: where its entries begin
    entries     one for each feature of each session, sorted: the low 22 bits of its key, then the slot

A key's top ten bits are its bucket. Hebbian counts and dense patterns are both read from the entries, so removing a
session leaves exactly what never learning it would have left. An engram is never changed in place.
"""

import numpy as np

from clickprint.models.ensemble.native import Trace, Words, compiled
from clickprint.models.ensemble.views import MAX_VIEWS

SLOTS = 128
MAX_ENTRIES = 9000
BUCKETS = 1024
LOW_BITS = 22
SLOT_BITS = 32 - LOW_BITS

IDS = 1
MINUTES = IDS + SLOTS
SIZES = MINUTES + SLOTS
DIRECTORY = SIZES + MAX_VIEWS * SLOTS // 4
ENTRIES = DIRECTORY + BUCKETS // 2 + 1

EMPTY = np.zeros(ENTRIES, np.uint32)


def is_whole(engram: Words) -> bool:
    """Compiled code checks no bounds, so an engram from outside must pass this first."""
    if len(engram) < ENTRIES or engram[0] > SLOTS or len(engram) > ENTRIES + MAX_ENTRIES:
        return False
    directory = engram[DIRECTORY:ENTRIES].view(np.uint16)[: BUCKETS + 1]
    return bool(directory[-1] == len(engram) - ENTRIES and (directory[:-1] <= directory[1:]).all())


@compiled
def add(engram: Words, session: int, trace: Trace) -> Words:
    """The engram with one more session. It must have room, which `without` makes."""
    slot, features = engram[0], len(trace) - 1
    new = np.zeros(len(engram) + features, np.uint32)
    _copy(engram[:DIRECTORY], new)
    new[0], new[IDS + slot], new[MINUTES + slot] = slot + 1, session, trace[0]
    directory, sizes = engram[DIRECTORY:].view(np.uint16), new[SIZES:].view(np.uint8)
    new_directory, entries = new[DIRECTORY:].view(np.uint16), engram[ENTRIES:]
    copied = 0
    for added in range(features):
        key = np.int64(trace[added + 1] >> 32)
        bucket, entry = key >> LOW_BITS, key << SLOT_BITS & 0xFFFFFFFF | slot
        at = max(copied, np.int64(directory[bucket]))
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
    return new


@compiled
def without(engram: Words, sessions: Words, room: int) -> Words:
    """Drop these sessions, and as many of the oldest as it takes to leave room for one of `room` features."""
    sizes, entries = engram[SIZES:].view(np.uint8), engram[ENTRIES:]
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

    new = np.zeros(len(engram) + 1, np.uint32)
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
        new[np.uint64(ENTRIES + size)] = (entries[at] >> SLOT_BITS << SLOT_BITS) + to - 1
        size += to > 0
        kept_before[at + 1] = size
    directory, new_directory = engram[DIRECTORY:].view(np.uint16), new[DIRECTORY:].view(np.uint16)
    for bucket in range(BUCKETS + 1):
        new_directory[bucket] = kept_before[directory[bucket]]
    return new[: ENTRIES + size]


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
def _copy(source: Words, target: Words) -> None:
    """Slice assignment takes seconds to compile."""
    for at in range(len(source)):
        target[at] = source[at]
