"""Traits: measures of a session that are compared by nearness, not by equality.

Some people open an item as soon as it appears, and others days later. Some read what everybody reads. Both depend on
what the deployment has seen so far, so they are measured when a session is scored, and stored with it.
"""

import math

import numpy as np

from clickprint.models.identification.ensemble.compiled import Integers, Records, borrowing, compiled, f32, i64, u64
from clickprint.models.identification.ensemble.features.history import History
from clickprint.models.identification.ensemble.features.views import AGE, ITEM, POPULARITY
from clickprint.models.identification.ensemble.index.background import Background
from clickprint.models.identification.ensemble.memories.scan import Matches, Query, apart
from clickprint.models.identification.ensemble.params import PARAMS

_STEPS = 16  # A trait is a logarithm, kept in steps of 1 / this, counting from 1. A trait of 0 is unknown.
_SMOOTHING = 3  # In average sessions.
_LIKENESS = (1 / (1 + (np.arange(256) / _STEPS / PARAMS.same_trait) ** 2)).astype(f32)  # By the steps between two.


@borrowing
def measure_traits(query: Query, matches: Matches, background: Background, traits: Records) -> None:
    """Write the mean log of the age of the session's items in hours, and of the number of users who have them."""
    items = age = popularity = 0.0
    for feature in range(len(query.views)):
        if query.views[feature] == ITEM:
            items, age = items + 1, age + math.log(1.5 + 24 * matches.oldest[feature])
            popularity += math.log(1 + background.holders[feature])
    for trait, total in (AGE, age), (POPULARITY, popularity):
        traits[trait] = min(1 + total / items * _STEPS, 255) if items else 0


@compiled
def compare_traits(
    blind: tuple[int, int], traits: Records, usual: Integers, histories: list[History], sums: Records
) -> None:
    """Write how much likelier each trait is for a history than for everybody, whose counts are `usual`."""
    if not traits[AGE]:
        return
    own, everybody, all_age, all_popularity = (i64(traits[AGE]), i64(traits[POPULARITY])), 1.0, 0.1, 0.1
    for value in range(1, usual.shape[1]):
        everybody += usual[AGE, value]
        all_age += usual[AGE, value] * _LIKENESS[abs(value - own[AGE])]
        all_popularity += usual[POPULARITY, value] * _LIKENESS[abs(value - own[POPULARITY])]
    for history in range(len(histories)):
        sessions, known, age, popularity = histories[history][0], f32(0), f32(0), f32(0)
        for at in range(len(sessions)):
            session = sessions[u64(at)]
            counts = f32((session.traits[AGE] > 0) & apart(session, blind))
            known += counts
            age += counts * _LIKENESS[u64(abs(i64(session.traits[AGE]) - own[AGE]))]
            popularity += counts * _LIKENESS[u64(abs(i64(session.traits[POPULARITY]) - own[POPULARITY]))]
        sums[history].same_age = (age * everybody / all_age - known) / (known + _SMOOTHING)
        sums[history].same_popularity = (popularity * everybody / all_popularity - known) / (known + _SMOOTHING)
