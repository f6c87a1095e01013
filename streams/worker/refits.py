"""Fits the ensemble in a child process, so that scoring never waits for it.

The child reads a pickled job from its standard input, writes the pickled result, and ends.
"""

import os
import pickle
import subprocess
import sys
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread
from time import monotonic

from clickprint.models.identification.ensemble.model import Ensemble
from clickprint.models.identification.ensemble.training.trainer import Job, Trainer
from clickprint.models.identification.ensemble.weights import Weights
from clickprint.streams.monitoring.logs import log

_LONGEST_SECONDS = 600
_LOWEST_PRIORITY = 19
_REST = 10  # After a fit, times its length. In a backlog, fits would otherwise take the core that intake needs.


class Refits:
    """A worker's examples and its fits. They outlast the model, which is made anew after a failed step."""

    def __init__(self) -> None:
        self._trainer = Trainer()
        self._waiting: Job | None = None
        self._running: tuple[Job, float, Future[Weights | None]] | None = None
        self._rested = 0.0

    def attach(self, model: Ensemble) -> None:
        """Have a model keep its examples here, and its fits run in the background."""
        model.trainer, model.submit = self._trainer, self._submit

    def collect(self, model: Ensemble) -> None:
        """Give the model a finished fit's weights, unless it has taken up another worker's. Start any that waits."""
        if self._running and self._running[2].done():
            (job, started, result), self._running = self._running, None
            self._rested = monotonic() + min(_REST * (monotonic() - started), _LONGEST_SECONDS)
            if (weights := result.result()) and job.weights.status == model.status:
                model.adopt(weights)
                log.info("Fitted new weights on %d sessions.", weights.status.sessions)
        if self._waiting and not self._running and monotonic() >= self._rested:
            job, self._waiting = self._waiting._replace(weights=model.weights), None
            self._running = job, monotonic(), Future()
            Thread(target=_run_in_child, args=(job, self._running[2]), daemon=True).start()

    def _submit(self, job: Job) -> None:
        """It takes the place of any that has not started."""
        self._waiting = job


def _run_in_child(job: Job, result: Future[Weights | None]) -> None:
    weights = None
    try:
        weights = pickle.loads(_output_of_child(job))
    except subprocess.CalledProcessError as error:
        cause = error.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"status {error.returncode}"
        log.warning("Fitting failed, so the weights stay as they are: %s", cause)
    except (subprocess.TimeoutExpired, OSError) as error:
        log.warning("Fitting failed, so the weights stay as they are: %s", error)
    finally:
        result.set_result(weights)


def _output_of_child(job: Job) -> bytes:
    """Raises as `subprocess.run` does. Pickling a job in one piece would hold up every thread for some 80 ms."""
    command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as child:
        assert child.stdin is not None
        try:
            with suppress(ProcessLookupError):  # From here, so that its imports do not compete with scoring either.
                os.setpriority(os.PRIO_PROCESS, child.pid, _LOWEST_PRIORITY)
            with suppress(BrokenPipeError):  # Its status says why.
                pickle.dump(job, child.stdin, protocol=5)
            output, errors = child.communicate(timeout=_LONGEST_SECONDS)
        finally:
            child.kill()
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command, stderr=errors)
    return output


if __name__ == "__main__":
    pickle.dump(pickle.load(sys.stdin.buffer).run(), sys.stdout.buffer)
