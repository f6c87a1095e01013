"""Which histories a process's model holds, and keeping them the same as the store's.

Theory of operation
-------------------

The model holds the users who were active last, and can name only those. Any other is fetched when a session claims it.

    a step        need, learn, unlearn, erase -> drain -> the caller commits -> settle, or else undo
    other workers follow: repeat the edits in each partition's change log

A history is known by its digest. Edits are repeated only on the history that they were made on, and the result is
checked. In any doubt the history is *stale*, and is fetched again.
"""

from collections import OrderedDict
from collections.abc import Iterable
from sys import maxsize

from msgspec import Struct, msgpack
from xxhash import xxh3_64_intdigest

from clickprint.models.alerting.histories import Histories
from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.ids import owner_key, partition_of
from clickprint.models.state import Entry, Writes
from clickprint.streams.stores.base import Store
from clickprint.streams.stores.change_log import Behind, Change, ChangeLog, Edit, Position, read_changes, read_positions
from clickprint.streams.stores.histories import StoredHistory, read_histories, recently_active

decode_weights = msgpack.Decoder(tuple[int, bytes]).decode
"""The key `weights` of a partition's head: when they were stored, and the weights. The latest of all stand."""


class _Held(Struct, gc=False):
    key: str
    digest: int
    active: int


class ModelReplica(Histories):
    """Keeps up to `most` histories in a scorer's model between steps. Its calls raise what the store raises.

    Only if it is `mirrored` do its changes go into the log. Otherwise other workers must read the histories again.
    """

    def __init__(
        self, store: Store, partitions: int, scorer: RiskScorer, most: int = maxsize, mirrored: bool = False
    ) -> None:
        super().__init__(scorer.model)
        self.store, self.scorer, scorer.histories = store, scorer, self
        self._partitions, self._most, self._mirrored = partitions, most, mirrored
        self.users: dict[str, str] = {}  # By key, since the log of an erased user holds no name.
        self._held = OrderedDict[str, _Held]()  # The least recently active comes first.
        self._everybody = True  # Whether no stored history is missing from the model.
        self._stale: dict[str, None] = {}
        self._positions: dict[int, Position] = {}
        self._logs: dict[int, ChangeLog] = {}
        self._weights_stored = 0
        # The step under way.
        self._known: set[str] = set()  # Users who are not to be fetched, though they may have no history.
        self._edits: dict[str, list[Edit]] = {}
        self._erased: set[str] = set()
        self._changes: list[Change] = []
        self._weights: bytes | None = None

    def need(self, users: Iterable[str | None]) -> None:
        if self._everybody:
            return
        missing = []
        for user in filter(None, users):
            if user in self._held:
                self._held.move_to_end(user)
            elif user not in self._known:
                self._known.add(user)
                missing.append(owner_key(user))
        for key, history in read_histories(self.store, self._partitions, missing):
            self._take(key, history)

    def learn(self, user: str, session_id: str, features: bytes) -> None:
        self.need([user])
        self._note(user, session_id, features)
        self.model.learn(user, session_id, features)

    def unlearn(self, user: str, session_id: str) -> bytes | None:
        self.need([user])
        if (features := self.model.unlearn(user, session_id)) is not None:
            self._note(user, session_id, None)
        return features

    def erase(self, user: str) -> None:
        self._known.add(user)
        self._erased.add(user)
        self._edits[user] = []
        self._drop(user)

    def follow(self) -> None:
        """Between steps: take up what has changed in the partitions that this process does not write."""
        positions = read_positions(self.store, [one for one in range(self._partitions) if one not in self._logs])
        behind = [partition for partition in positions if partition not in self._positions]
        for partition, position in positions.items():
            if (since := self._positions.get(partition, position)).id != position.id:
                try:
                    for change in read_changes(self.store, partition, since, position):
                        self._repeat(change)
                except Behind:
                    behind.append(partition)
        if behind:
            self._doubt(behind)
        for partition, position in positions.items():
            if partition in behind or position.weights != self._positions[partition].weights:
                self._take_weights(partition)
        self._positions |= positions
        for key, history in read_histories(self.store, self._partitions, list(self._stale)):
            self._take(key, history)
            del self._stale[key]
            self._evict()
        self._evict()

    def own(self, partition: int, wall: int) -> None:
        """Start to write a partition. Call `follow` first, and after the partition was claimed."""
        self._logs[partition] = ChangeLog(self.store, partition, self._positions[partition], wall)

    def disown(self, partition: int) -> None:
        """Follow a partition again."""
        self._logs.pop(partition, None)

    def drain(self, now: int) -> Writes:
        """The writes for the histories that have changed, at `now` in event time. Their keys tell their partition."""
        blobs, edits = self.model.drain(), self._edits
        self._weights = self.model.drain_weights() or self._weights
        histories: dict[str, Entry | None] = {}
        changed = [user for user in dict.fromkeys([*edits, *blobs]) if user in blobs or user in self._erased]
        for later, user in enumerate(changed, 1 - len(changed)):  # Their stamps keep the order of their last edits.
            before = self._held.get(user) or _Held(owner_key(user), 0, 0)
            key = before.key
            if blob := blobs.get(user):
                after = _Held(key, _digest(blob), max(before.active, now + later))
                self._hold(user, after)
                histories[key] = StoredHistory(user, blob, after.active).entry()
                self._changes.append(Change(key, user, before.digest, after.digest, edits.get(user, [])))
            else:
                self._drop(user)
                histories[key] = None
                self._changes.append(Change(key, "", before.digest, 0, []))
        return {"histories": histories}

    def has_news(self) -> bool:
        """Whether `drain` found anything that other workers should hear of."""
        return bool(self._changes or self._weights)

    def log(self, partition: int, wall: int) -> Writes:
        """The writes that tell other workers of what was drained, and that store any new weights."""
        changes = self._changes if self._mirrored or not self._changes else None
        erased = {owner_key(user) for user in self._erased}
        writes: Writes = {"changes": self._logs[partition].add(changes, wall, bool(self._weights), erased)}
        if self._weights:
            self._weights_stored = max(wall, self._weights_stored + 1)
            writes["head"] = {"weights": Entry(msgpack.encode((self._weights_stored, self._weights)))}
        return writes

    def settle(self) -> None:
        """End a step whose writes were all committed, and drop the users past the most that are kept."""
        self._positions |= {partition: log.position for partition, log in self._logs.items()}
        self._weights = None
        self._begin_step()
        self._evict()

    def undo(self) -> None:
        """End a step that may or may not have been committed. Call `follow` before the next."""
        for user in {*self._edits, *self.model.drain()}:
            self._drop(user)
            self._stale[owner_key(user)] = None
        self._begin_step()

    def _begin_step(self) -> None:
        self._known, self._edits, self._erased, self._changes = set(), {}, set(), []

    def _note(self, user: str, session_id: str, features: bytes | None) -> None:
        edits = self._edits[user] = self._edits.pop(user, [])
        if self._mirrored:
            edits.append((session_id, features))

    def _repeat(self, change: Change) -> None:
        user = self.users.get(change.key, change.user)
        digest = held.digest if (held := self._held.get(user)) else 0
        if not change.after:
            if held:
                self._drop(user)
        elif digest == change.before:
            for session_id, features in change.edits:
                if features is None:
                    self.model.unlearn(user, session_id)
                else:
                    self.model.learn(user, session_id, features)
            digest = _digest(self.model.drain().get(user) or b"")
            self._hold(user, _Held(change.key, digest, held.active if held else 0))
        if digest == change.after:
            self._stale.pop(change.key, None)
        elif change.after:
            self._stale[change.key] = None

    def _doubt(self, partitions: list[int]) -> None:
        """Have these partitions' users fetched: those who are held, and those who should be."""
        share = max(1, self._most * len(partitions) // self._partitions)
        recent = recently_active(self.store, partitions, self._most if self._everybody else share)
        if sum(self.store.count(partition, "histories") for partition in partitions) > len(recent):
            self._everybody = False
        held = (key for key in self.users if partition_of(key, self._partitions) in partitions)
        self._stale = dict.fromkeys([*held, *recent, *self._stale])

    def _take(self, key: str, history: StoredHistory | None) -> None:
        if history is None:
            if key in self.users:
                self._drop(self.users[key])
            return
        held, digest = self._held.get(history.user), _digest(history.blob)
        if held is None or held.digest != digest:
            self.model.load(history.user, history.blob)
            self._hold(history.user, _Held(key, digest, history.active))

    def _take_weights(self, partition: int) -> None:
        if value := self.store.fetch(partition, "head", ["weights"])[0]:
            stored, weights = decode_weights(value)
            if stored > self._weights_stored:
                self._weights_stored, self._weights = stored, None
                self.model.load_weights(weights)

    def _hold(self, user: str, held: _Held) -> None:
        self.users[held.key], self._held[user] = user, held
        self._held.move_to_end(user)

    def _drop(self, user: str) -> None:
        if held := self._held.pop(user, None):
            del self.users[held.key]
        self.model.load(user, None)

    def _evict(self) -> None:
        while len(self._held) > self._most:
            self._everybody = False
            self._drop(next(iter(self._held)))


def _digest(blob: bytes) -> int:
    return xxh3_64_intdigest(blob) or 1
