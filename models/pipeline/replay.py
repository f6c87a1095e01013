"""Runs a pipeline over a log that is in time order."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from operator import attrgetter

from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.pipeline.config import PipelineConfig
from clickprint.models.pipeline.driver import Pipeline
from clickprint.models.pipeline.step import Outputs
from clickprint.models.records import Pageview
from clickprint.models.state import EmptyState, StateReader, Writes
from clickprint.models.time import MINUTE

_STRIDE = 15 * MINUTE
_MOST_PENDING = 100_000  # A denser stride goes in parts, to bound memory.


class Replay:
    """Feeds the pipeline a quarter of an hour at a time, so that how the log is batched changes nothing.

    With a `state` it enrols: it goes on from the stored accounts, and skips the events that they have counted.
    """

    def __init__(self, config: PipelineConfig, scorer: RiskScorer, wall: int, state: StateReader | None = None) -> None:
        self.pipeline = Pipeline(config, scorer, state or EmptyState(), mode="enrol" if state else "replay")
        self.pipeline.step.wall = wall
        self._pending: list[Pageview] = []

    def run(self, batches: Iterable[list[Pageview]]) -> Iterator[Outputs]:
        """Yield the outputs of each batch, and then those of closing every session."""
        yield from map(self.process, batches)
        yield self.flush()

    def process(self, batch: list[Pageview]) -> Outputs:
        """Take the log's next pageviews. Those of the last, unfinished stride wait for the next call."""
        pending, first = self._pending, 0
        pending += batch
        while pending and (end := _stride_end(pending[first].time)) <= pending[-1].time:
            last = bisect_left(pending, end, first, key=attrgetter("time"))
            self._feed(pending[first:last])
            first = last
        del pending[:first]
        if len(pending) > _MOST_PENDING:
            self._feed(pending)
            self._pending = []
        return self.pipeline.drain()[0]

    def flush(self) -> Outputs:
        """Feed what is waiting, and close every session."""
        if self._pending:
            self._feed(self._pending)
            self._pending = []
        self.pipeline.flush()
        return self.pipeline.drain()[0]

    def enrolled(self) -> Writes:
        """The accounts and their rows to store, once the log is over."""
        return self.pipeline.drain_accounts()

    def _feed(self, pageviews: list[Pageview]) -> None:
        self.pipeline.advance(pageviews[0].time)
        self.pipeline.add(pageviews)


def _stride_end(time: int) -> int:
    return time - time % _STRIDE + _STRIDE
