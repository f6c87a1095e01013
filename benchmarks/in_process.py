"""The rows that time the models alone, in this process."""

from benchmarks.bench import Row
from benchmarks.identify import measure as measure_identification
from benchmarks.tournament import measure as measure_tournament

MEAN_MS, P99_MS, GROWTH, POINTS_LOST = 2, 20, 3, 1
TOURNAMENT_GOAL = 100


def identify(bench):
    few, many = measure_identification(bench.log)
    mean, growth, p99 = few["mean_ms"], many["mean_ms"] / few["mean_ms"], many["p99_ms"]
    yield Row(f"One identification among {few['users']:,} users", f"{mean} ms", f"under {MEAN_MS} ms", mean < MEAN_MS)
    among = f"Among {many['users']:,} users"
    yield Row(among, f"{many['mean_ms']} ms, {growth:.1f}x that", f"under {GROWTH}x", growth < GROWTH)
    yield Row(f"{among}, p99", f"{p99} ms", f"under {P99_MS} ms", p99 < P99_MS)
    for crowd in few, many:
        yield Row(f"The similar accounts among {crowd['users']:,} users", f"{crowd['similar_ms']} ms")
    top1, exhaustive = many["top1"], many["exhaustive_top1"]
    close = round(100 * (exhaustive - top1), 1) <= POINTS_LOST
    yield Row(f"{among}, top-1", f"{top1:.1%}, exhaustive {exhaustive:.1%}", f"within {POINTS_LOST} point", close)


def tournament(bench):
    found = measure_tournament()
    result = f"{found['tournament_ms']} ms against {found['literal_ms']} ms: {found['ratio']:,}x"
    measure = f"The paper's tournament among {found['users']:,} users, to the literal network"
    yield Row(measure, result, f"{TOURNAMENT_GOAL}x", found["ratio"] >= TOURNAMENT_GOAL)
