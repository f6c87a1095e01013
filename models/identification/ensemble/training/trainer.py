"""Fitting the ensemble on the deployment's own sessions: when to, and whether the new weights replace the old."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from clickprint.models.identification.ensemble.compiled import Floats
from clickprint.models.identification.ensemble.features.views import hash_of
from clickprint.models.identification.ensemble.params import CLAIMS, TRAINING
from clickprint.models.identification.ensemble.scoring.naming import namer
from clickprint.models.identification.ensemble.training.examples import OTHERS, Example, Examples
from clickprint.models.identification.ensemble.weights import Weights
from clickprint.models.identification.records import ModelStatus
from clickprint.models.records import Ruling


class Trainer:
    """The latest examples. They live in one process, and are not stored."""

    def __init__(self) -> None:
        self.examples: dict[str, Example] = {}  # By session id, oldest first.
        self._new = 0
        self._sessions = 0.0  # That the examples so far stand for.
        self._share = 1.0

    def wants(self, session_id: str, daily: float) -> bool:
        """All of the first sessions are taken, and then ever fewer, down to a share that spans `example_days`."""
        least = min(TRAINING.most_examples / TRAINING.example_days / max(daily, 1), TRAINING.settled_share)
        self._share = min(max(TRAINING.first_examples / (self._sessions + 1), least), 1)
        return hash_of(session_id) < self._share * 2**32

    def add(self, session_id: str, example: Example) -> None:
        self.examples[session_id] = example
        self._new, self._sessions = self._new + 1, self._sessions + 1 / self._share
        if len(self.examples) > TRAINING.most_examples:
            del self.examples[next(iter(self.examples))]

    def label(self, session_id: str, ruling: Ruling) -> None:
        if example := self.examples.get(session_id):
            example.label = ruling

    def take_job(self, weights: Weights, start: Weights) -> "Job | None":
        """The next fit, if one is due. After a restart, it waits for a fair part of what the weights were fitted on."""
        count = len(self.examples)
        share = TRAINING.new_share if count < TRAINING.most_examples else TRAINING.new_share_when_full
        if count < max(TRAINING.fewest_examples, weights.status.sessions / 3) or self._new < share * count:
            return None
        job, self._new = Job(weights, start, list(self.examples.values())), 0
        return job


class Job(NamedTuple):
    """One fit. It shares nothing that scoring changes, so it can run elsewhere.

    It begins at `start`, and not at the `weights` in use: fit upon fit on much the same examples learns them by heart.
    """

    weights: Weights
    start: Weights
    examples: list[Example]

    def run(self) -> Weights | None:
        """Fit on all but the latest examples. Return the new weights if on those they err less, and alert no more."""
        from clickprint.models.identification.ensemble.training.fitting import Schedule, fit, logits_of, loss_of

        old, examples = self.weights, Examples.of(self.examples)
        tested = max(int(TRAINING.tested_share * len(self.examples)), TRAINING.fewest_tested)
        earlier, later = examples.at(slice(-tested)), examples.at(slice(-tested, None))
        earlier = earlier.at(earlier.genuine | earlier.intruder)
        if not (earlier.genuine.any() and later.genuine.any()):
            return None
        steps = int(np.clip(len(earlier.genuine) // TRAINING.examples_per_step, *TRAINING.steps))
        new = fit(self.start, [earlier], Schedule(steps, TRAINING.batch, TRAINING.step_size, TRAINING.decay))
        if not loss_of(new, later) < loss_of(old, later):
            return None

        later = later.at(~later.intruder)
        signals = later.signals[:, : OTHERS.stop]
        named, verified = logits_of(namer(new.fusion), signals), logits_of(new.fusion, signals)
        if old.status.fitted is not None and _alerts_more(logits_of(old.fusion, signals[:, :1]), verified[:, :1]):
            return None
        users = np.exp(later.weights[:, OTHERS])
        top1 = np.mean((users * (named[:, 1:] >= named[:, :1])).sum(axis=1) < 0.5)
        caught = (users * (verified[:, 1:] < np.quantile(verified[:, 0], 0.01))).sum() / max(users.sum(), 1)
        status = ModelStatus(self.examples[-1].time, len(earlier.genuine), tested, float(top1), float(caught))
        return replace(new, status=status)


def _alerts_more(old: Floats, new: Floats) -> bool:
    """Whether far more owners would pass the threshold, which is where the old weights' least likely ones are."""
    level = min(float(np.quantile(old, 0.02)), -1 - CLAIMS.benefit_of_doubt)
    return bool((new < level).sum() > 2 * (old < level).sum() + 3)
