"""Carries letters between partitions, at least once, with no commit that spans two.

A step's letters are committed with it, in the sender's table `outbound`. The next step copies them to the receiver's
table `inbound`, and its commit deletes them. The receiver deletes a letter in the commit of the step that read it.
So nothing is sent for a step that failed, and a crash can only repeat a letter.
"""

from msgspec import msgpack
from xxhash import xxh3_64_hexdigest

from clickprint.models.pipeline.across.across_accounts import AcrossAccounts
from clickprint.models.pipeline.across.letters import decode_letters
from clickprint.models.state import Entry, Table, Writes
from clickprint.models.time import END_OF_TIME, SECOND
from clickprint.streams.stores.base import PartitionReader

_LOOK_EVERY = SECOND // 5
_MOST_ROWS = 500  # Read in one step.


class Mailbox:
    """One partition's, out of `partitions`. Its calls raise StoreUnavailable."""

    def __init__(self, state: PartitionReader, partitions: int, across: AcrossAccounts) -> None:
        self._state, self._across, self._post = state, across, across.post
        self._post.number, self._post.partitions = state.partition, partitions
        self._unsent: dict[str, tuple[int, Entry]] = {}  # Committed rows of `outbound`, with their receivers.
        self._done: dict[Table, dict[str, Entry | None]] = {"outbound": {}, "inbound": {}}
        self._looked = self._stamp = 0
        self._more = True  # A store that was restored from more partitions may have letters, even with one.
        if state.partition:
            across.recognition.coordinator = coordinator = PartitionReader(state.store, 0)
            across.recognition.intruders.follow(coordinator)
        for name, value in sorted(state.scan("outbound")):
            self._repost("outbound", name, value)

    def exchange(self, wall: int) -> None:
        """Begin a step: send what the last one committed, and read what has come."""
        for name, (receiver, entry) in self._unsent.items():
            self._state.store.amend(receiver, "inbound", name, entry)
            self._done["outbound"][name] = None
        self._unsent = {}
        if self._more or (self._post.partitions > 1 and abs(wall - self._looked) >= _LOOK_EVERY):
            self._looked = wall
            if coordinator := self._across.recognition.coordinator:
                self._across.recognition.intruders.follow(coordinator)
            self._collect(_MOST_ROWS)
        self._across.deliver()

    def recall(self) -> None:
        """Put every letter that waits in this partition's tables back in the post, where an erasure can reach it."""
        self._collect(self._state.store.count(self._state.partition, "inbound") + 1)
        for name, (_, entry) in self._unsent.items():
            self._repost("outbound", name, entry.value)
        self._unsent = {}

    def drain(self, wall: int) -> Writes:
        """End a step, after the pipeline has. Return what to commit."""
        writes, self._done = self._done, {"outbound": {}, "inbound": {}}
        for receiver, letters in self._post.outgoing.items():
            if letters:
                self._stamp = max(self._stamp + 1, wall)  # A receiver reads each sender's letters in order.
                entry = Entry(msgpack.encode(letters), self._stamp)
                name = f"{self._stamp:016x}-{self._post.number}-{xxh3_64_hexdigest(entry.value)}"
                writes["outbound"][name], self._unsent[name] = entry, (receiver, entry)
        self._post.outgoing.clear()
        return writes

    def _collect(self, most: int) -> None:
        names = self._state.oldest("inbound", END_OF_TIME, most)
        self._more = len(names) == most
        names = [name for name in names if name not in self._done["inbound"]]
        for name, value in zip(names, self._state.fetch("inbound", names), strict=True):
            if value:
                self._repost("inbound", name, value)

    def _repost(self, table: Table, name: str, value: bytes) -> None:
        """Letters are sorted again each time, since the number of partitions changes with a restore."""
        for letter in decode_letters(value):
            self._post.send(letter)
        self._done[table][name] = None
