"""The rows that time the models alone, in this process."""

from benchmarks import tournament as paper
from benchmarks.bench import Row

TOURNAMENT_GOAL = 100


def tournament(bench):
    found = paper.measure()
    result = f"{found['tournament_ms']} ms against {found['literal_ms']} ms: {found['ratio']:,}x"
    measure = f"The paper's tournament among {found['users']:,} users, to the literal network"
    yield Row(measure, result, f"{TOURNAMENT_GOAL}x", found["ratio"] >= TOURNAMENT_GOAL)


def identify(bench):
    return []
