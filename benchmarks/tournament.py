"""The paper's tournament among 1,000 users, beside the same tournament between weight-matrix networks.

    python -m benchmarks.tournament

Exemplars and probes are the two halves of generated users' traffic, on the built-in genres' 768
neurons. `ratio` is with every network memoised on both sides, which is the literal side's best
case: only its recalls are timed, as if it could keep 999 matrices of 2.4 MB in the CPU's cache.
`cold_ratio` is with no network built yet on either side.
"""

import json
from collections import defaultdict
from statistics import median
from time import thread_time

from benchmarks import literal_hopfield as literal
from clickprint.models.identification.paper.network import memoised_network
from clickprint.models.identification.paper.ranking import tournament
from clickprint.models.interests.tagging.genres import GENRES
from clickprint.models.simulation.traffic import START, Traffic
from clickprint.models.time import DAY, HOUR

SIZE = len(GENRES) * 24


def halves(users: int) -> tuple[list[int], list[int]]:
    earlier: dict[str | None, int] = defaultdict(int)
    later: dict[str | None, int] = defaultdict(int)
    for view in Traffic(users=users, days=14).pageviews():
        for tag in set(view.tags).intersection(GENRES):
            half = earlier if view.time < START + 7 * DAY else later
            half[view.user] |= 1 << GENRES.index(tag) * 24 + view.time // HOUR % 24
    return [earlier[f"u{n}"] for n in range(users)], [later[f"u{n}"] for n in range(users)]


def time_literal(exemplars: list[int], probe: int) -> tuple[list[int], float]:
    spent = []

    def play(vectors, pair, state):
        network = literal.MatrixNetwork(*(vectors[player] for player in pair))
        winner, seconds = timed(network.winner, state)
        spent.append(seconds)
        return pair[winner]

    vectors = [literal.bipolar(exemplar, SIZE) for exemplar in exemplars]
    return literal.tournament(vectors, literal.bipolar(probe, SIZE), play), sum(spent)


def timed(work, *arguments):
    began = thread_time()
    return work(*arguments), thread_time() - began


def measure(users: int = 1000, probes: int = 5) -> dict[str, float]:
    exemplars, later = halves(users)
    runs = []
    for probe in later[:probes]:
        memoised_network.cache_clear()
        (ranking, cold), (_, warm) = (timed(tournament, exemplars, probe, SIZE) for _ in range(2))
        (expected, literal_warm), literal_cold = timed(time_literal, exemplars, probe)
        if ranking != expected:
            raise AssertionError("The two tournaments disagree.")
        runs.append((warm, literal_warm, cold, literal_cold))
    warm, literal_warm, cold, literal_cold = map(median, zip(*runs, strict=True))
    return {
        "users": users,
        "tournament_ms": round(warm * 1000, 3),
        "literal_ms": round(literal_warm * 1000, 1),
        "ratio": round(literal_warm / warm),
        "cold_ratio": round(literal_cold / cold),
    }


if __name__ == "__main__":
    print(json.dumps(measure()))
