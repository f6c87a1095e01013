"""The compiled memories against a literal reading of their definitions."""

import math

import numpy as np
import pytest

from clickprint.models.identification.ensemble.energies import ENERGIES
from clickprint.models.identification.ensemble.model import Ensemble
from clickprint.models.identification.ensemble.views import FULL_WEIGHT, MAX_VIEWS, VIEWS
from clickprint.models.simulation.traffic import Traffic
from clickprint.models.time import Calendar
from tests.models.alerting.play import generated


def unpack(trace, view):
    head, *features = np.frombuffer(trace, np.uint64).tolist()
    weights = {one >> 32: (one & FULL_WEIGHT) / FULL_WEIGHT for one in features if (one >> 32) % MAX_VIEWS == view}
    return head % 2**32 / 1440, weights


def literal(trace, histories, view):
    now, probe = unpack(trace, view)
    stored = [[unpack(one, view) for one in history] for history in histories]
    stored = [[(30 / (30 + abs(now - day)), features) for day, features in own] for own in stored]
    counts = [{key: sum(fade for fade, one in own if key in one) ** 0.75 for key in probe} for own in stored]
    mass = {key: sum(count[key] for count in counts) for key in probe}
    faded = 1 + sum(fade for own in stored for fade, _ in own)
    totals = [sum(fade * len(one) for fade, one in own) for own in stored]
    known = sum(weight for key, weight in probe.items() if mass[key])
    having = {key: sum(key in one for own in stored for _, one in own) for key in probe}
    rare = {key: (1 - math.log(having[key] + 1) / math.log(sum(map(len, stored)) + 2)) ** 1.5 for key in probe}
    norm = sum(rare[key] * weight**2 for key, weight in probe.items()) + 1e-3
    for own, count, total in zip(stored, counts, totals, strict=True):
        odds = sum(weight * math.log1p(0.1 * faded * count[key] / (mass[key] + 0.3)) for key, weight in probe.items())
        odds -= known * math.log1p(0.1 * total * faded / (sum(totals) + 1))
        dots = [sum(rare[key] * weight for key, weight in probe.items() if key in one) for _, one in own]
        near = [(dot * fade) ** 2 / norm / (len(one) + 1e-3) for dot, (fade, one) in zip(dots, own, strict=True)]
        yield {
            "odds": odds / math.sqrt(sum(probe.values()) + 3),
            "personal": max((count[key] / (mass[key] + 0.5) for key in probe), default=0),
            "dense": math.log(sum(near) + 0.002),
        }


@pytest.mark.parametrize(("view", "name"), list(enumerate(VIEWS)))
def test_energies_follow_their_definitions(view, name):
    memory, histories = Ensemble(Calendar()), {}
    *learned, first, second = (session for session, _ in generated(Traffic(users=6, days=16, session_pageviews=40)))
    for session in learned:
        memory.learn(session.user, session.id, memory.trace(session))
        histories.setdefault(session.user, []).append(memory.trace(session))
    for trace in map(memory.trace, (first, second)):
        columns = memory.recall(trace).energies.T
        for column, expected in zip(columns, literal(trace, histories.values(), view), strict=True):
            found = dict(zip(ENERGIES, column, strict=True))
            assert found[f"{name}.odds"] == pytest.approx(expected["odds"], abs=0.01)
            assert found[f"{name}.personal"] == pytest.approx(expected["personal"], abs=0.001)
            assert name != "places" or found["dense"] == pytest.approx(expected["dense"], abs=0.01)
