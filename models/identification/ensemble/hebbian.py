"""Hebbian memories, one for each view: fading counts of each feature for each user, read against everyone's.

The first `voters` engrams stand for everyone. Any after them are scored, but change nobody else's energies. When the
voters are only some of the users, `held_by` says how many users have each feature, and the rest are taken to have
it as often as the voters who do.
"""

import numpy as np

from clickprint.models.identification.ensemble import energies as row_of
from clickprint.models.identification.ensemble.engram import DIRECTORY, ENTRIES, LOW_BITS, SLOT_BITS, SLOTS
from clickprint.models.identification.ensemble.fading import FAST, SLOW
from clickprint.models.identification.ensemble.native import (
    LANES,
    UNBOUNDED,
    Floats,
    Integers,
    Trace,
    Words,
    carray,
    compiled,
    f32,
    i64,
    log,
    lowest_bit,
    pointer,
    u64,
    within,
)
from clickprint.models.identification.ensemble.views import FULL_WEIGHT, MAX_VIEWS, PLACES

# A user's counts are smoothed by everyone's, as if the user had also had 1 / this many average sessions.
_ODDS, _LATELY = f32(0.1), f32(0.3)
_ONE = f32(1)


@compiled
def read_hebbian(
    trace: Trace,
    addresses: Integers,
    voters: int,
    users: int,
    held_by: Floats,
    pulls: Floats,
    totals: Floats,
    out: Floats,
) -> tuple[Floats, float]:
    """Return what `read_dense` needs, which the same search finds: each slot's overlap in places, and the norm."""
    rows, views, scale = len(addresses), totals.shape[1] - 1, f32(users / max(voters, 1))
    everyone, stored = np.zeros((2, views + 1), f32), f32(2)
    for row in range(voters):
        stored += scale * f32(carray(pointer(addresses[row]), 1, np.uint32)[0])
        for view in range(views + 1):
            everyone[SLOW, view] += scale * totals[SLOW, view, row]
            everyone[FAST, view] += scale * totals[FAST, view, row]
    all_slow, all_fast = everyone[SLOW, views] + _ONE, everyone[FAST, views] + _ONE

    runs, hits = np.empty((rows * (SLOTS // LANES + 1) + 1, 3), np.int64), np.empty(rows * SLOTS, np.uint32)
    slow, fast, overlaps, norm = np.zeros(rows, f32), np.zeros(rows, f32), np.zeros(rows * SLOTS, f32), f32(0)
    for view in range(views):
        first = row_of.FIRST_VIEW + view * row_of.PER_VIEW
        odds, lately, personal = out[first + row_of.ODDS], out[first + row_of.LATELY], out[first + row_of.PERSONAL]
        size = known = f32(0)
        for number in range(1, len(trace)):
            key, weight = i64(trace[number] >> 32), f32((trace[number] & FULL_WEIGHT) / FULL_WEIGHT)
            if key % MAX_VIEWS != view:
                continue
            found, votes = _count(runs, _find(key, addresses, runs), voters, pulls, hits, slow, fast)
            holders = slow_mass = fast_mass = f32(0)
            for row in range(voters):
                holders += f32(slow[row] > 0)
                slow_mass, fast_mass = slow_mass + slow[row], fast_mass + fast[row]
            unseen = f32(min(max(held_by[number] - holders, 0), users - voters) if users > voters else 0)
            spread = _ONE + unseen / max(holders, _ONE)
            slow_mass, fast_mass = slow_mass * spread, fast_mass * spread
            size, known = size + weight, known + weight * f32(holders + unseen > 0)

            if view == PLACES:
                rarity = max(_ONE - log(f32(votes) * spread + _ONE) / log(stored), f32(0))
                pull = rarity * np.sqrt(rarity) * weight
                norm += pull * weight
                for hit in hits[:found]:
                    overlaps[hit] += pull
                for row in range(rows):
                    out[row_of.NEW, row] += weight * f32(slow[row] == 0)
            if found:
                for row in range(rows):
                    mass = max(slow_mass, slow[row])
                    odds[row] += weight * log(_ONE + slow[row] / (mass + f32(0.3)) * all_slow * _ODDS)
                    personal[row], slow[row] = max(personal[row], slow[row] / (mass + f32(0.5))), 0
                for row in range(rows):
                    mass = max(fast_mass, fast[row])
                    lately[row] += weight * log(_ONE + fast[row] / (mass + f32(0.3)) * all_fast * _LATELY)
                    fast[row] = 0

        # A user who does much is likelier to have done any one thing.
        per_session, root = all_slow / (everyone[SLOW, view] + _ONE), np.sqrt(size + f32(3))
        for row in range(rows):
            odds[row] = (odds[row] - known * log(_ONE + totals[SLOW, view, row] * per_session * _ODDS)) / root
            lately[row] = (lately[row] - known * log(_ONE + totals[FAST, view, row] * per_session * _LATELY)) / root
        if view == PLACES:
            _describe(size, known, f32(trace[0] >> 32), users, out)
    return overlaps, norm


@compiled
def _count(
    runs: Integers, length: int, voters: int, pulls: Floats, hits: Words, slow: Floats, fast: Floats
) -> tuple[int, int]:
    """Fill in each row's faded counts, and list the sessions in `hits`. Return their number, and that of voters'."""
    found = votes = 0
    for run in range(length):
        row, entries, bits = runs[run, 0], carray(pointer(runs[run, 1]), LANES, np.uint32), runs[run, 2]
        slow_sum, fast_sum = slow[u64(row)], fast[u64(row)]
        while bits:
            hit = u64(row * SLOTS + entries[u64(lowest_bit(bits))] % SLOTS)
            slow_sum, fast_sum, bits = slow_sum + pulls[SLOW, hit], fast_sum + pulls[FAST, hit], bits & bits - 1
            hits[u64(found)], found, votes = hit, found + 1, votes + (row < voters)
        slow[u64(row)], fast[u64(row)] = slow_sum, fast_sum
    for row in range(len(slow)):
        slow[row] = np.sqrt(slow[row] * np.sqrt(slow[row]))  # Repeats are not independent.
    return found, votes


@compiled
def _find(key: int, addresses: Integers, runs: Integers) -> int:
    """List where a feature is, and return the list's length. A run is a row, an address, and a bit for each word."""
    bucket, least, found = u64(key >> LOW_BITS), np.uint32(key << SLOT_BITS), u64(0)
    for row in range(len(addresses)):
        directory = carray(pointer(addresses[row] + 4 * DIRECTORY), UNBOUNDED, np.uint16)
        begin, end = i64(directory[bucket]), i64(directory[bucket + u64(1)])
        address, left = addresses[row] + 4 * (ENTRIES + begin), end - begin
        while True:
            bits = within(address, least, SLOTS) & (1 << min(left, LANES)) - 1
            runs[found, 0], runs[found, 1], runs[found, 2] = row, address, bits
            found += u64(bits != 0)
            address, left = address + 4 * LANES, left - LANES
            if left <= 0:
                break
    return int(i64(found))


@compiled
def _describe(size: float, known: float, pageviews: float, users: int, out: Floats) -> None:
    """The energies that follow from the session's weight of places. NEW comes in as a weight, not a share."""
    for row in range(out.shape[1]):
        expected, new = out[row_of.EXPLORES, row], out[row_of.NEW, row]
        spread = np.sqrt((size + 3) * (expected * (1 - expected) + 0.05))
        out[row_of.NEW, row], out[row_of.STRAYS, row] = new / size, (new - expected * size) / spread
        out[row_of.SIZE, row], out[row_of.PAGEVIEWS, row] = log(size + _ONE), log(pageviews + _ONE)
        out[row_of.NOVELTY, row] = 1 - (known + 0.5) / (size + 1)
        out[row_of.POPULATION, row] = log(f32(min(users, row_of.CROWD) + 1))
