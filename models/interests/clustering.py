"""Revisitation curves, and their clustering by repeated bisection with cosine similarity.

The criterion is the sum of each row's cosine to its cluster's centroid. For rows of unit length that is the sum,
over clusters, of the length of the cluster's total. Each step bisects the cluster whose halves raise it most.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clickprint.models.interests.classes import PERIOD
from clickprint.models.interests.day_set import DaySet

WIDTH = PERIOD + 6  # A curve may start as late as the Sunday of week zero.
_TRIALS = 10
_ROUNDS = 20

Rows = NDArray[np.float32]
Members = NDArray[np.intp]


class _Split(NamedTuple):
    gain: float
    halves: list[Members]


def aligned(day_set: DaySet) -> int:
    """A tag's curve, moved by whole weeks so that it starts in week zero. Bit 0 is that week's Monday.

    >>> bin(aligned(DaySet(7 * 30 + 1, bits=0b101)))  # A Tuesday and a Thursday.
    '0b1010'
    """
    return day_set.curve << day_set.first % 7


def as_rows(curves: Sequence[int]) -> Rows:
    """One row for each curve, with a 1 for each of its days."""
    size = (WIDTH + 7) // 8
    packed = np.frombuffer(b"".join(curve.to_bytes(size, "little") for curve in curves), np.uint8)
    return np.unpackbits(packed.reshape(-1, size), axis=1, count=WIDTH, bitorder="little").astype(np.float32)


def directions(curves: Sequence[int]) -> Rows:
    """Aligned curves as rows of unit length, for comparing.

    Returns keep their weekdays, but every first visit goes in one column. Otherwise the first visit outweighs a
    sparse curve's few returns, and the clusters say no more than the weekday on which each curve began.
    """
    return _unit(as_rows([curve & (curve - 1) | 1 for curve in curves]))


def _unit(rows: Rows) -> Rows:
    scaled: Rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return scaled


def repeated_bisection(rows: Rows, weights: Rows, clusters: int) -> list[Members]:
    """Split rows of unit length, each standing for `weights` equal ones, into at most so many clusters.

    >>> rows = directions([0b00111, 0b00011, 0b11001, 0b10001])
    >>> sorted(members.tolist() for members in repeated_bisection(rows, np.ones(4, np.float32), 2))
    [[0, 1], [2, 3]]
    """
    random = np.random.default_rng(0)
    groups = [np.arange(len(rows))]
    splits: list[_Split] = []
    while len(groups) < clusters:
        splits += [_bisect(rows[group], weights[group], random) for group in groups[len(splits) :]]
        best = max(range(len(groups)), key=lambda index: splits[index].gain)
        if not splits[best].halves:
            break
        group = groups.pop(best)
        groups += [group[half] for half in splits.pop(best).halves]
    return groups


def _bisect(rows: Rows, weights: Rows, random: np.random.Generator) -> _Split:
    """The best of several runs of spherical 2-means, each from two rows drawn at random."""
    best = _Split(0.0, [])
    total = weights @ rows
    chances = weights.astype(np.float64) / weights.sum(dtype=np.float64)
    for _ in range(_TRIALS if len(rows) > 1 else 0):
        totals = rows[random.choice(len(rows), 2, replace=False, p=chances)]
        side = np.zeros(len(rows), bool)
        for _ in range(_ROUNDS):
            first, second = _unit(totals)
            previous, side = side, rows @ (first - second) > 0
            if np.array_equal(side, previous) or side.all() or not side.any():
                break
            part = (weights * side) @ rows
            totals = np.stack([part, total - part])
        gain = float(np.linalg.norm(totals, axis=1).sum() - np.linalg.norm(total))
        if gain > best.gain and 0 < side.sum() < len(rows):
            best = _Split(gain, [np.flatnonzero(side), np.flatnonzero(~side)])
    return best
