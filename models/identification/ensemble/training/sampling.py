"""Picks which of a scored session's rows of signals to keep as an example."""

import math

import numpy as np

from clickprint.models.identification.ensemble.compiled import f32
from clickprint.models.identification.ensemble.scoring.reading import UNSEEN, Reading
from clickprint.models.identification.ensemble.training.examples import (
    LINKS,
    NOBODY,
    OTHER_USERS,
    RIVALS,
    STEP,
    Example,
)

_Picks = list[tuple[int, float]]  # Rows of signals, each with the log of how many users it stands for.


def example_of(reading: Reading, alone: Reading | None, owner: int, users: int) -> Example:
    """`alone` is the session read again without its user, whose row in the population is `owner`."""
    own, signals = len(reading.rows), reading.signals
    links = [row for row in range(own + reading.claim, len(signals)) if reading.logits[row] > UNSEEN]
    picks = [(own, 0.0), *_padded(_others(reading, owner, users), OTHER_USERS)]
    outside = [(len(signals) + row, weight) for row, weight in _others(alone, owner, users)] if alone else []
    picks += _padded(outside, OTHER_USERS)
    picks += _padded([(row, 0.0) for row in links if links[0] == own + reading.claim], LINKS)
    rows, weights = zip(*picks, strict=True)
    steps = (np.concatenate((signals, alone.signals)) if alone else signals).take(rows, axis=0) * (1 / STEP)
    return Example(0, np.rint(steps.clip(-32_000, 32_000, out=steps)).astype(np.int16), np.array(weights, f32))


def _others(reading: Reading, owner: int, users: int) -> _Picks:
    """The rivals, one from the middle of each further stretch of the shortlist's ranking, and the decoys."""
    rows, logits = reading.rows.tolist(), reading.logits.tolist()
    others = [at for at, row in enumerate(rows) if row != owner and logits[at] > UNSEEN]
    ranked = sorted([at for at in others if at < reading.listed], key=logits.__getitem__, reverse=True)
    decoys, unlisted = others[len(ranked) :], users - len({owner, *rows[: reading.listed]})
    rest, room = ranked[RIVALS:], OTHER_USERS - RIVALS - len(decoys)
    if len(rest) > room:
        rest = [rest[int((at + 0.5) * len(rest) / room)] for at in range(room)]
    return [
        *[(row, 0.0) for row in ranked[:RIVALS]],
        *[(row, math.log((len(ranked) - RIVALS) / len(rest))) for row in rest],
        *[(row, math.log(max(unlisted / len(decoys), 1))) for row in decoys],
    ]


def _padded(picks: _Picks, size: int) -> _Picks:
    return picks + [(0, NOBODY)] * (size - len(picks))
