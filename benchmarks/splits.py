"""Why the paper's method scores as it does on a log: Hamming's accuracy under three ways of splitting it.

python -m benchmarks.splits LOG
"""

import json
import sys
from collections import defaultdict

import numpy as np

from benchmarks.sessions import claimed_sessions
from clickprint.models.evaluation.report import FEWEST_SESSIONS
from clickprint.models.identification.paper.patterns import NEURONS, pattern, pooled, trace_of
from clickprint.models.identification.paper.ranking import nearest
from clickprint.models.time import Calendar


def read_histories(log: str) -> list[list[bytes]]:
    traces = defaultdict(list)
    for session in claimed_sessions(log):
        traces[session.user].append(trace_of(session, Calendar()))
    return [traces[user] for user in sorted(traces) if len(traces[user]) >= FEWEST_SESSIONS]


def first(exemplars: list[int], visits) -> int:
    return nearest(exemplars, pattern(visits), NEURONS)[0]


def accuracy(halves) -> float:
    exemplars = [pattern(learned) for learned, _ in halves]
    return np.mean([first(exemplars, probe) == user for user, (_, probe) in enumerate(halves)])


def measure(log: str) -> dict[str, float]:
    histories, rng = read_histories(log), np.random.default_rng(0)
    by_time = [(pooled(own[: len(own) // 2]), pooled(own[len(own) // 2 :])) for own in histories]
    wholes = [pooled(own).astype(int) for own in histories]
    exemplars = [pattern(earlier) for earlier, _ in by_time]
    sizes = [exemplar.bit_count() for exemplar in exemplars]
    sessions = [pooled([trace]) for own in histories for trace in own[len(own) // 2 :]]
    figures = {
        "random_clicks": accuracy([(half := rng.binomial(whole, 0.5), whole - half) for whole in wholes]),
        "alternate_sessions": accuracy([(pooled(own[::2]), pooled(own[1::2])) for own in histories]),
        "by_time": accuracy(by_time),
        "smallest_exemplar": min(sizes),
        "largest_exemplar": max(sizes),
        "median_session": np.median([np.count_nonzero(visits) for visits in sessions]),
        "won_by_three_smallest": np.isin([first(exemplars, one) for one in sessions], np.argsort(sizes)[:3]).mean(),
    }
    return {name: round(float(value), 3) for name, value in figures.items()}


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1])))
