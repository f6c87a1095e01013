"""The store's side of `replay`: go on from what is there, and write the users back at the end."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain

from msgspec import msgpack

from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.ids import partition_of
from clickprint.models.pipeline.replay import Replay
from clickprint.models.state import Entry, Table, Writes
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.base import Store
from clickprint.streams.stores.checkpoint import read_calibration, read_checkpoint
from clickprint.streams.stores.replica import ModelReplica
from clickprint.streams.stores.schema import open_store, settle_layout

_ACCOUNTS_A_COMMIT = 200
_OWNER_DIGITS = 8  # Every key of an account's starts with these of its own.

_AccountWrites = list[tuple[Table, str, Entry | None]]


class Enrolment:
    """Reads all partitions as one. A user is written whole or not at all, so a broken-off replay can be rerun."""

    def __init__(self, store: Store, tokens: list[str], scorer: RiskScorer, named_users: int) -> None:
        """It starts with the `named_users` who were active last, and keeps every user whom the log adds to them."""
        self.store, self.tokens, self.replica = store, tokens, ModelReplica(store, len(tokens), scorer, named_users)
        self.replica.follow()
        if calibration := read_calibration(store, len(tokens)):
            scorer.restore(calibration)

    def fetch(self, table: Table, keys: Sequence[str]) -> list[bytes | None]:
        return self.store.fetch_by_owner(table, len(self.tokens), keys)

    def scan(self, table: Table) -> Iterator[tuple[str, bytes]]:
        for partition in range(len(self.tokens)):
            yield from self.store.scan(partition, table)

    def oldest(self, table: Table, until: int, limit: int) -> list[str]:
        return []  # Only the service lets anything expire.

    def save(self, replay: Replay, counts: Counter[str]) -> None:
        """Write the users that a finished replay changed. `counts` is the sum of its steps' counts."""
        step = replay.pipeline.step
        for partition in range(len(self.tokens)):
            self.replica.own(partition, step.wall)
        for partition, accounts in enumerate(self._by_account(replay.enrolled() | self.replica.drain(step.now))):
            for first in range(0, len(accounts), _ACCOUNTS_A_COMMIT):
                writes: Writes = {"changes": self.replica.log(partition, step.wall)["changes"]}
                for table, key, entry in chain.from_iterable(accounts[first : first + _ACCOUNTS_A_COMMIT]):
                    writes.setdefault(table, {})[key] = entry
                self._commit(partition, writes)
        checkpoint = read_checkpoint(self.store, 0)
        checkpoint.calibrated = step.wall
        checkpoint.count({name: count for name, count in counts.items() if name.startswith("pattern:")})
        head = {"head": msgpack.encode(checkpoint), "calibration": replay.pipeline.scorer.calibration()}
        writes = self.replica.log(0, step.wall)
        writes.setdefault("head", {}).update({key: Entry(value) if value else None for key, value in head.items()})
        self._commit(0, writes)

    def _commit(self, partition: int, writes: Writes) -> None:
        self.tokens[partition] = self.store.commit(partition, self.tokens[partition], writes)

    def _by_account(self, writes: Writes) -> list[list[_AccountWrites]]:
        """For each partition, the writes of each of its accounts."""
        partitions = [defaultdict[str, _AccountWrites](list) for _ in self.tokens]
        for table, entries in writes.items():
            for key, entry in entries.items():
                partitions[partition_of(key, len(partitions))][key[:_OWNER_DIGITS]].append((table, key, entry))
        return [list(accounts.values()) for accounts in partitions]


@contextmanager
def enrolling(settings: Settings, scorer: RiskScorer) -> Iterator[Enrolment | None]:
    """Hold the store that the settings name, if they name one."""
    if not (settings.state or settings.redis):
        yield None
        return
    with closing(open_store(settings)) as store, store.held(settle_layout(store, settings).partitions) as tokens:
        yield Enrolment(store, tokens, scorer, settings.named_users)
