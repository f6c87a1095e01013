"""The table `changes`: what a partition's latest steps did to histories, for other workers to repeat.

An entry is one step, under its number. Each has a random id and names the one before, so a reader can tell when it has
missed some, or the store has gone back to an earlier state. It then reads the histories themselves.
"""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from random import SystemRandom

from msgspec import Struct, msgpack

from clickprint.models.state import Entry
from clickprint.models.time import SECOND
from clickprint.streams.stores.base import Store

KEPT_FOR = 30 * SECOND
MOST_BYTES = 16_000_000
"""In one partition. Past that, the oldest entries go early."""

_PAGE = 50
_random = SystemRandom()

Edit = tuple[str, bytes | None]
"""The id of a session, with its features if it was learned, or None if it was unlearned."""


class Change(Struct, array_like=True, gc=False):
    """One history's edits, and its digest before and after them. 0 stands for none, and then no `user` is named."""

    key: str
    user: str
    before: int
    after: int
    edits: list[Edit]


class Position(Struct, array_like=True, frozen=True):
    """The number and id of a log's last entry. `weights` is when the partition last stored any, on the wall clock."""

    last: int = 0
    id: int = 0
    weights: int = 0
    first: int = 1  # The oldest entry that is kept.


class _Step(Struct, array_like=True, gc=False):
    previous: int
    changes: list[Change]


class Behind(Exception):
    """The log no longer leads on from the reader's position."""


_decode_position, _decode_step = msgpack.Decoder(Position).decode, msgpack.Decoder(_Step).decode


def read_positions(store: Store, partitions: Iterable[int]) -> dict[int, Position]:
    """Where each partition's log ends."""
    stored = store.fetch_each("changes", {partition: ["position"] for partition in partitions})
    return {partition: _decode_position(value) if value else Position() for partition, [value] in stored.items()}


def read_changes(store: Store, partition: int, since: Position, until: Position) -> Iterator[Change]:
    """The changes between two different positions, in order. Raises Behind, possibly after some."""
    if not until.first <= since.last + 1 <= until.last:
        raise Behind
    for first in range(since.last + 1, until.last + 1, _PAGE):
        numbers = range(first, min(first + _PAGE, until.last + 1))
        for number, value in zip(numbers, store.fetch(partition, "changes", list(map(str, numbers))), strict=True):
            step = _decode_step(value) if value else None
            if step is None or (number == since.last + 1 and step.previous != since.id):
                raise Behind
            yield from step.changes


class ChangeLog:
    """Writes the log of a partition that this process holds. If a commit of its writes fails, make a new one."""

    def __init__(self, store: Store, partition: int, position: Position, wall: int) -> None:
        self._store, self._partition, self.position = store, partition, position
        self._kept = deque((wall, 0) for _ in range(position.first, position.last + 1))  # Each entry's time and size.
        self._bytes = 0

    def add(
        self, changes: list[Change] | None, wall: int, weights: bool = False, erased: Collection[str] = ()
    ) -> dict[str, Entry | None]:
        """The writes that add a step's changes, drop old entries, and take the `erased` keys out of the others.

        With None for the changes, the log is emptied, and its readers fall behind.
        """
        before, writes = self.position, self._without(erased) if erased and self._kept else {}
        first, last, last_id = before.first, before.last, before.id
        if changes is None or changes or weights:
            last, last_id = last + 1, _random.getrandbits(63)
            writes[str(last)] = entry = Entry(msgpack.encode(_Step(before.id, changes or [])))
            self._kept.append((wall, len(entry.value)))
            self._bytes += len(entry.value)
        while self._kept and (changes is None or self._bytes > MOST_BYTES or abs(wall - self._kept[0][0]) > KEPT_FOR):
            self._bytes -= self._kept.popleft()[1]
            writes[str(first)], first = None, first + 1
        self.position = Position(last, last_id, wall if weights else before.weights, first)
        if self.position != before:
            writes["position"] = Entry(msgpack.encode(self.position))
        return writes

    def _without(self, erased: Collection[str]) -> dict[str, Entry | None]:
        writes: dict[str, Entry | None] = {}
        for number, value in self._store.scan(self._partition, "changes"):
            if number != "position":
                step = _decode_step(value)
                kept = [change for change in step.changes if change.key not in erased or not change.after]
                if len(kept) < len(step.changes):
                    writes[number] = Entry(msgpack.encode(_Step(step.previous, kept)))
        return writes
