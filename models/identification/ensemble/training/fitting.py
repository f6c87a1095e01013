"""Fitting the two networks on examples, with autograd's gradients and its Adam."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import autograd.numpy as anp
import numpy as np
from autograd import grad
from autograd.misc.optimizers import adam
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from clickprint.models.identification.base import STRANGERS
from clickprint.models.identification.ensemble.compiled import Floats, Records, f32
from clickprint.models.identification.ensemble.params import TRAINING
from clickprint.models.identification.ensemble.scoring.hypotheses import ACCESS
from clickprint.models.identification.ensemble.scoring.naming import MEAN_ODDS
from clickprint.models.identification.ensemble.scoring.network import Network, log_odds
from clickprint.models.identification.ensemble.scoring.signals import mask_without
from clickprint.models.identification.ensemble.training.examples import (
    LINKED,
    NOBODY,
    OTHERS,
    OUTSIDE,
    OWNER,
    STEP,
    USERS,
    Examples,
)
from clickprint.models.identification.ensemble.weights import Weights

_STAGES = 4  # The step size falls from one to the next.
_MASKS = np.array(ACCESS)
_MASK_DRAWS = np.repeat(range(len(ACCESS)), (7, 1, 2))  # How often an example is seen as by each way of access.


def logits_of(network: Network, signals: Records) -> Floats:
    """A logit for each example and each of its columns."""
    return log_odds(network, signals.reshape(-1, signals.shape[-1]) * STEP).reshape(signals.shape[:2])


def _mean(values: Any) -> Any:
    """The gradient of autograd's own mean has 64 bits, which would slow every product after it."""
    return anp.sum(values) * f32(1 / len(values))


def _log_sum_exp(logits: Any) -> Any:
    """Over each row's options, and "nobody" at odds of 1."""
    return anp.log(1 + anp.sum(anp.exp(anp.minimum(logits, 60)), axis=1))


def _naming_loss(logits: Any, examples: Examples) -> Any:
    """Pick the owner among the users, and nobody where the owner never enrolled."""
    users = np.log(np.exp(examples.weights[:, : OTHERS.stop]).sum(axis=1, keepdims=True) + 1)
    # The odds against nobody are for all users together.
    logits = logits + (examples.weights[:, USERS] - users + f32(math.log(MEAN_ODDS)))
    among_users = _log_sum_exp(logits[:, : OTHERS.stop]) - logits[:, OWNER]
    stranger = 2 * _log_sum_exp(logits[:, OUTSIDE])  # Every other example has one.
    return _mean(((1 - STRANGERS) * among_users + STRANGERS * stranger) * examples.genuine)


def _same_person_loss(logits: Any, same: Floats, others: Floats) -> Any:
    """Tell the first column from the rest, at even odds, so that the logit is a log-ratio of likelihoods."""
    signs = np.where(np.arange(1 + others.shape[1]) == 0, 1 - 2 * same[:, None], 1).astype(f32)
    weights = np.c_[others.sum(axis=1), others]
    return _mean(anp.sum(weights * anp.logaddexp(f32(0), signs * logits), axis=1))


def _shares(log_weights: Floats) -> Floats:
    """Each row's weights, scaled to sum to 1 if it has any."""
    weights = np.exp(log_weights) * (log_weights > NOBODY)
    shares: Floats = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)
    return shares


def _claim_loss(logits: Any, examples: Examples) -> Any:
    """An analyst's intruder is a false claim like any other user's session, but a real one."""
    insiders, outsiders = (_shares(examples.weights[:, columns]) for columns in (OTHERS, OUTSIDE))
    others = (
        np.c_[TRAINING.insiders * insiders, 2 * (1 - TRAINING.insiders) * outsiders]
        * (examples.genuine | examples.intruder)[:, None]
    )
    return _same_person_loss(logits, examples.genuine.astype(f32), others)


def _fusion_loss(logits: Any, examples: Examples) -> Any:
    """Naming and judging a claim ask for the same ratio, and one network that learns both errs less at each."""
    return _naming_loss(logits, examples) + _claim_loss(logits, examples)


def _link_loss(logits: Any, examples: Examples) -> Any:
    others = _shares(examples.weights[:, LINKED][:, 1:]) * examples.genuine[:, None]
    return _same_person_loss(logits, np.ones(len(others), f32), others)


class Task(NamedTuple):
    """What one network learns: from which of an example's columns and signals, and by what loss."""

    columns: slice
    mask: Floats
    loss: Callable[[Any, Examples], Any]
    effort: float = 1.0  # Times the schedule's steps.


TASKS = {
    "fusion": Task(USERS, mask_without(), _fusion_loss),
    # A few sessions do not show how often their person explores.
    "link": Task(LINKED, mask_without("explores", "concurrent"), _link_loss, effort=0.4),
}


class Schedule(NamedTuple):
    """`batch` is the examples drawn from each set at each step. `decay` is the penalty on large weights."""

    steps: int
    batch: int
    step_size: float
    decay: float


def fit(start: Weights, sets: Sequence[Examples], schedule: Schedule) -> Weights:
    """Go on from some weights. The random draws are seeded."""
    with threadpool_limits(1, "blas"):  # The matrices are small, and idle threads spin.
        networks = {name: _fit_network(getattr(start, name), task, sets, schedule) for name, task in TASKS.items()}
    typical = np.mean([one.signals[one.genuine, 0].mean(axis=0, dtype=f32) for one in sets], axis=0) * STEP
    return replace(start, **networks, typical=typical)


def loss_of(weights: Weights, examples: Examples) -> float:
    """The sum of the two networks' losses."""
    return sum(
        float(task.loss(logits_of(getattr(weights, name), examples.signals[:, task.columns]), examples))
        for name, task in TASKS.items()
    )


def _fit_network(start: Network, task: Task, sets: Sequence[Examples], schedule: Schedule) -> Network:
    """It is fitted on standardised signals, on which all weights move alike, and then made to read the raw ones.

    Signals that no example shows keep their weights.
    """
    steps, _, step_size, decay = schedule
    used = np.flatnonzero(np.any([one.signals.any(axis=(0, 1)) for one in sets], axis=0) * task.mask)
    sets = [one._replace(signals=one.signals[:, task.columns].take(used, axis=2)) for one in sets]
    sample = np.concatenate([one.signals[:: len(one.genuine) // 200 + 1] for one in sets]) * STEP
    mean, scale = sample.mean(axis=(0, 1)), sample[:, 0].std(axis=0) + f32(0.2)
    whole, masks = start.reading(task.mask), _MASKS[:, used]
    start = whole._replace(hidden=whole.hidden[used], direct=whole.direct[used]).rescaled(scale, mean)
    rng = np.random.default_rng(len(sets[0].genuine))

    def gradient(parts: list[Floats], _: int) -> list[Floats]:
        draws = [one.at(rng.integers(len(one.genuine), size=schedule.batch)) for one in sets]
        batch = Examples(*map(np.concatenate, zip(*draws, strict=True))) if len(draws) > 1 else draws[0]
        # Devices are hidden at times, so that the networks also work without them.
        shown = masks[_MASK_DRAWS[rng.integers(len(_MASK_DRAWS), size=len(batch.genuine))], None]
        signals = batch.signals * (shown * (STEP / scale))
        signals += rng.standard_normal(shown.shape, f32) * f32(TRAINING.noise) - mean / scale
        flat, parts = signals.reshape(-1, len(used)), [part.astype(f32) for part in parts]
        slopes = grad(lambda parts: task.loss(log_odds(Network(*parts), flat).reshape(signals.shape[:2]), batch))(parts)
        return [slope + decay * part * (part.size > 1) for slope, part in zip(slopes, parts, strict=True)]

    parts, each = list(start), int(task.effort * steps / _STAGES)
    for stage in range(_STAGES):
        parts = adam(gradient, parts, num_iters=each, step_size=step_size / 2.2**stage, b2=0.99, eps=1e-6)
    fitted = Network(*(part.astype(f32) for part in parts)).rescaled(1 / scale, -mean / scale)
    whole.hidden[used], whole.direct[used] = fitted.hidden, fitted.direct
    return fitted._replace(hidden=whole.hidden, direct=whole.direct)
