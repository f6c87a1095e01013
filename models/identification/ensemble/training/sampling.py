"""Picks which of a scored session's rows of signals to keep as an example."""

import math

import numpy as np

from clickprint.models.identification.ensemble.compiled import Floats, Integers, Records, borrowing, compiled, f32, i64
from clickprint.models.identification.ensemble.index.shortlist import place_in
from clickprint.models.identification.ensemble.scoring.reading import UNSEEN, Reading
from clickprint.models.identification.ensemble.training.examples import (
    LINKED,
    NOBODY,
    OTHER_USERS,
    OTHERS,
    OUTSIDE,
    OWNER,
    RIVALS,
    STEP,
    Example,
)

_MOST_STEPS = 32_000
_OTHERS, _OUTSIDE, _LINKED = OTHERS.start, OUTSIDE.start, LINKED.start


def example_of(reading: Reading, alone: Reading | None, owner: int, users: int) -> Example:
    """`alone` is the session read again without its user, whose row in the population is `owner`."""
    own, example = len(reading.rows), np.empty((LINKED.stop, reading.signals.shape[1]), np.int16)
    weights = np.empty(LINKED.stop, f32)
    _keep_owner(reading.signals, reading.logits, own, own + reading.claim, example, weights)
    for one, first in (reading, _OTHERS), (alone, _OUTSIDE):
        if one:
            _keep_others(one.signals, one.logits, one.rows, one.listed, owner, users, example, weights, first)
    return Example(0, example, weights)


@compiled
def _keep_owner(signals: Floats, logits: Floats, own: int, link: int, example: Records, weights: Floats) -> None:
    """Keep the row `own`, and the links from the row `link` on. Every other column is left for nobody."""
    _keep(signals, i64(0), NOBODY, example, weights, i64(0))
    for column in range(1, len(weights)):
        weights[column] = NOBODY
        for signal in range(example.shape[1]):
            example[column, signal] = example[0, signal]
    _keep(signals, own, f32(0), example, weights, i64(OWNER))
    column = _LINKED
    for row in range(link, len(signals)):
        if logits[link] > UNSEEN and logits[row] > UNSEEN:  # The first is the user's own, which the others need.
            _keep(signals, row, f32(0), example, weights, column)
            column += 1


@compiled
def _keep_others(
    signals: Floats,
    logits: Floats,
    rows: Integers,
    listed: int,
    owner: int,
    users: int,
    example: Records,
    weights: Floats,
    column: int,
) -> None:
    """From a column on: the rivals, one from the middle of each further stretch of the ranking, and the decoys."""
    others, count, ranked = np.empty(len(rows), np.int64), 0, 0  # The shortlist, best first, and then the decoys.
    for at in range(len(rows)):
        if rows[at] != owner and logits[at] > UNSEEN:
            place = count
            while place and at < listed and logits[others[place - 1]] < logits[at]:
                others[place], place = others[place - 1], place - 1
            others[place], count, ranked = at, count + 1, ranked + (at < listed)
    rivals, decoys = min(ranked, RIVALS), count - ranked
    rest = min(ranked - rivals, OTHER_USERS - RIVALS - decoys)
    unlisted = users - listed - (place_in(rows[:listed], owner) < 0)
    for at in range(rivals + rest + decoys):
        if at < rivals:
            place, stands_for = at, 1.0
        elif at < rivals + rest:
            stands_for = (ranked - rivals) / rest
            place = rivals + (2 * (at - rivals) + 1) * (ranked - rivals) // (2 * rest)
        else:
            place, stands_for = ranked + at - rivals - rest, max(unlisted / decoys, 1.0)
        _keep(signals, others[place], f32(math.log(stands_for)), example, weights, column + at)


@borrowing
def _keep(signals: Floats, row: int, weight: float, example: Records, weights: Floats, column: int) -> None:
    weights[column] = weight
    for signal in range(example.shape[1]):
        steps = min(max(signals[row, signal] * f32(1 / STEP), f32(-_MOST_STEPS)), f32(_MOST_STEPS))
        example[column, signal] = np.rint(steps)
