"""The popcount network is the weight-matrix network."""

from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.literal_hopfield import MatrixNetwork, bipolar
from clickprint.models.identification.paper.network import Network


def assert_same(first, second, probe, size, order):
    ours, literal = Network(first, second, size), MatrixNetwork(bipolar(first, size), bipolar(second, size))
    state = bipolar(probe, size)
    assert ours.energy(probe) == literal.energy(state)
    assert (bipolar(ours.step(probe), size) == literal.step(state)).all()
    assert ours.prefers_second(probe) == literal.winner(state)
    settled = ours.settle(probe, order)
    assert (bipolar(settled, size) == literal.settle(state, order or range(size))).all()
    assert ours.energy(settled) <= ours.energy(probe)
    assert ours.step(settled) == settled


def test_every_network_of_four_neurons():
    for first, second, probe in product(range(16), repeat=3):
        assert_same(first, second, probe, 4, None)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.data(), st.integers(1, 100))
def test_larger_networks_in_any_order(data, size):
    patterns = [data.draw(st.integers(0, 2**size - 1)) for _ in range(3)]
    assert_same(*patterns, size, data.draw(st.permutations(range(size))))


def test_the_weights_are_hebbian():
    ours, literal = Network(0b0110101, 0b1100011, 7), MatrixNetwork(bipolar(0b0110101, 7), bipolar(0b1100011, 7))
    assert [[ours.weight(i, j) for j in range(7)] for i in range(7)] == literal.weights.tolist()
