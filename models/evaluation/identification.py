"""How often each method names the right user: the paper's Table 1, and the same from fewer sessions.

As in the paper, each user's sessions are split in two by time. The earlier halves are learned, and
nothing after. A probe is some consecutive sessions of a later half, or all of it. The paper's
methods pool a probe into one pattern; the ensemble adds up its evidence from each session.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from math import log1p
from statistics import fmean, pstdev

from msgspec import Struct

from clickprint.models.alerting import RiskScorer
from clickprint.models.evaluation.replays import replay_sessions, without_device
from clickprint.models.identification.base import Probe
from clickprint.models.identification.paper.model import METHODS
from clickprint.models.identification.paper.patterns import NEURONS, bagged, pattern, pooled, trace_of
from clickprint.models.pipeline import PipelineConfig
from clickprint.models.records import Session

SIZES = (1, 3, 10, None)
BAGGING_TRIALS = 10
MOST_PROBES = 1000
MOST_PROBED = 200  # Users whose later halves are probed. All are candidates.
_UNLISTED = 0.01  # The probability given to a user who is not among a session's candidates.


class IdentificationAccuracy(Struct):
    """Shares of probes whose user came first, and first or second. `sessions` is None for a pooled half.

    The deviations are over bagging's trials, which only the pooled half gets ten of.
    """

    method: str
    sessions: int | None
    probes: int
    top1: float
    top2: float
    top1_deviation: float = 0.0
    top2_deviation: float = 0.0


class _Probe(Struct):
    user: int
    sessions: Sequence[Session]


def measure_naming(
    histories: Mapping[str, Sequence[Session]], config: PipelineConfig, scorer: RiskScorer
) -> list[IdentificationAccuracy]:
    """Measure each method at each size of probe. `scorer` is new, and learns the earlier halves.

    Each history is in time order, and has at least twice as many sessions as the largest probe.
    """
    users, calendar = sorted(histories), scorer.calendar
    earlier = [histories[user][: len(histories[user]) // 2] for user in users]
    later = {user: histories[users[user]][len(earlier[user]) :] for user in _evenly(len(users), MOST_PROBED)}
    traces = {session.id: trace_of(session, calendar) for half in later.values() for session in half}

    exemplars: list[int] = []
    bags: list[list[int]] = [[] for _ in range(BAGGING_TRIALS)]
    for user, half in enumerate(earlier):
        visits = pooled(trace_of(session, calendar) for session in half)
        exemplars.append(pattern(visits))
        for number, bag in enumerate(bags):
            bag.append(pattern(bagged(visits, user * BAGGING_TRIALS + number)))
    replay_sessions((without_device(session) for half in earlier for session in half), config, scorer)
    ensemble = _ranker(scorer, users)

    results = []
    for size in SIZES:
        probes = _probes(later, size)
        patterns = [pattern(pooled(traces[session.id] for session in probe.sessions)) for probe in probes]
        for method, rank_users in METHODS.items():
            stores = [exemplars] if method != "bagging" else bags[:1] if size else bags
            rankings = [[rank_users(store, probe, NEURONS)[:2] for probe in patterns] for store in stores]
            results.append(_score(method, size, probes, rankings))
        results.append(_score("ensemble", size, probes, [[ensemble(probe.sessions) for probe in probes]]))
    return results


def _probes(halves: Mapping[int, Sequence[Session]], size: int | None) -> list[_Probe]:
    """Probes of `size` consecutive sessions, or of whole halves. No two share a session."""
    probes = []
    for user, half in halves.items():
        step = size or len(half)
        probes += [_Probe(user, half[end - step : end]) for end in range(step, len(half) + 1, step)]
    return [probes[number] for number in _evenly(len(probes), MOST_PROBES)]


def _evenly(count: int, most: int) -> list[int]:
    return [number * count // min(count, most) for number in range(min(count, most))]


def _ranker(scorer: RiskScorer, users: Sequence[str]) -> Callable[[Sequence[Session]], list[int]]:
    """How the scorer's model ranks users for a probe."""
    numbers = {user: number for number, user in enumerate(users)}
    evidence: dict[str, dict[int, float]] = {}

    def rank(sessions: Sequence[Session]) -> list[int]:
        totals: dict[int, float] = defaultdict(float)
        for session in sessions:
            if session.id not in evidence:
                features = scorer.model.features(without_device(session))
                candidates = scorer.model.score(Probe(features)).candidates
                evidence[session.id] = {numbers[one.user]: log1p(one.probability / _UNLISTED) for one in candidates}
            for user, weight in evidence[session.id].items():
                totals[user] += weight
        return sorted(totals, key=totals.__getitem__, reverse=True)

    return rank


def _score(
    method: str, size: int | None, probes: Sequence[_Probe], trials: Sequence[Sequence[list[int]]]
) -> IdentificationAccuracy:
    top1, top2 = (
        [fmean(probe.user in ranking[:top] for probe, ranking in zip(probes, trial, strict=True)) for trial in trials]
        for top in (1, 2)
    )
    return IdentificationAccuracy(method, size, len(probes), fmean(top1), fmean(top2), pstdev(top1), pstdev(top2))
