"""Fitting the ensemble on the deployment's own sessions: when to, and whether the new weights replace the old."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from clickprint.models.identification.ensemble.examples import OTHERS, Example, Examples
from clickprint.models.identification.ensemble.network import logits_of
from clickprint.models.identification.ensemble.views import hash_of
from clickprint.models.identification.ensemble.weights import Weights
from clickprint.models.identification.records import ModelStatus
from clickprint.models.records import Ruling

MOST_EXAMPLES = 8000
FEWEST_EXAMPLES = 300
_SPAN_DAYS = 7  # With more sessions than fit in this time, a sample is kept.
_NEW_SHARE = 0.3  # A fit is due when this share of the examples is new since the last, or half once they are full.
_TESTED_SHARE = 0.12  # The latest examples, on which new weights must do better than the old.
_STEP_SIZE, _PULL = 0.008, 0.003


class Trainer:
    """The latest examples. They live in one process, and are not stored."""

    def __init__(self) -> None:
        self.examples: dict[str, Example] = {}  # By session id, oldest first.
        self._new = 0

    def wants(self, session_id: str, daily: float) -> bool:
        room = MOST_EXAMPLES / _SPAN_DAYS / max(daily, 1)
        return len(self.examples) < MOST_EXAMPLES or hash_of(session_id) / 2**32 < room

    def add(self, session_id: str, example: Example) -> None:
        self.examples[session_id] = example
        self._new += 1
        if len(self.examples) > MOST_EXAMPLES:
            del self.examples[next(iter(self.examples))]

    def label(self, session_id: str, ruling: Ruling) -> None:
        if example := self.examples.get(session_id):
            example.label = ruling

    def take_job(self, weights: Weights) -> "Job | None":
        """The next fit, if one is due. After a restart, it waits for a fair part of what the weights were fitted on."""
        count = len(self.examples)
        if (
            count < max(FEWEST_EXAMPLES, weights.status.sessions / 3)
            or self._new < (_NEW_SHARE if count < MOST_EXAMPLES else 1 / 2) * count
        ):
            return None
        job, self._new = Job(weights, list(self.examples.values())), 0
        return job


class Job(NamedTuple):
    """One fit. It shares nothing that scoring changes, so it can run elsewhere."""

    weights: Weights
    examples: list[Example]

    def run(self) -> Weights | None:
        """Fit on all but the latest examples. Return the new weights if they do better on those than the old."""
        from clickprint.models.identification.ensemble.fitting import Schedule, fit, loss_of

        old, examples, tested = self.weights, Examples.of(self.examples), int(_TESTED_SHARE * len(self.examples))
        earlier, later = examples.at(slice(-tested)), examples.at(slice(-tested, None))
        earlier = earlier.at(earlier.genuine | earlier.intruder)
        if not (earlier.genuine.any() and later.genuine.any()):
            return None
        steps, batch = min(max(len(earlier.genuine) // 12, 60), 140), min(max(len(earlier.genuine) // 24, 64), 160)
        new = fit(old, [earlier], Schedule(steps, batch, _STEP_SIZE, _PULL))
        if not loss_of(new, later) < loss_of(old, later):
            return None

        later = later.at(~later.intruder)
        named, verified = (logits_of(network, later.signals[:, : OTHERS.stop]) for network in (new.fusion, new.owner))
        users = np.exp(later.weights[:, OTHERS])
        top1 = np.mean((users * (named[:, 1:] >= named[:, :1])).sum(axis=1) < 0.5)
        caught = (users * (verified[:, 1:] < np.quantile(verified[:, 0], 0.01))).sum() / max(users.sum(), 1)
        status = ModelStatus(self.examples[-1].time, len(earlier.genuine), tested, float(top1), float(caught))
        return replace(new, status=status)
