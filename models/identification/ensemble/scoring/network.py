"""A small network from signals to log-odds: one hidden layer, and a direct path beside it."""

from typing import NamedTuple

import numpy as np

from clickprint.models.identification.ensemble.compiled import Floats, compilable, f32

HIDDEN_UNITS = 16


class Network(NamedTuple):
    hidden: Floats  # A row for each signal, and a column for each unit.
    hidden_bias: Floats
    output: Floats
    direct: Floats
    bias: Floats

    @classmethod
    def untrained(cls, signals: int, rng: np.random.Generator) -> "Network":
        hidden, output = rng.normal(0, 0.5 / signals**0.5, (signals, HIDDEN_UNITS)), rng.normal(0, 0.1, HIDDEN_UNITS)
        return cls(
            hidden.astype(f32),
            np.zeros(HIDDEN_UNITS, f32),
            output.astype(f32),
            np.zeros(signals, f32),
            np.zeros(1, f32),
        )

    def reading(self, mask: Floats) -> "Network":
        """The same network, blind to the signals where the mask is 0."""
        return self._replace(hidden=self.hidden * mask[:, None], direct=self.direct * mask)

    def plus(self, log_odds: float) -> "Network":
        """The network whose log-odds are higher by this."""
        return self._replace(bias=self.bias + f32(log_odds))

    def rescaled(self, scale: Floats, shift: Floats) -> "Network":
        """The network that gives for `x` what this one gives for `x * scale + shift`."""
        hidden_bias, bias = self.hidden_bias + shift @ self.hidden, self.bias + self.direct @ shift
        return Network(self.hidden * scale[:, None], hidden_bias, self.output, self.direct * scale, bias)


@compilable
def log_odds(network: Network, signals: Floats) -> Floats:
    """One for each row of signals. Scoring compiles this, and fitting differentiates it."""
    units = signals @ network.hidden + network.hidden_bias
    logits: Floats = (units * (units > 0)) @ network.output + signals @ network.direct + network.bias
    return logits
