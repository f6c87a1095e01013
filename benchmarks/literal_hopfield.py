"""The paper to the letter, with a weight matrix for each network. The tests and the benchmark compare with it."""

from itertools import combinations

import numpy as np


def bipolar(pattern, size):
    bits = np.unpackbits(np.frombuffer(pattern.to_bytes(size // 8 + 1, "little"), np.uint8), bitorder="little")
    return bits[:size].astype(np.float32) * 2 - 1


def distance(first, second):
    return int(np.count_nonzero(first != second))


class MatrixNetwork:
    def __init__(self, *exemplars):
        self.exemplars = np.array(exemplars)
        self.weights = self.exemplars.T @ self.exemplars
        np.fill_diagonal(self.weights, 0)

    def energy(self, state):
        return -state @ self.weights @ state / 2

    def step(self, state):
        return np.where(self.weights @ state >= 0, 1, -1)

    def settle(self, state, order):
        state, before = state.copy(), None
        while before is None or (state != before).any():
            before = state.copy()
            for neuron in order:
                state[neuron] = 1 if self.weights[neuron] @ state >= 0 else -1
        return state

    def winner(self, probe):
        """0 or 1. A draw goes to the first."""
        recalled = self.step(probe)
        return int(np.argmin([distance(recalled, exemplar) for exemplar in self.exemplars]))


def play(exemplars, pair, probe):
    return pair[MatrixNetwork(*(exemplars[player] for player in pair)).winner(probe)]


def nearest(exemplars, probe):
    return sorted(range(len(exemplars)), key=lambda player: distance(exemplars[player], probe))


def tournament(exemplars, probe, play=play):
    reached, labels = [0] * len(exemplars), list(range(len(exemplars)))
    while len(labels) > 1:
        matches = [tuple(labels[i : i + 2]) for i in range(0, len(labels), 2)]
        labels = [play(exemplars, match, probe) if len(match) == 2 else match[0] for match in matches]
        for label in labels:
            reached[label] += 1
    return sorted(nearest(exemplars, probe), key=lambda player: -reached[player])


def all_pairs(exemplars, probe):
    winners = [play(exemplars, pair, probe) for pair in combinations(range(len(exemplars)), 2)]
    return sorted(nearest(exemplars, probe), key=lambda player: -winners.count(player))
