"""The Hopfield memories: how strongly each user's engram attracts a session, by every view.

Hebbian memories read fading feature counts against everyone's. Dense memories compare the session with each stored
one, and a sharp power of the similarity lets the nearest dominate. Every energy is signed so that higher is closer.

The first `voters` engrams stand for the population. Any after them are scored but change nobody else's energies.
"""

import numpy as np
from numba import carray
from numpy import float32 as f32

from clickprint.models.ensemble.engram import DIRECTORY, ENTRIES, LOW_BITS, MINUTES, SIZES, SLOT_BITS, SLOTS
from clickprint.models.ensemble.native import Floats, Integers, Trace, Words, compiled, pointer
from clickprint.models.ensemble.views import FULL_WEIGHT, MAX_VIEWS, PLACES, VIEWS

READINGS = (
    "odds",  # Hebbian: log-odds of the features for this user against everyone.
    "cautious",  # The same, with stronger smoothing.
    "lately",  # The same, from the last few days.
    "personal",  # Hebbian: the user's largest share of any one feature.
    "cover",  # Hebbian: how much of the session, by rarity, the user has ever done.
    "dense",  # Dense: similarity to stored sessions.
)
ODDS, CAUTIOUS, LATELY, PERSONAL, COVER, DENSE = range(len(READINGS))
GENERAL = (
    "hour",  # How often the user's sessions begin at this time of day,
    "week",  # and of the week.
    "hour_dense",  # Similarity of places to sessions begun at this time of day,
    "week_dense",  # and of the week.
    "sessions",
    "activity",  # Sessions in the last week or so.
    "idle",  # Time since the latest.
    "breadth",  # Places per session.
    "size",  # These are the same for every user: the session's places,
    "pageviews",
    "novelty",  # the share of its places that nobody has visited,
    "population",  # and the number of users.
)
HOUR, WEEK, HOUR_DENSE, WEEK_DENSE, SESSIONS, ACTIVITY, IDLE, BREADTH, SIZE, PAGEVIEWS, NOVELTY, POPULATION = range(
    len(GENERAL)
)
ENERGIES = (*GENERAL, *(f"{view}.{reading}" for view in VIEWS for reading in READINGS))
POPULARITY_BITS = 24

_PER_VIEW, _GENERAL = len(READINGS), len(GENERAL)
_FADE, _RECENT, _SAME_HOUR, _SAME_WEEK = range(4)
_DAY = 1440
_LONGEST_ABSENCE = 28 * _DAY  # A longer one ages a memory no further, so that old history stays of use.
_ANY = 1 << 20  # A length for arrays made from addresses, whose true lengths are in their contents.


@compiled
def energies(trace: Trace, addresses: Integers, voters: int, popularity: Words, users: int, views: int) -> Floats:
    """A row for each of GENERAL, then for each view and reading, and a column for each engram.

    With more `users` than voters, `popularity` says how many of all the users have each feature.
    """
    rows = len(addresses)
    out = np.zeros((_GENERAL + views * _PER_VIEW, rows), f32)
    pulls = np.zeros((4, rows * SLOTS), f32)
    sessions = np.zeros((3, rows), f32)  # Faded, recent and plain counts.
    _weigh_slots(np.int64(trace[0] & 0xFFFFFFFF), addresses, pulls, sessions, out)
    scale = f32(users / max(voters, 1))
    all_faded, all_recent, all_plain = f32(1), f32(1), f32(2)
    for row in range(voters):
        all_faded += sessions[0, row] * scale
        all_recent += sessions[1, row] * scale
        all_plain += sessions[2, row] * scale

    hits = np.zeros(rows * SLOTS + 1, np.uint32)
    counts, overlap = np.zeros((2, rows), f32), np.zeros((1, rows * SLOTS), f32)[0]
    faded, recent = counts[0], counts[1]
    for view in range(views):
        first = _GENERAL + view * _PER_VIEW
        odds, cautious, lately = out[first + ODDS], out[first + CAUTIOUS], out[first + LATELY]
        personal, cover = out[first + PERSONAL], out[first + COVER]
        size = known = rarities = norm = f32(0)
        for feature in trace[1:]:
            key, weight = np.int64(feature >> 32), f32((feature & FULL_WEIGHT) / FULL_WEIGHT)
            if key % MAX_VIEWS != view:
                continue
            found, votes = _find(key, addresses, hits), 0
            for hit in hits[:found]:
                faded[hit // SLOTS] += pulls[_FADE, hit]
                recent[hit // SLOTS] += pulls[_RECENT, hit]
                votes += hit < voters * SLOTS
            for row in range(rows):
                faded[row] = np.sqrt(faded[row] * np.sqrt(faded[row]))
            holders = mass = recent_mass = f32(0)
            for row in range(voters):
                holders += f32(faded[row] > 0)
                mass += faded[row]
                recent_mass += recent[row]
            unseen = f32(0)
            if users > voters:
                unseen = f32(min(max(popularity[key >> 32 - POPULARITY_BITS] - holders, 0), users - voters))
            spread = f32(1) + unseen / max(holders, f32(1))
            mass, recent_mass = mass * spread, recent_mass * spread
            rarity = weight * _log(f32(users + 1) / (holders + unseen + f32(0.5)))
            sharp = max(f32(1) - _log(f32(votes) * spread + f32(1)) / _log(all_plain), f32(0))
            sharp *= np.sqrt(sharp) * weight
            size, rarities, norm = size + weight, rarities + rarity, norm + sharp * weight
            known += weight * f32(holders + unseen > 0)
            if not found:
                continue
            for hit in hits[:found]:
                overlap[hit] += sharp
            for row in range(rows):
                lift = faded[row] * all_faded / (max(mass, faded[row]) + f32(0.3))
                odds[row] += weight * _log(f32(1) + lift * f32(0.1))
                cautious[row] += weight * _log(f32(1) + lift * f32(0.02))
            for row in range(rows):
                lift = recent[row] * all_recent / (max(recent_mass, recent[row]) + f32(0.3))
                lately[row] += weight * _log(f32(1) + lift * f32(0.3))
                recent[row] = 0
            for row in range(rows):
                personal[row] = max(personal[row], faded[row] / (max(mass, faded[row]) + f32(0.5)))
                cover[row] += rarity * f32(faded[row] > 0)
                faded[row] = 0

        totals = _read_dense(view, addresses, overlap, norm, pulls, out)
        usual = f32(1)
        for row in range(voters):
            usual += totals[0, row] * scale
        usual, root = usual / all_faded, np.sqrt(size + f32(3))
        for row in range(rows):
            # A user who does much is likelier to have done any one thing.
            odds[row] = (odds[row] - known * _log(f32(1) + totals[0, row] / usual * f32(0.1))) / root
            cautious[row] = (cautious[row] - known * _log(f32(1) + totals[0, row] / usual * f32(0.02))) / root
            lately[row] = (lately[row] - known * _log(f32(1) + totals[1, row] / usual * f32(0.3))) / root
            cover[row] /= rarities + f32(1)
            if view == PLACES:
                out[BREADTH, row] = _log((totals[0, row] + f32(1)) / (sessions[0, row] + f32(0.1)))
                out[SIZE, row], out[NOVELTY, row] = _log(size + f32(1)), 1 - (known + 0.5) / (size + 1)
                out[PAGEVIEWS, row] = _log(f32(trace[0] >> 32) + f32(1))
                out[POPULATION, row] = _log(f32(min(users, 60) + 1))
    return out


@compiled
def _weigh_slots(now: int, addresses: Integers, pulls: Floats, sessions: Floats, out: Floats) -> None:
    """How much each stored session counts, by its age and by the time of day and week."""
    ages = np.zeros(SLOTS, f32)
    for row in range(len(addresses)):
        words = carray(pointer(addresses[row]), _ANY, np.uint32)
        later, minutes = now, 0
        for slot in range(words[0] - 1, -1, -1):
            began = np.int64(words[np.uint64(MINUTES + slot)])
            later, minutes = began, minutes + max(min(later - began, _LONGEST_ABSENCE), -_LONGEST_ABSENCE)
            ages[np.uint64(slot)] = abs(minutes) * f32(1 / _DAY)
        faded = recent = hour = week = activity = f32(0)
        idle = f32(365)
        for slot in range(words[0]):
            age, days = ages[slot], f32(abs(now - np.int64(words[np.uint64(MINUTES + slot)]))) / f32(_DAY)
            off_day = (days - np.rint(days)) * f32(1 / 0.08)
            off_week = (days - f32(7) * np.rint(days / f32(7))) * f32(1 / 0.12)
            fade, quick = f32(30) / (f32(30) + age), f32(7) / (f32(7) + age)
            near_hour = fade / (f32(1) + off_day * off_day * off_day * off_day)
            near_week = fade * f32(days > 1) / (f32(1) + off_week * off_week * off_week * off_week)
            at = np.uint64(row * SLOTS + slot)
            pulls[_FADE, at], pulls[_RECENT, at] = fade, quick * quick
            pulls[_SAME_HOUR, at], pulls[_SAME_WEEK, at] = near_hour, near_week
            faded, recent, hour, week = faded + fade, recent + quick * quick, hour + near_hour, week + near_week
            activity, idle = activity + quick * quick * quick, min(idle, age)
        sessions[0, row], sessions[1, row], sessions[2, row] = faded, recent, words[0]
        out[HOUR, row] = _log((hour + f32(0.3)) / (faded + f32(1.5)))
        out[WEEK, row] = _log((week + f32(0.15)) / (faded + f32(3)))
        out[SESSIONS, row], out[ACTIVITY, row] = _log(f32(words[0] + 1)), _log(activity + f32(0.1))
        # The floor keeps a session that is going on elsewhere from counting against a user, or for them.
        out[IDLE, row] = _log(max(idle, f32(0.125)))


@compiled
def _find(key: int, addresses: Integers, hits: Words) -> int:
    """List the sessions that have a feature, as `row * SLOTS + slot`, and return how many there are."""
    bucket, low, found = np.uint64(key >> LOW_BITS), np.uint32(key % (1 << LOW_BITS)), np.uint64(0)
    for row in range(len(addresses)):
        directory = carray(pointer(addresses[row] + 4 * DIRECTORY), _ANY, np.uint16)
        entries = carray(pointer(addresses[row] + 4 * ENTRIES), _ANY, np.uint32)
        for at in range(np.uint64(directory[bucket]), np.uint64(directory[bucket + np.uint64(1)])):
            hits[found] = row * SLOTS + entries[at] % SLOTS
            found += np.uint64(entries[at] >> SLOT_BITS == low)
    return np.int64(found)


@compiled
def _read_dense(view: int, addresses: Integers, overlap: Floats, norm: float, pulls: Floats, out: Floats) -> Floats:
    """Sum the squared cosines, and clear `overlap`. Return each user's faded and recent number of features."""
    totals = np.zeros((2, len(addresses)), f32)
    for row in range(len(addresses)):
        sizes = carray(pointer(addresses[row] + 4 * SIZES + view * SLOTS), SLOTS, np.uint8)
        slots = (carray(pointer(addresses[row]), 1, np.uint32)[0] + 31) // 32 * 32
        faded = recent = dense = hour = week = f32(0)
        for slot in range(slots):
            at, size = np.uint64(row * SLOTS + slot), f32(sizes[slot])
            near = overlap[at] * overlap[at] / ((norm + f32(1e-3)) * (size + f32(1e-3)))
            fade = pulls[_FADE, at]
            faded, recent, dense = faded + fade * size, recent + pulls[_RECENT, at] * size, dense + near * fade * fade
            hour, week = hour + near * pulls[_SAME_HOUR, at], week + near * pulls[_SAME_WEEK, at]
        totals[0, row], totals[1, row] = faded, recent
        out[_GENERAL + view * _PER_VIEW + DENSE, row] = _log(dense + f32(0.002))
        if view == PLACES:
            out[HOUR_DENSE, row], out[WEEK_DENSE, row] = _log(hour + f32(0.002)), _log(week + f32(0.002))
    for at in range(len(overlap)):
        overlap[at] = 0
    return totals


@compiled
def _log(value: float) -> float:
    """The natural logarithm to four places, in a form that vectorises: the exponent, and a series for the rest."""
    bits = f32(value).view(np.int32)
    mantissa = np.int32(bits & 0x7FFFFF | 0x3F800000).view(f32)
    odd = (mantissa - f32(1)) / (mantissa + f32(1))
    return f32(np.int32((bits >> 23) - 127)) * f32(0.6931472) + odd * (
        f32(2) + odd * odd * (f32(0.6667) + odd * odd * f32(0.4334))
    )
