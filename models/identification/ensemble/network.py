"""A small network that turns each column of inputs into log-odds against one further option, "none of these".

It has one hidden layer. The output layer reads the hidden units and the inputs, and goes on learning in service.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from clickprint.models.identification.ensemble.native import Floats, compiled, f32

STRANGERS = 0.2  # The share of anonymous sessions that we suppose are by nobody enrolled.
_RATE = 0.0003
_RETURN = 0.00005  # With each step, the output layer goes this much of the way back to the shipped one.


class Network:
    def __init__(self, weights: Mapping[str, Any]) -> None:
        """`typical` is the mean input of the right options in training."""
        self.mean, self.scale, self.typical, self.hidden, self.shipped = (
            np.array(weights[name], f32) for name in ("mean", "scale", "typical", "hidden", "output")
        )
        self.hidden, self.output = self.hidden.reshape(-1, len(self.mean) + 1), self.shipped.copy()

    def run(self, inputs: Floats) -> Floats:
        """For each column: a 1, its standardised inputs, its hidden units and, in the last row, its log-odds."""
        return _run(inputs, self.mean, self.scale, self.hidden, self.output)

    def teach(self, units: Floats, options: int, right: int) -> None:
        """One step towards the `right` one of the first columns, and towards "none" had it been missing."""
        _teach(units, options, right, self.output, self.shipped, _RATE)


@compiled
def log_total(logits: Floats, skip: int) -> float:
    """The log of the summed odds of every option but one, with "none of these" at odds of 1."""
    top = total = 0.0
    for column in range(len(logits)):
        if column != skip:
            top = max(top, logits[column])
    for column in range(len(logits)):
        if column != skip:
            total += np.exp(logits[column] - top)
    return float(top + np.log(total + np.exp(-top)))


@compiled
def _run(inputs: Floats, mean: Floats, scale: Floats, hidden: Floats, output: Floats) -> Floats:
    count, columns = inputs.shape
    units = np.zeros((len(output) + 1, columns), f32)
    for column in range(columns):
        units[0, column] = 1
    for row in range(count):
        for column in range(columns):
            units[row + 1, column] = (inputs[row, column] - mean[row]) * scale[row]
    for unit in range(len(hidden)):
        total = units[count + 1 + unit]
        for row in range(count + 1):
            for column in range(columns):
                total[column] += hidden[unit, row] * units[row, column]
        for column in range(columns):
            total[column] = max(total[column], f32(0))
    for row in range(len(output)):
        for column in range(columns):
            units[len(output), column] += output[row] * units[row, column]
    return units


@compiled
def _teach(units: Floats, options: int, right: int, output: Floats, shipped: Floats, rate: float) -> None:
    logits, errors = units[-1][:options], np.zeros(options, f32)
    everyone, others = log_total(logits, -1), log_total(logits, right)
    for column in range(options):
        errors[column] = (1 - STRANGERS) * ((column == right) - np.exp(logits[column] - everyone))
        if column != right:
            errors[column] -= STRANGERS * np.exp(logits[column] - others)
    slopes, steepness = np.zeros(len(output), f32), 0.0
    for row in range(len(output)):
        for column in range(options):
            slopes[row] += errors[column] * units[row, column]
        steepness += slopes[row] ** 2
    step = rate / np.sqrt(1 + steepness / len(output))  # No one session moves the weights far.
    for row in range(len(output)):
        output[row] += step * slopes[row] + _RETURN * (shipped[row] - output[row])
