"""One identification among many users: its cost, and what the shortlist loses. `python -m benchmarks.identify LOG`.

Each made user is a variation on the first 50 sessions of one from the log. A feature that many real users have stays
as it is. A rarer one splits into variants, more of them the rarer it is, and each made user gets one. So features per
user are the log's, and the number of users who share a feature grows with the population.
"""

import argparse
import json
import mmap
from collections import defaultdict
from pathlib import Path
from time import thread_time

import numpy as np

from benchmarks.sessions import claimed_sessions
from clickprint.models.identification.base import Probe
from clickprint.models.identification.ensemble.features import history
from clickprint.models.identification.ensemble.features.views import WEIGHT_BITS, features_of
from clickprint.models.identification.ensemble.model import Ensemble
from clickprint.models.identification.ensemble.warm_up import warm_up
from clickprint.models.time import Calendar

SESSIONS = 50
POPULATIONS = 2_500, 25_000  # The second is as many as a worker names by default.
_COMPARED = 50  # The users whose similar accounts are asked for.
_WEEK = 7 * 1440


class Crowd:
    def __init__(self, log, users):
        sessions, features = claimed_sessions(log), defaultdict(list)
        for session in sessions:
            features[session.user].append(features_of(session, Calendar()))
        keys = [np.unique(history.unpack(b"".join(own))[1] >> WEIGHT_BITS) for own in features.values()]
        self._keys, holders = np.unique(np.concatenate(keys), return_counts=True)
        self._variants = ((users / len(features)) ** np.maximum(1 - 0.3 * np.log(holders), 0) + 1 / 2).astype(np.uint64)
        self._models = [self._model(own[: SESSIONS + 1]) for own in features.values() if len(own) > SESSIONS]

    @staticmethod
    def _model(features):
        """A real user's history and their next session, moved to a common week."""
        known, following = history.unpack(b""), history.unpack(features[-1])
        for one in features[:-1]:
            known = history.add(*known, *history.unpack(one))[0]
        shift = following[0]["start"].item() // _WEEK * _WEEK - 2000 * _WEEK
        for records, _ in known, following:
            records["start"] -= shift
            records["end"] -= shift
        return known, following

    def _vary(self, user, records, keys):
        bare = (keys >> WEIGHT_BITS).astype(np.uint64)
        lots = (bare + np.uint64(user << 32)) * np.uint64(0x9E3779B97F4A7C15)
        lots = (lots ^ lots >> 32) * np.uint64(0xBF58476D1CE4E5B9) >> 32
        variant = lots * self._variants[np.searchsorted(self._keys, bare)] >> 32
        return records, keys + (variant * np.uint64(0x9E3779B1 << WEIGHT_BITS)).astype(np.uint32)

    def blob(self, user):
        """The stored history of a user. Learning five million sessions one by one would take too long."""
        return history.encode(self._vary(user, *self._models[user % len(self._models)][0]))

    def next_features(self, user):
        return history.pack(*self._vary(user, *self._models[user % len(self._models)][1])).tobytes()


def _resident():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


def measure_crowd(log, users, probes, exhaustive):
    """Times are CPU times. The first `exhaustive` of the probes are also scored against every user."""
    crowd, model, loading, stored = Crowd(log, users), Ensemble(Calendar()), 0, 0
    warm_up()
    before = _resident()
    for user in range(users):
        blob, began = crowd.blob(user), thread_time()
        model.load(str(user), blob)
        loading, stored = loading + thread_time() - began, stored + len(blob)
    resident = _resident() - before
    owners = np.random.default_rng(0).choice(users, probes, replace=False).tolist()
    claims = [Probe(crowd.next_features(owner), str(owner)) for owner in owners]

    def identify(probe):
        began = thread_time()
        best = model.score(probe).candidates
        spent = 1000 * (thread_time() - began)
        tied = len(best) > 1 and best[0].probability < 1.0001 * best[1].probability  # Variations can be identical.
        return spent, bool(best) and best[0].user == probe.claimed and not tied

    identify(claims[0])
    milliseconds, right = np.array(list(map(identify, claims))).T
    began = thread_time()
    for probe in claims[:_COMPARED]:
        model.similar(probe.claimed)
    similar = (thread_time() - began) / len(claims[:_COMPARED])
    model.shortlist = users
    right_of_all = [identify(probe)[1] for probe in claims[:exhaustive]]
    began = thread_time()
    for probe in claims:
        model.learn(probe.claimed, "next", probe.features)
    return {
        "users": users,
        "mean_ms": round(milliseconds.mean(), 2),
        "p99_ms": round(np.quantile(milliseconds, 0.99), 2),
        "similar_ms": round(1000 * similar, 1),
        "learn_ms": round(1000 * (thread_time() - began) / probes, 2),
        "top1": round(right[:exhaustive].mean(), 3),
        "exhaustive_top1": round(np.mean(right_of_all), 3),
        "load_s": round(loading, 1),
        "worker_kb": round(resident / users / 1000, 1),
        "stored_kb": round(stored / users / 1000, 1),
    }


def measure(log, populations=POPULATIONS, exhaustive=200):
    return [measure_crowd(log, users, 1000, exhaustive) for users in populations]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("users", type=int, nargs="*", default=POPULATIONS)
    parser.add_argument("--exhaustive", type=int, default=200, help="how many of the 1,000 probes to check")
    arguments = parser.parse_args()
    print(json.dumps(measure(arguments.log, arguments.users, arguments.exhaustive)))
