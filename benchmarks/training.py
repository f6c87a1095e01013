"""Fit one of the ensemble's networks, by Adam on the log-loss of a softmax over the options and "none of these"."""

from typing import NamedTuple

import numpy as np

_SEEDS = 4


class Example(NamedTuple):
    inputs: np.ndarray  # A row for each option.
    right: np.ndarray  # Which options are right. Any of them will do; with no True, "none of these" is right.
    weight: float = 1.0
    handicap: float = 0.0  # Taken off every logit.


def linear(names, weights):
    """A network with these weights on its named inputs and "bias", and an idle hidden unit."""
    zeros, output = [0] * len(names), [weights.get(name, 0) for name in ("bias", *names, "")]
    return {"mean": zeros, "scale": [1] * len(names), "typical": zeros, "hidden": [[0, *zeros]], "output": output}


def train(examples, used, *, units, **settings):
    """The average of a few networks, as one with all their hidden units. Inputs that are not `used` have no effect."""
    sample = np.concatenate([example.inputs for example in examples[:: 1 + len(examples) // 5000]])
    mean, scale = sample.mean(0), (used / (sample.std(0) + 1e-3)).astype("f")
    typical = np.mean([example.inputs[example.right][0] for example in examples if example.right.any()], axis=0)
    fits = [_descend(examples, mean, scale, units // _SEEDS, seed, **settings) for seed in range(_SEEDS)]
    hidden, direct, outer = zip(*fits, strict=True)
    output = np.concatenate([np.sum(direct, axis=0), *outer]) / _SEEDS
    arrays = {"mean": mean, "scale": scale, "typical": typical, "hidden": np.hstack(hidden).T, "output": output}
    return {name: array.astype(float).round(4).tolist() for name, array in arrays.items()}


def _descend(examples, mean, scale, units, seed, *, decay, direct_decay, steps, batch):
    """The weights from the inputs to the hidden units, from the inputs to the output, and from the hidden units."""
    rng, inputs = np.random.default_rng(seed), len(mean) + 1
    weights = [rng.normal(0, inputs**-0.5, (inputs, units)).astype("f"), np.zeros(inputs, "f"), np.zeros(units, "f")]
    speeds, squares = [0 * array for array in weights], [0 * array for array in weights]
    not_bias = np.arange(inputs) > 0
    for step in range(steps):
        chosen = [examples[number] for number in rng.integers(len(examples), size=batch)]
        raw = np.concatenate([example.inputs for example in chosen])
        x = np.ones((len(raw), inputs), "f")
        x[:, 1:] = (raw - mean) * scale
        hidden = np.maximum(x @ weights[0], 0)
        errors = _errors(x @ weights[1] + hidden @ weights[2], chosen)
        slopes = (
            x.T @ (np.outer(errors, weights[2]) * (hidden > 0)) + decay * weights[0] * not_bias[:, None],
            errors @ x + direct_decay * weights[1] * not_bias,
            errors @ hidden + decay * weights[2],
        )
        for array, slope, speed, square in zip(weights, slopes, speeds, squares, strict=True):
            speed += 0.1 * (slope - speed)
            square += 0.01 * (slope**2 - square)
            array -= 0.03 * (1 - step / steps) * speed / (np.sqrt(square / (1 - 0.99 ** (step + 1))) + 1e-8)
            array[abs(array) < 1e-12] = 0  # Denormal numbers are slow.
    return weights


def _errors(logits, examples):
    """The slope of the examples' mean loss in each option's logit."""
    which = np.repeat(np.arange(len(examples)), [len(example.right) for example in examples])
    odds = np.exp(np.clip(logits - np.array([example.handicap for example in examples])[which], -80, 80))
    right = odds * np.concatenate([example.right for example in examples])
    errors = odds / (np.bincount(which, odds) + 1)[which] - right / (np.bincount(which, right) + 1e-300)[which]
    return (errors * np.array([example.weight for example in examples])[which] / len(examples)).astype("f")
