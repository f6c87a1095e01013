"""A Hopfield network that holds two exemplars, without its weight matrix.

A bipolar pattern is an integer: bit `i` is set where neuron `i` is +1. Hebb's rule gives the weights
`W = aaᵀ + bbᵀ − 2I`, so the field in state `x` is `a(a·x) + b(b·x) − 2x`, and a dot product is a
popcount. A neuron's field then depends only on its own three bits, so whole classes of neurons
are updated at once. A field of zero gives +1, as in the paper.
"""

from collections.abc import Sequence
from functools import lru_cache


def hamming(first: int, second: int) -> int:
    return (first ^ second).bit_count()


class Network:
    """
    >>> network = Network(0b11110000, 0b11001100, size=8)
    >>> bin(network.step(0b11110001)), network.energy(0b11110001), network.energy(0b11110000)
    ('0b11110000', -12, -24)
    """

    def __init__(self, first: int, second: int, size: int) -> None:
        self.first, self.second, self.size = first, second, size
        both, either = first & second, first | second
        self._classes = (1, 1, both), (1, -1, first ^ both), (-1, 1, second ^ both), (-1, -1, either ^ (1 << size) - 1)

    def weight(self, i: int, j: int) -> int:
        return sum(_sign(exemplar, i) * _sign(exemplar, j) for exemplar in (self.first, self.second)) * (i != j)

    def energy(self, state: int) -> int:
        p, q = self._overlaps(state)
        return self.size - (p * p + q * q) // 2

    def step(self, state: int) -> int:
        """Synchronous recall: the state after all neurons are updated at once."""
        p, q = self._overlaps(state)
        recalled = 0
        for a, b, neurons in self._classes:
            drive = a * p + b * q
            if drive >= 2:
                recalled |= neurons
            elif drive >= -2:
                recalled |= neurons ^ (neurons & state)
        return recalled

    def settle(self, state: int, order: Sequence[int] | None = None) -> int:
        """Asynchronous recall: update the neurons one by one, in `order`, until none changes."""
        before = None
        while state != before:
            before, target = state, self.step(state)
            for neuron in range(self.size) if order is None else order:
                if target == state:
                    break
                if (state ^ target) >> neuron & 1:
                    state ^= 1 << neuron
                    target = self.step(state)
        return state

    def prefers_second(self, probe: int) -> bool:
        """Whether the pattern recalled in one synchronous step is nearer to the second exemplar."""
        recalled = self.step(probe)
        return hamming(recalled, self.second) < hamming(recalled, self.first)

    def _overlaps(self, state: int) -> tuple[int, int]:
        return self.size - 2 * hamming(self.first, state), self.size - 2 * hamming(self.second, state)


memoised_network = lru_cache(4096)(Network)


def _sign(pattern: int, neuron: int) -> int:
    return (pattern >> neuron & 1) * 2 - 1
