"""How much each stored session still counts. Old ones fade slowly, and never to nothing."""

import numpy as np

from clickprint.models.identification.ensemble.energies import ACTIVITY, BREADTH, EXPLORES, IDLE, SESSIONS
from clickprint.models.identification.ensemble.engram import MINUTES, ONCE, SIZES, SLOTS
from clickprint.models.identification.ensemble.native import (
    LANES,
    UNBOUNDED,
    Floats,
    Integers,
    carray,
    compiled,
    f32,
    i64,
    log,
    pointer,
    u64,
)
from clickprint.models.identification.ensemble.views import PLACES

SLOW, FAST = range(2)  # Two rates of fading: to a half in 30 days, and in 3.
DAY = 1440  # In minutes.

_LONGEST_ABSENCE = 28 * DAY  # A longer one ages a memory no further, so that old history stays of use.


@compiled
def fade(now: int, addresses: Integers, views: int, out: Floats) -> tuple[Floats, Floats]:
    """At each rate: the weight of each engram's slots, and its faded totals of each view's features, then sessions."""
    pulls = np.empty((2, len(addresses) * SLOTS), f32)
    totals, ages = np.empty((2, views + 1, len(addresses)), f32), np.zeros(SLOTS, f32)
    for row in range(len(addresses)):
        words = carray(pointer(addresses[row]), UNBOUNDED, np.uint32)
        sizes = carray(pointer(addresses[row] + 4 * SIZES), UNBOUNDED, np.uint8)
        sessions, later, age, idle = i64(words[0]), now, 0, _LONGEST_ABSENCE
        for slot in range(sessions - 1, -1, -1):
            began = i64(words[u64(MINUTES + slot)])
            later, age = began, age + max(min(later - began, _LONGEST_ABSENCE), -_LONGEST_ABSENCE)
            ages[u64(slot)], idle = abs(age), min(idle, abs(age))

        slots = (sessions + LANES - 1) // LANES * LANES  # So that the loops vectorise with no remainder.
        slow_sum = fast_sum = activity = places = f32(0)
        for slot in range(slots):
            used = f32(slot < sessions)
            slow, fast = used * f32(30 * DAY) / (f32(30 * DAY) + ages[slot]), f32(7 * DAY) / (f32(7 * DAY) + ages[slot])
            pulls[SLOW, u64(row * SLOTS + slot)], pulls[FAST, u64(row * SLOTS + slot)] = slow, used * fast * fast
            slow_sum, fast_sum, activity = (
                slow_sum + slow,
                fast_sum + used * fast * fast,
                activity + used * fast * fast * fast,
            )
            places += f32(sizes[u64(PLACES * SLOTS + slot)])
        totals[SLOW, views, row], totals[FAST, views, row] = slow_sum, fast_sum
        for view in range(views):
            slow = fast = f32(0)
            for slot in range(slots):
                size, at = f32(sizes[u64(view * SLOTS + slot)]), u64(row * SLOTS + slot)
                slow, fast = slow + size * pulls[SLOW, at], fast + size * pulls[FAST, at]
            totals[SLOW, view, row], totals[FAST, view, row] = slow, fast

        out[SESSIONS, row], out[ACTIVITY, row] = log(f32(sessions + 1)), log(activity + f32(0.1))
        out[BREADTH, row] = log((totals[SLOW, PLACES, row] + f32(1)) / (slow_sum + f32(0.1)))
        out[EXPLORES, row] = (words[ONCE] + 1) / (places + 2)  # Good and Turing's estimate.
        # The floor keeps a session that is going on elsewhere from counting against a user, or for them.
        out[IDLE, row] = log(f32(max(idle / DAY, 0.125)))
    return pulls, totals
