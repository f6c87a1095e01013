"""A worker's state and its one atomic step. It is used from one thread.

When a step fails, what is in memory may be ahead of the store. So its partition is dropped, with the histories
that it changed, and the next step there starts again from what the store has.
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
from clickprint.streams.stores.base import Fenced, Store, StoreUnavailable
from clickprint.streams.stores.cached_reader import CachedReader
from clickprint.streams.stores.checkpoint import read_calibration, read_checkpoint
from clickprint.streams.stores.replica import ModelReplica
from clickprint.streams.stores.schema import read_layout, settle_layout
from clickprint.streams.worker.packs import Pack
from clickprint.streams.worker.partition import Partition
from clickprint.streams.worker.refits import Refits

_FOLLOW_SECONDS = 0.1
_QUIET_SECONDS = 5  # Other workers are followed this often even if no pack tells of a change.
_CACHED_BYTES = 200_000_000  # Of stored accounts, for all of a worker's partitions.


class Engine:
    """Runs the partitions that a worker holds. Its calls raise StoreUnavailable or Fenced when the store fails."""

    reads_input = True  # False where it only carries out commands, for which it needs no --item-key.

    def __init__(self, settings: Settings, store: Store, tagger: Tagger, metrics: Metrics, clock: Clock) -> None:
        self.settings, self.store, self.tagger, self.metrics, self.clock = settings, store, tagger, metrics, clock
        self.config = make_config(settings)
        self.partitions: dict[int, Partition] = {}
        self._tokens: dict[int, str] = {}
        self._readers: dict[int, CachedReader] = {}
        self._replica: ModelReplica | None = None
        self._refits = Refits()
        self._count = 0
        self._followed, self._changes = 0.0, 0  # When other workers were last followed, and `Sources.changes` then.
        self._in_doubt = True  # Before the first load, and after a failure.

    def show_gauges(self) -> None:
        """Set the metrics that describe the partitions and the model. Safe to call from any thread."""
        checkpoints = {number: partition.checkpoint for number, partition in self.partitions.copy().items()}
        self.metrics.show(checkpoints, len(replica.users) if (replica := self._replica) else 0, self.clock())

    def scorer(self) -> RiskScorer | None:
        """None while loading. Safe to call from any thread."""
        return replica.scorer if (replica := self._replica) else None

    def model_status(self) -> ModelStatus | None:
        """Where the weights in use came from, or None while loading. Safe to call from any thread."""
        return replica.scorer.model.status if (replica := self._replica) else None

    def load(self) -> ModelReplica:
        """Bring the recently active users' histories, and the weights, up to date."""
        with self._or_dropping():
            if self._in_doubt:
                layout = settle_layout(self.store, self.settings) if self.reads_input else read_layout(self.store)
                self._count = layout.partitions
            replica = self._replica or self._new_replica()
            # A worker with no partition judges no session, and so takes its thresholds from the others.
            if (self._in_doubt or not self.partitions) and (calibration := read_calibration(self.store, self._count)):
                replica.scorer.restore(calibration)
            replica.follow()
            if isinstance(model := replica.scorer.model, Ensemble):
                self._refits.collect(model)
            self._replica, self._followed, self._in_doubt = replica, monotonic(), False
            self._share_budget(replica.scorer)
            self.show_gauges()
            return replica

    def claim(self, number: int) -> Partition | None:
        """None while another process holds the partition."""
        if number not in self.partitions:
            with self._or_dropping(number):
                if self._in_doubt or not self.partitions:
                    self.load()  # It can take longer than a hold lasts.
                if (token := self.store.claim(number)) is None:
                    return None
                state, checkpoint = CachedReader(self.store, number), read_checkpoint(self.store, number)
                replica = self.load()
                pipeline = Pipeline(self.config, replica.scorer, state, checkpoint.clock.now)
                replica.own(number, self.clock())
                self._tokens[number], self._readers[number] = token, state
                log.debug("Claimed partition %d, with %d open sessions.", number, len(pipeline.sessions.open))
                self.partitions[number] = Partition(state, self._count, checkpoint, pipeline, self.settings)
        return self.partitions[number]

    def step(self, number: int, packs: Sequence[Pack]) -> Records | None:
        """Apply and commit. Return the outputs to publish, or None if the partition cannot be had."""
        if (partition := self.claim(number)) is None:
            return None
        started = monotonic()
        with self._or_dropping(number):
            changes = packs[-1].sources.changes if packs else self._changes
            quiet = changes == self._changes and len(self.partitions) < self._count
            if self._in_doubt or started - self._followed > (_QUIET_SECONDS if quiet else _FOLLOW_SECONDS):
                self.load()
                self._changes = changes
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
        with self._or_dropping(number):
            if self._in_doubt:
                self.load()
            partition.pipeline.step.wall = self.clock()
            partition.execute(command)
            self._commit(partition, force=True)

    def release(self) -> None:
        """Give up every partition, having recorded what was published."""
        with suppress(Fenced, StoreUnavailable), self._or_dropping(*self.partitions):
            for number, partition in list(self.partitions.items()):
                self._commit(partition)
                self.store.release(number)
                self._drop(number)

    def _new_replica(self) -> ModelReplica:
        scorer = make_scorer(self.settings, self.tagger)
        if isinstance(scorer.model, Ensemble):
            warm_up()  # Compiling within a step would outlast the hold on its partition.
            self._refits.attach(scorer.model)
        return ModelReplica(self.store, self._count, scorer, self.settings.named_users, mirrored=self.store.shared)

    def _share_budget(self, scorer: RiskScorer) -> None:
        """A budget of findings a day is for the whole deployment."""
        if self.settings.findings_per_day and self.partitions:
            share = self.settings.findings_per_day * len(self.partitions) / self._count
            scorer.policy = replace(scorer.policy, findings_per_day=share)

    def _commit(self, partition: Partition, force: bool = False) -> bool:
        replica, number, step = self._replica, partition.number, partition.pipeline.step
        assert replica is not None
        histories = replica.drain(step.now)
        if news := replica.has_news():
            partition.checkpoint.changes += 1
        if finished := partition.finish(force or news):
            (out, writes), started = finished, monotonic()
            for table, entries in (histories | replica.log(number, step.wall)).items():
                writes.setdefault(table, {}).update(entries)
            self._tokens[number] = self.store.commit(number, self._tokens[number], writes)
            partition.committed = started
            self.metrics.commit_seconds.observe(monotonic() - started)
            self.metrics.count(out)
            self._readers[number].committed(writes, _CACHED_BYTES // len(self._readers))
            if partition.erased:
                partition.erased = []
                self.store.scrub()
        replica.settle()
        return bool(finished)

    def _drop(self, number: int) -> None:
        self.partitions.pop(number, None)
        self._readers.pop(number, None)
        if self._replica:
            self._replica.disown(number)

    @contextmanager
    def _or_dropping(self, *numbers: int) -> Iterator[None]:
        """If the work fails, drop these partitions and what the step has changed."""
        try:
            yield
        except BaseException as error:
            of_store = isinstance(error, Fenced | StoreUnavailable)
            if of_store and not self._in_doubt:
                self.metrics.store_errors.labels("fenced" if isinstance(error, Fenced) else "unavailable").inc()
            self.metrics.store_up.set(not isinstance(error, StoreUnavailable))
            self._in_doubt = True
            for number in numbers if of_store else list(self.partitions):
                self._drop(number)
            if self._replica and of_store:
                self._replica.undo()
            else:
                self._replica = None  # The model itself may be half-way through a change.
            raise
        self.metrics.store_up.set(1)
