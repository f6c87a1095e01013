"""Keeps a worker's copy of every user's history, and of the weights, up to date with the store's change log."""

from collections.abc import Iterable

from msgspec import msgpack

from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.ids import owner_key
from clickprint.streams.stores.base import Fenced, Store

WEIGHTS = "weights"
"""The key in the change log under which the fitted weights travel, as a history does."""

_PAGE = 200
_decode = msgpack.Decoder(tuple[str, bytes]).decode


class ModelReplica:
    """A worker's copy of every user's history, held in `scorer`."""

    def __init__(self, store: Store, scorer: RiskScorer) -> None:
        self.store, self.scorer = store, scorer
        self.users: dict[str, str] = {}  # By key, since the log of an erased user holds no name.
        self._sequence = 0
        self._own: dict[int, int] = {}  # From the number before each of our commits to its last.

    def follow(self) -> None:
        """Apply other workers' changes. Raises Fenced if the store has gone back to an earlier state."""
        while True:
            while self._sequence in self._own:
                self._sequence = self._own.pop(self._sequence)
            changes, last = self.store.changes(self._sequence, _PAGE)
            if last < self._sequence:
                raise Fenced
            for self._sequence, key, value in changes:
                if not any(before < self._sequence <= end for before, end in self._own.items()):
                    self._apply(key, value)
            if len(changes) < _PAGE:
                self._sequence = last
                self._own.clear()
                return

    def drain(self, erased: Iterable[str] = ()) -> dict[str, bytes | None]:
        """The histories that this worker has changed, and the erased keys, as the store takes them."""
        histories: dict[str, bytes | None] = dict.fromkeys(erased)
        for user, blob in self.scorer.model.drain().items():
            histories[key := owner_key(user)] = blob and msgpack.encode((user, blob))
            self.users[key] = user
        for key in [key for key, value in histories.items() if value is None]:
            self.users.pop(key, None)
        if weights := self.scorer.model.drain_weights():
            histories[WEIGHTS] = weights
        return histories

    def committed(self, count: int, last: int) -> None:
        """Note that the `count` changes up to number `last` are this worker's own, for `follow` to skip."""
        if count:
            self._own[last - count] = last

    def _apply(self, key: str, value: bytes | None) -> None:
        if value and key == WEIGHTS:
            self.scorer.model.load_weights(value)
        elif value:
            self.users[key], blob = _decode(value)
            self.scorer.model.load(self.users[key], blob)
        elif key in self.users:
            self.scorer.model.load(self.users.pop(key), None)
