"""One identification among many users: its cost, and what the shortlist loses. `python -m benchmarks.identify`.

Each made user is a variation on the first 50 sessions of one from the shared log. A feature that many real users
have stays as it is. A rarer one splits into variants, more of them the rarer it is, and each made user gets one. So
features per user are the log's, and the number of users who share a feature grows with the population.
"""

import argparse
import json
import mmap
from pathlib import Path
from time import thread_time

import numpy as np

from benchmarks.labelled import LOG, accuracy, as_sessions
from clickprint.models.identification.ensemble import engram
from clickprint.models.identification.ensemble.model import Ensemble
from clickprint.models.identification.ensemble.views import MAX_VIEWS
from clickprint.models.time import Calendar

SESSIONS = 50
_WEEK = 7 * 1440
_KEY = np.uint64(32)


class Crowd:
    def __init__(self, users):
        self.users, memory, traces = users, Ensemble(Calendar()), {}
        for session in as_sessions(accuracy().read_sessions(LOG), "as logged"):
            traces.setdefault(session.user, []).append(np.frombuffer(memory.trace(session), np.uint64))
        keys = [np.unique(np.concatenate([trace[1:] for trace in own]) >> _KEY) for own in traces.values()]
        self._keys, holders = np.unique(np.concatenate(keys), return_counts=True)
        self._variants = ((users / len(traces)) ** np.maximum(1 - 0.3 * np.log(holders), 0) + 1 / 2).astype(np.uint64)
        self._models = [self._model(own[: SESSIONS + 1]) for own in traces.values() if len(own) > SESSIONS]

    def _model(self, traces):
        """A real user's engram with its entries' keys and slots, and their next session, moved to a common week."""
        shift, known = traces[-1][0] % 2**32 // _WEEK * _WEEK - np.uint64(2000 * _WEEK), engram.EMPTY
        traces = [np.append(trace[0] - shift, trace[1:]) for trace in traces]
        for number, trace in enumerate(traces[:-1]):
            known = engram.add(engram.without(known, np.zeros(0, np.uint32), len(trace)), number, trace)
        kept = traces[-1 - known[0].item() : -1]
        keys = np.concatenate([trace[1:] for trace in kept]) >> _KEY
        slots = np.repeat(np.arange(len(kept), dtype=np.uint64), [len(trace) - 1 for trace in kept])
        return known, keys, self._variants_of(keys), slots, traces[-1]

    def _variants_of(self, keys):
        return self._variants[np.searchsorted(self._keys, keys)]

    @staticmethod
    def _vary(user, keys, variants):
        lots = (keys + np.uint64(user << 32)) * np.uint64(0x9E3779B97F4A7C15)
        lots = (lots ^ lots >> _KEY) * np.uint64(0xBF58476D1CE4E5B9) >> _KEY
        return (keys + (lots * variants >> _KEY) * np.uint64(0x9E3779B1 * MAX_VIEWS)) & np.uint64(2**32 - 1)

    def blob(self, user):
        """The stored memory of a user. Learning five million sessions one by one would take too long."""
        known, keys, variants, slots, _ = self._models[user % len(self._models)]
        entries = np.sort(self._vary(user, keys, variants) << np.uint64(engram.SLOT_BITS) | slots)
        twice = np.flatnonzero(entries[1:] == entries[:-1])
        entries = np.delete(entries, twice) if len(twice) else entries
        new = np.zeros(len(engram.EMPTY) + len(entries), np.uint32)
        new[: engram.DIRECTORY], new[engram.ENTRIES :][: len(entries)] = known[: engram.DIRECTORY], entries
        sizes = np.bincount((entries >> _KEY).astype(np.int64), minlength=engram.BUCKETS)
        new[engram.DIRECTORY :].view(np.uint16)[1 : engram.BUCKETS + 1] = np.cumsum(sizes)
        return new.tobytes()

    def next_trace(self, user):
        trace = self._models[user % len(self._models)][-1]
        keys = trace[1:] >> _KEY
        features = self._vary(user, keys, self._variants_of(keys)) << _KEY | trace[1:] & np.uint64(2**32 - 1)
        return np.append(trace[0], np.sort(features)).tobytes()


def _resident():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


def measure_crowd(users, probes, exhaustive):
    """Times are CPU times. The first `exhaustive` of the probes are also scored against every user."""
    crowd, memory, loading, stored = Crowd(users), Ensemble(Calendar()), 0, 0
    warm = Ensemble(Calendar(), cohort=1)  # Compiles the index.
    for user in range(2):
        warm.mirror(str(user), crowd.blob(user))
    before = _resident()
    for user in range(users):
        blob, began = crowd.blob(user), thread_time()
        memory.mirror(str(user), blob)
        loading, stored = loading + thread_time() - began, stored + len(blob)
    resident = _resident() - before
    owners = np.random.default_rng(0).choice(users, probes, replace=False).tolist()
    traces = [(str(owner), crowd.next_trace(owner)) for owner in owners]

    def identify(owner, trace):
        began = thread_time()
        best = memory.recall(trace, owner).candidates
        spent = 1000 * (thread_time() - began)
        tied = len(best) > 1 and best[0].probability < 1.0001 * best[1].probability  # Variations can be identical.
        return spent, bool(best) and best[0].user == owner and not tied

    identify(*traces[0])
    milliseconds, right = np.array([identify(*probe) for probe in traces]).T
    memory.population.cohort = users
    right_of_all = [identify(*probe)[1] for probe in traces[:exhaustive]]
    began = thread_time()
    for owner, trace in traces:
        memory.learn(owner, "next", trace)
    return {
        "users": users,
        "mean_ms": round(milliseconds.mean(), 2),
        "p99_ms": round(np.quantile(milliseconds, 0.99), 2),
        "learn_ms": round(1000 * (thread_time() - began) / probes, 2),
        "top1": round(right[:exhaustive].mean(), 3),
        "exhaustive_top1": round(np.mean(right_of_all), 3),
        "mirror_s": round(loading, 1),
        "worker_kb": round(resident / users / 1000, 1),
        "stored_kb": round(stored / users / 1000, 1),
    }


def measure(populations=(10_000, 100_000), exhaustive=200):
    return [measure_crowd(users, 1000, exhaustive) for users in populations]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("users", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--exhaustive", type=int, default=200, help="how many of the 1,000 probes to check")
    arguments = parser.parse_args()
    print(json.dumps(measure(arguments.users, arguments.exhaustive)))
