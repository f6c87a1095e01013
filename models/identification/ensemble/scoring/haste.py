"""Whether a claimed session comes sooner after the account's last one than is usual for it.

An intruder's sessions come on top of the owner's, so the pauses between an account's sessions shrink. The fusion cannot
learn this. Its false claims are single sessions, and so it takes an account that was active just now for its owner's.
"""

import math

import numpy as np

from clickprint.models.identification.ensemble.compiled import Records, compiled, i64
from clickprint.models.identification.ensemble.memories.scan import MINUTES_PER_DAY, Query
from clickprint.models.identification.ensemble.params import CLAIMS, PARAMS

_LONGEST = int(PARAMS.longest_absence_days * MINUTES_PER_DAY)
_DOUBT = 2  # With this many earlier pauses to go by, the haste counts half.


@compiled
def haste(query: Query, sessions: Records) -> float:
    """What to add to the log-odds of an intruder. It is under 0 after a pause that is longer than usual.

    The usual pause is the geometric mean of the latest ones. Sessions within a gap of each other make no pause.
    """
    gap, later = max(query.start - query.blind[0], 1), query.start
    pauses, count = np.empty(1 + CLAIMS.usual_pauses), 0  # Their logs, the latest first.
    for at in range(len(sessions) - 1, -1, -1):
        pause, later = later - i64(sessions[at].end), min(later, i64(sessions[at].start))
        if pause >= gap and count < len(pauses):
            pauses[count], count = math.log(min(pause, _LONGEST)), count + 1
    if count < 2:
        return 0.0
    sooner = (pauses[1:count].mean() - pauses[0]) * (count - 1) / (count - 1 + _DOUBT)
    return float(CLAIMS.per_haste * min(sooner, CLAIMS.most_haste))
