"""Fit the shipped weights: `python -m benchmarks.fit` rewrites models/ensemble/weights.json.

The networks see only energies, never a site or a user. So that they suit more than one kind of deployment, they are
fitted on many: groups of users of several sizes from the shared log, in several shapes, and some generated traffic.
In each, a fifth of the people never enrol. They are the strangers, and most of the intruders.
"""

import json
from collections import Counter
from importlib.resources import files
from itertools import product
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from benchmarks.labelled import LOG, SHAPES, accuracy, as_sessions
from benchmarks.training import Example, linear, train
from clickprint.models.identification.ensemble import claims
from clickprint.models.identification.ensemble.energies import ENERGIES
from clickprint.models.identification.ensemble.model import Ensemble
from clickprint.models.records import Session
from clickprint.models.simulation.traffic import Traffic
from clickprint.models.time import Calendar
from tests.models.alerting.play import Court, generated, regulars

# A shape of the log, the number of people, how many such groups to draw, and their weight.
FROM_LOG = [
    ("as logged", 75, 6, 1.0),
    ("as logged", 25, 2, 0.5),
    ("as logged", 7, 6, 1.0),
    ("one site", 75, 1, 0.5),
    ("clicks only", 75, 1, 0.5),
    ("clicks only", 7, 3, 0.5),
    ("one or two pageviews", 75, 1, 0.5),
    ("one or two pageviews", 7, 2, 0.5),
]
# The number of people, days, and pageviews in a session.
GENERATED = [(6, 40, 8), (6, 40, 30), (6, 40, 1.5), (30, 15, 30), (50, 20, 8), (40, 15, 1.5), (500, 7, 12)]
# The number of people with plain habits, their sites, and their shares of common and of one-off pageviews.
REGULARS = list(product((2, 4, 12), ((1, 4), (4, 25)), (0, 0.5), (0, 0.1)))

_ROUNDS = 2
_MOST_EXAMPLES = 4000  # From one deployment.
_GENERATED_WEIGHT = 0.12
_ELSEWHERE = 0.08
_LONGEST_TAKEOVER = 5
_INSIDERS = 0.005  # The chance that an enrolled user's session begins a takeover of another's account.
# Takeovers are rarer than here, and a session matters little during one, or once it is caught.
_WEIGHTS = {"owner": 1.0, "victim": 0.3, "intruder": 0.22, "intruder again": 0.21, "caught": 0.03}
_FIRST_VERIFIER = {"bias": -4.5, "owner": -0.7, "returning": -0.5, "suspect": 0.4, "latest.owner": -0.3}


class Deployment(NamedTuple):
    sessions: list[Session]  # With their true users.
    outsiders: set[str]
    weight: float
    rng: np.random.Generator


class Sources:
    def __init__(self, log, from_log=FROM_LOG, traffic=GENERATED, plain=REGULARS):
        shaped = {shape: as_sessions(log, shape) for shape in SHAPES}
        self.draws = [
            (shaped[shape], people, weight) for shape, people, times, weight in from_log for _ in range(times)
        ]
        for seed, (people, days, length) in enumerate(traffic, 9000):
            made = generated(Traffic(users=people, days=days, seed=seed, session_pageviews=length, clients=False))
            self.draws.append(([session for session, _ in made], people, _GENERATED_WEIGHT))
        for seed, (people, *habits) in enumerate(plain, 9000):
            pageviews = (1, 4) if seed % 5 == 0 else (3, 30)
            self.draws.append((regulars(people, 14, seed, *habits, pageviews), people, 1.0))

    def deployments(self, seed):
        rng = np.random.default_rng(seed)
        for sessions, count, weight in self.draws:
            people = rng.permutation(sorted({session.user for session in sessions}))[:count].tolist()
            chosen, outsiders = set(people), set(people[: max(round(len(people) / 5), 1)])
            theirs = [
                _elsewhere(session) if session.user in outsiders and rng.random() < _ELSEWHERE else session
                for session in sessions
                if session.user in chosen
            ]
            yield Deployment(theirs, outsiders, weight, rng)


def _elsewhere(session):
    """The session moved to sites that nobody else visits, if it has enough of them for that to be plain."""
    if len(session.tags) < 8:
        return session
    pages = [f"{session.user}.{page}" for page in session.pages]
    return replace(session, pages=pages, tags=dict.fromkeys(pages, ()))


class Watched(Ensemble):
    """Keeps its latest reading."""

    def __init__(self, weights):
        super().__init__(Calendar(), weights)

    def recall(self, *arguments):
        self.latest = super().recall(*arguments)
        return self.latest


def naming_examples(deployment, memory):
    """Whose is each session, of the users enrolled so far or nobody?"""
    seen, wanted = Counter(), _MOST_EXAMPLES / len(deployment.sessions)
    learned = 0
    for session in deployment.sessions:
        trace, stranger = memory.trace(session), session.user in deployment.outsiders
        ready = learned > 4 * len(seen) and (stranger or seen[session.user] >= 3)
        if ready and deployment.rng.random() < wanted:
            reading = memory.recall(trace, session.user)
            right = np.arange(reading.voters) == reading.claimed
            yield Example(
                reading.energies[:, : reading.voters].T.copy(), right, deployment.weight**0.5, memory.crowding
            )
        if not stranger and deployment.rng.random() < 0.9:
            memory.learn(session.user, session.id, trace)
            seen[session.user], learned = seen[session.user] + 1, learned + 1


class _Takeover(NamedTuple):
    victim: str
    length: int
    sessions: list[str]


def claim_examples(deployment, memory):
    """Which account of each claimed session is true? Takeovers are planted, and disowned when they are over."""
    court, rng, takeovers = Court(memory), deployment.rng, {}
    wanted = deployment.weight * _MOST_EXAMPLES / max(len(deployment.sessions), _MOST_EXAMPLES)
    for session in deployment.sessions:
        person = session.user
        if person not in takeovers and (person in deployment.outsiders or rng.random() < _INSIDERS):
            taken = {person, *(takeover.victim for takeover in takeovers.values())}
            free = [
                user for user, risk_state in court.dossiers.items() if risk_state.learned >= 6 and user not in taken
            ]
            if not free:
                continue
            takeovers[person] = _Takeover(free[rng.integers(len(free))], rng.integers(_LONGEST_TAKEOVER) + 1, [])
        victim, length, theirs = takeovers.get(person, (person, 0, []))
        risk_state = court.dossiers[victim]
        if length:
            caught = any(held.id in theirs for held in risk_state.held)
            weight = _WEIGHTS["caught" if caught else "intruder again" if theirs else "intruder"]
        else:
            weight = _WEIGHTS[
                "victim" if any(takeover.victim == person for takeover in takeovers.values()) else "owner"
            ]
        if court.judge(replace(session, user=victim)).risk is not None and rng.random() < wanted:
            back = [account.chain[-1].id in theirs for account in memory.latest.returns]
            yield Example(memory.latest.accounts().T.copy(), np.array([length > 0 and not any(back), *back]), weight)
        theirs.append(session.id)
        if len(theirs) == length:
            court.scorer.mark_intruder(victim, risk_state, theirs)
            del takeovers[person]


def gather_naming(sources, make=Watched, energies=ENERGIES):
    untrained = {"fusion": linear(energies, {}), "verifier": linear(claims.INPUTS, {})}
    return [example for one in sources.deployments(0) for example in naming_examples(one, make(untrained))]


def fit_fusion(examples, used=1, steps=2500, hidden=True):
    return train(examples, used, units=32 * hidden, decay=1e-2, direct_decay=2e-2, steps=steps, batch=128)


def fit_verifier(sources, fusion):
    """Its own doubts choose the suspects, so it is fitted in rounds, each on what the last fit made."""
    weights = {"fusion": fusion, "verifier": linear(claims.INPUTS, _FIRST_VERIFIER)}
    for seed in range(1, _ROUNDS + 1):
        examples = [example for one in sources.deployments(seed) for example in claim_examples(one, Watched(weights))]
        verifier = train(examples, 1, units=32, decay=4e-4, direct_decay=1e-4, steps=500 * seed, batch=768)
        weights = {"fusion": fusion, "verifier": verifier}
    return weights


def main():
    sources = Sources(accuracy().read_sessions(LOG))
    weights = fit_verifier(sources, fit_fusion(gather_naming(sources)))
    files("clickprint.models.identification.ensemble").joinpath("weights.json").write_text(json.dumps(weights) + "\n")


if __name__ == "__main__":
    main()
