"""Dense (modern Hopfield) memories: each stored session attracts the new one by a sharp power of their similarity.

Three read the same patterns of places. One weighs them by age alone, and two also by how near they began to this time
of day and of the week, since people do the same things at the same times.
"""

import numpy as np

from clickprint.models.identification.ensemble.energies import DENSE, HOUR, HOUR_DENSE, WEEK, WEEK_DENSE
from clickprint.models.identification.ensemble.engram import MINUTES, SIZES, SLOTS
from clickprint.models.identification.ensemble.fading import DAY, SLOW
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

_SAME_HOUR, _SAME_WEEK = 0.08, 0.12  # In days: how far off counts for half.


@compiled
def read_dense(now: int, addresses: Integers, overlaps: Floats, norm: float, pulls: Floats, out: Floats) -> None:
    """`overlaps` has each slot's dot product with the session, and `norm` is the session's with itself."""
    for row in range(len(addresses)):
        words = carray(pointer(addresses[row]), UNBOUNDED, np.uint32)
        sizes = carray(pointer(addresses[row] + 4 * SIZES + PLACES * SLOTS), SLOTS, np.uint8)
        sessions = hour = week = dense = hour_dense = week_dense = f32(0)
        for slot in range((i64(words[0]) + LANES - 1) // LANES * LANES):
            at, days = u64(row * SLOTS + slot), abs(f32(np.int32(now - words[u64(MINUTES + slot)]))) * f32(1 / DAY)
            off_hour = (days - np.rint(days)) * f32(1 / _SAME_HOUR)
            off_week = (days - f32(7) * np.rint(days * f32(1 / 7))) * f32(1 / _SAME_WEEK)
            pull = pulls[SLOW, at]
            hour_pull = pull / (f32(1) + off_hour * off_hour * off_hour * off_hour)
            week_pull = pull * f32(days > 1) / (f32(1) + off_week * off_week * off_week * off_week)
            near = overlaps[at] * overlaps[at] / ((f32(norm) + f32(1e-3)) * (f32(sizes[slot]) + f32(1e-3)))
            sessions, hour, week = sessions + pull, hour + hour_pull, week + week_pull
            dense += near * pull * pull
            hour_dense, week_dense = hour_dense + near * hour_pull, week_dense + near * week_pull
        out[HOUR, row] = log((hour + f32(0.3)) / (sessions + f32(1.5)))
        out[WEEK, row] = log((week + f32(0.15)) / (sessions + f32(3)))
        out[DENSE, row] = log(dense + f32(0.002))
        out[HOUR_DENSE, row], out[WEEK_DENSE, row] = log(hour_dense + f32(0.002)), log(week_dense + f32(0.002))
