"""A worker's state and its one atomic step. It is used from one thread.

When a step fails, what is in memory may be ahead of the store. So every cache is dropped, and the next
step starts again from what the store has.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from time import monotonic

from msgspec.structs import replace

from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.identification.ensemble.model import Ensemble
from clickprint.models.identification.ensemble.warm_up import warm_up
from clickprint.models.identification.records import ModelStatus
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.pipeline.commands import Command
from clickprint.models.pipeline.driver import Pipeline
from clickprint.models.time import SECOND
from clickprint.streams.clock import Clock
from clickprint.streams.config.build import make_config, make_scorer
from clickprint.streams.config.settings import Settings
from clickprint.streams.monitoring.logs import log
from clickprint.streams.monitoring.metrics import Metrics
from clickprint.streams.outputs.records import Records
from clickprint.streams.stores.base import Fenced, PartitionReader, Store, StoreUnavailable
from clickprint.streams.stores.checkpoint import read_calibration, read_checkpoint
from clickprint.streams.stores.replica import ModelReplica
from clickprint.streams.stores.schema import settle_layout
from clickprint.streams.worker.packs import Pack
from clickprint.streams.worker.partition import Partition
from clickprint.streams.worker.refits import Refits

_FOLLOW_SECONDS = 0.1


class Engine:
    """Runs the partitions that a worker holds. Its calls raise StoreUnavailable or Fenced when the store fails."""

    def __init__(self, settings: Settings, store: Store, tagger: Tagger, metrics: Metrics, clock: Clock) -> None:
        self.settings, self.store, self.tagger, self.metrics, self.clock = settings, store, tagger, metrics, clock
        self.config = make_config(settings)
        self.partitions: dict[int, Partition] = {}
        self._tokens: dict[int, str] = {}
        self._replica: ModelReplica | None = None
        self._refits = Refits()
        self._count = 0
        self._followed = 0.0

    def known_users(self) -> list[str]:
        """Safe to call from any thread."""
        return list(replica.users.values()) if (replica := self._replica) else []

    def scorer(self) -> RiskScorer | None:
        """None while loading. Safe to call from any thread."""
        return replica.scorer if (replica := self._replica) else None

    def model_status(self) -> ModelStatus | None:
        """Where the weights in use came from, or None while loading. Safe to call from any thread."""
        return replica.scorer.model.status if (replica := self._replica) else None

    def load(self) -> ModelReplica:
        """Bring every user's history up to date."""
        with self._or_start_again():
            if self._replica is None:
                self._count = settle_layout(self.store, self.settings).partitions
                self._replica = ModelReplica(self.store, make_scorer(self.settings, self.tagger))
                if isinstance(model := self._replica.scorer.model, Ensemble):
                    warm_up()  # Compiling within a step would outlast the hold on its partition.
                    self._refits.attach(model)
                if calibration := read_calibration(self.store, self._count):
                    self._replica.scorer.restore(calibration)
            self._replica.follow()
            if isinstance(model := self._replica.scorer.model, Ensemble):
                self._refits.collect(model)
            self._followed = monotonic()
            self._share_budget(self._replica.scorer)
            checkpoints = {number: partition.checkpoint for number, partition in self.partitions.items()}
            self.metrics.show(checkpoints, len(self._replica.users), self.clock())
            return self._replica

    def claim(self, number: int) -> Partition | None:
        """None while another process holds the partition."""
        if number not in self.partitions:
            with self._or_start_again():
                if self._replica is None:
                    self.load()  # It can take longer than a hold lasts.
                if (token := self.store.claim(number)) is None:
                    return None
                state, checkpoint = PartitionReader(self.store, number), read_checkpoint(self.store, number)
                pipeline = Pipeline(self.config, self.load().scorer, state, checkpoint.clock.now)
                self._tokens[number] = token
                log.debug("Claimed partition %d, with %d open sessions.", number, len(pipeline.sessions.open))
                self.partitions[number] = Partition(state, self._count, checkpoint, pipeline, self.settings)
        return self.partitions[number]

    def step(self, number: int, packs: Sequence[Pack]) -> Records | None:
        """Apply and commit. Return the outputs to publish, or None if the partition cannot be had."""
        if (partition := self.claim(number)) is None:
            return None
        started = monotonic()
        with self._or_start_again():
            if started - self._followed > _FOLLOW_SECONDS:
                self.load()
            partition.take(packs, self.clock())
            if self._commit(partition):
                self.metrics.step_seconds.observe(monotonic() - started)
        if read := min((one.wall for pack in packs for one in pack.ranges if one.batch.pageviews), default=0):
            self.metrics.pipeline_seconds.observe(max(0, self.clock() - read) / SECOND)
        return partition.unsent

    def execute(self, number: int, command: Command) -> None:
        """Apply a command outside any stream, with no event time passing."""
        if (partition := self.claim(number)) is None:
            raise Fenced
        with self._or_start_again():
            partition.pipeline.step.wall = self.clock()
            partition.execute(command)
            self._commit(partition, force=True)

    def release(self) -> None:
        """Give up every partition, having recorded what was published."""
        with suppress(Fenced, StoreUnavailable), self._or_start_again():
            for number, partition in list(self.partitions.items()):
                self._commit(partition)
                self.store.release(number)
                del self.partitions[number]

    def _share_budget(self, scorer: RiskScorer) -> None:
        """A budget of findings a day is for the whole deployment."""
        if self.settings.findings_per_day and self.partitions:
            share = self.settings.findings_per_day * len(self.partitions) / self._count
            scorer.policy = replace(scorer.policy, findings_per_day=share)

    def _commit(self, partition: Partition, force: bool = False) -> bool:
        assert self._replica is not None
        histories = self._replica.drain(partition.erased)
        if (step := partition.finish(force or bool(histories))) is None:
            return False
        (out, writes), number, started = step, partition.number, monotonic()
        self._tokens[number], sequence = self.store.commit(number, self._tokens[number], writes, histories)
        partition.committed = started
        self.metrics.commit_seconds.observe(monotonic() - started)
        self.metrics.count(out)
        self._replica.committed(len(histories), sequence)
        if partition.erased:
            partition.erased = []
            self.store.scrub()
        return True

    @contextmanager
    def _or_start_again(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            if self._replica is not None and isinstance(error, Fenced | StoreUnavailable):
                self.metrics.store_errors.labels("fenced" if isinstance(error, Fenced) else "unavailable").inc()
            self.metrics.store_up.set(not isinstance(error, StoreUnavailable))
            self.partitions, self._replica = {}, None
            raise
        self.metrics.store_up.set(1)
