"""Keeps a worker's index of every user's memory level with the store's change log."""

from collections.abc import Iterable

from msgspec import msgpack

from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.ids import owner_key
from clickprint.streams.stores.base import Fenced, Store

_PAGE = 200
_decode = msgpack.Decoder(tuple[str, bytes]).decode


class ModelReplica:
    def __init__(self, store: Store, scorer: RiskScorer) -> None:
        self.store, self.scorer = store, scorer
        self.users: dict[str, str] = {}  # By key, since the log of an erased user holds no name.
        self._sequence = 0
        self._own: dict[int, int] = {}  # From the number before each of our commits to its last.

    def follow(self) -> None:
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
        """The memories that this worker has changed, and the erased keys, as the store takes them."""
        memories: dict[str, bytes | None] = dict.fromkeys(erased)
        for user, blob in self.scorer.drain().items():
            memories[key := owner_key(user)] = blob and msgpack.encode((user, blob))
            self.users[key] = user
        for key in [key for key, value in memories.items() if value is None]:
            self.users.pop(key, None)
        return memories

    def committed(self, count: int, last: int) -> None:
        if count:
            self._own[last - count] = last

    def _apply(self, key: str, value: bytes | None) -> None:
        if value:
            self.users[key], blob = _decode(value)
            self.scorer.mirror(self.users[key], blob)
        elif key in self.users:
            self.scorer.mirror(self.users.pop(key), None)
