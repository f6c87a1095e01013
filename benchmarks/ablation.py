"""What each part of the ensemble is worth, and what other evidence would add. `python -m benchmarks.ablation`.

The shared log's users are split in two. Each variant of the fusion is fitted on one half and scored on the other, both
ways round. The last table takes parts out of the whole identifier, on `accuracy.py`'s folds.
"""

import math
from collections import Counter, defaultdict
from functools import partial
from itertools import pairwise

import numpy as np
from xxhash import xxh32_intdigest

from benchmarks.fit import Sources, Watched, fit_fusion, gather_naming
from benchmarks.labelled import LOG, accuracy, answer, as_sessions
from clickprint.models.identification.ensemble.energies import ENERGIES, READINGS
from clickprint.models.identification.ensemble.model import Ensemble
from clickprint.models.identification.ensemble.network import Network, log_total
from clickprint.models.identification.ensemble.views import FULL_WEIGHT, VIEWS, key_of
from clickprint.models.interests.classes import PATTERNS
from clickprint.models.interests.profile import Interests
from clickprint.models.interests.tagging.domains import registered_domain
from clickprint.models.time import DAY, HOUR, SECOND, Calendar
from tests.models.alerting.play import Court, tagger

GROUPS = [("as logged", 75, 4, 1.0)]

REMOVALS = {
    **{f"the {view} view": (f"{view}.",) for view in VIEWS},
    "the dense memories": ("dense",),
    "all timing": ("hour", "week"),
    "activity and idle time": ("activity", "idle"),
    "the user's own rate of new places": ("explores", "new", "strays"),
    **{f"the {reading} readings": (f".{reading}",) for reading in READINGS},
}


def _scale(value):
    return int(2 * math.log2(value + 1))


def _pauses(session):
    return [(after - before) / SECOND for before, after in pairwise(session.times)]


def _pause_shares(session):
    counts = Counter(_scale(pause) // 4 for pause in _pauses(session))
    return [(length, 5 * count // len(session.times)) for length, count in counts.items()]


def _burstiness(session):
    pauses = _pauses(session) or [0]
    return [round(8 * (np.std(pauses) - np.mean(pauses)) / (np.std(pauses) + np.mean(pauses) + 1e-9))]


def _between_revisits(positions, session):
    last = {}
    for position, page in zip(positions, session.pages, strict=False):
        if position - last.get(page, position) > 1:
            yield _scale(position - last[page])
        last[page] = position


FURTHER_VIEWS = {
    "registered domains": lambda session: map(registered_domain, session.pages),
    "tag × hour": lambda session: (
        (tag, time // HOUR % 24)
        for time, page in zip(session.times, session.pages, strict=True)
        for tag in tagger().tags(page)
    ),
    "weekday and hours": lambda session: [session.start // DAY % 7 - 7, *(time // HOUR % 24 for time in session.times)],
    "session length": lambda session: [_scale(session.pageviews), -1 - _scale((session.end - session.start) / SECOND)],
    "lengths of pauses": _pause_shares,
    "burstiness": _burstiness,
    "time between revisits": lambda session: _between_revisits((time // SECOND for time in session.times), session),
    "pages between revisits": lambda session: _between_revisits(range(session.pageviews), session),
}


class WithView(Watched):
    def __init__(self, features, weights):
        super().__init__(weights)
        self.features = features

    def trace(self, session):
        trace = np.frombuffer(super().trace(session), np.uint64).tolist()
        features = list(dict.fromkeys(self.features(session)))[:64]
        keys = {key_of(xxh32_intdigest(repr(feature).encode()), len(VIEWS)) for feature in features}
        return np.array([trace[0], *sorted(trace[1:] + [key << 32 | FULL_WEIGHT for key in keys])], np.uint64).tobytes()


class WithClasses(Watched):
    """Adds, for each user, how many of the session's tags are in each class, and how many constant ones are absent."""

    def __init__(self, weights):
        super().__init__(weights)
        self.interests = defaultdict(Interests)

    def trace(self, session):
        self.day = Calendar().day(session.start)
        self.tags = {tag for page in session.tags for tag in tagger().tags(page)}
        return super().trace(session)

    def learn(self, user, session_id, trace):
        super().learn(user, session_id, trace)
        self.interests[user].observe(self.day, sorted(self.tags))

    def recall(self, *arguments):
        reading, columns = super().recall(*arguments), []
        for interests in map(self.interests.get, self.population.names):
            classes = Counter(map(interests.pattern, self.tags))
            absent = set(interests.constant(self.day)) - self.tags
            columns.append(np.log1p([*map(classes.__getitem__, PATTERNS), len(absent)], dtype=np.float32))
        reading.energies = np.vstack([reading.energies[:, : reading.voters], np.transpose(columns)])
        return reading


def held_out(halves, used=1, hidden=True):
    """Log-loss, top-1, and the share of false claims by strangers that score below all but 1% of true ones."""
    losses, right, caught = [], [], []
    for fitted, scored in halves, halves[::-1]:
        network, owners, strangers = Network(fit_fusion(fitted, used, steps=1200, hidden=hidden)), [], []
        for example in scored:
            logits = network.run(example.inputs.T.copy())[-1]
            losses.append(log_total(logits, -1) - logits[example.right].sum())
            if example.right.any():
                right.append(example.right[logits.argmax()])
                owners.extend(logits[example.right])
            else:
                strangers.extend(logits)
        caught.append(np.mean(np.array(strangers) < np.quantile(owners, 0.01)))
    return {"log-loss": np.mean(losses), "top1": np.mean(right), "caught": np.mean(caught)}


def fusion_table(log):
    people = sorted(set(log.owner))
    sources = [Sources(log[log.owner.isin(people[half::2])], GROUPS, [], []) for half in range(2)]
    halves = [gather_naming(one) for one in sources]
    yield "as shipped", held_out(halves)
    yield "without the hidden layer", held_out(halves, hidden=False)
    for name, parts in REMOVALS.items():
        used = np.array([not any(part in energy for part in parts) for energy in ENERGIES])
        yield f"without {name}", held_out(halves, used)
    for name, features in FURTHER_VIEWS.items():
        energies = (*ENERGIES, *READINGS)
        yield f"with {name}", held_out([gather_naming(one, partial(WithView, features), energies) for one in sources])
    yield "with the C1–C7 classes", held_out([gather_naming(one, WithClasses) for one in sources])


class Forgetful(Ensemble):
    def recall(self, trace, claimed=None, suspects=()):
        return super().recall(trace, claimed)


class Fixed(Ensemble):
    def tune(self, recall):
        pass


def identifier_table(log):
    folds, sessions = [accuracy().make_fold(log, number) for number in range(15)], as_sessions(log, "as logged")
    courts = {
        "as shipped": Court,
        "without comparing to recent doubtful sessions": lambda: Court(Forgetful(Calendar())),
        "without holding alerted sessions": lambda: Court(hold=0),
        "without learning the fusion in service": lambda: Court(Fixed(Calendar())),
    }
    for name, court in courts.items():
        figures = accuracy().score([answer(fold, sessions, court()) for fold in folds])
        yield name, {key: figures[key] for key in ("top1", "caught_in_1_at_1pct", "caught_in_3_at_1pct")}


if __name__ == "__main__":
    shared = accuracy().read_sessions(LOG)
    for table in fusion_table, identifier_table:
        for variant, figures in table(shared):
            print(f"{variant:48}", *(f"{name} {value:.3f}" for name, value in figures.items()), sep="  ", flush=True)
