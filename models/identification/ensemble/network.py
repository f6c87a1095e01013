"""A small network from signals to log-odds: one hidden layer, and a direct path beside it."""

from typing import Any, NamedTuple

import numpy as np

from clickprint.models.identification.ensemble.compiled import Floats, Records, f32

HIDDEN_UNITS = 16


class Network(NamedTuple):
    hidden: Floats  # A row for each unit, and a column for each signal.
    hidden_bias: Floats
    output: Floats
    direct: Floats
    bias: Floats

    @classmethod
    def untrained(cls, signals: int, rng: np.random.Generator) -> "Network":
        hidden, output = rng.normal(0, 0.5 / signals**0.5, (HIDDEN_UNITS, signals)), rng.normal(0, 0.1, HIDDEN_UNITS)
        return cls(
            hidden.astype(f32),
            np.zeros(HIDDEN_UNITS, f32),
            output.astype(f32),
            np.zeros(signals, f32),
            np.zeros(1, f32),
        )

    def __call__(self, signals: Floats, numpy: Any = np) -> Floats:
        """The log-odds of each column. To differentiate it, pass autograd's `numpy`."""
        units = numpy.dot(self.hidden, signals) + numpy.reshape(self.hidden_bias, (-1, 1))
        logits: Floats = numpy.dot(self.output, units * (units > 0)) + numpy.dot(self.direct, signals) + self.bias
        return logits

    def reading(self, mask: Floats) -> "Network":
        """The same network, blind to the signals where the mask is 0."""
        return self._replace(hidden=self.hidden * mask, direct=self.direct * mask)

    def mean_with(self, other: "Network") -> "Network":
        """The network that gives the mean of this one's log-odds and another's."""
        hidden, hidden_bias, output = (np.concatenate(parts) for parts in zip(self[:3], other[:3], strict=True))
        return Network(hidden, hidden_bias, output / 2, (self.direct + other.direct) / 2, (self.bias + other.bias) / 2)

    def rescaled(self, scale: Floats, shift: Floats) -> "Network":
        """The network that gives for `x` what this one gives for `x * scale + shift`."""
        hidden_bias, bias = self.hidden_bias + self.hidden @ shift, self.bias + self.direct @ shift
        return Network(self.hidden * scale, hidden_bias, self.output, self.direct * scale, bias)


def logits_of(network: Network, signals: Records, numpy: Any = np) -> Any:
    """A logit for each example and each of its columns."""
    flat = signals.reshape(-1, signals.shape[-1]).astype(f32, copy=False)
    return numpy.reshape(network(flat.T, numpy), signals.shape[:2])
