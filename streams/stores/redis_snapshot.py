"""Reading each partition in Redis as it stood at one moment, in small pages, while workers go on writing.

While a partition has an *undo log*, commit.lua saves each entry there before it first changes it. So an entry's old
state is what the log has for it or, if the log has nothing, what was read just before. This needs no @dangerous
command, and no more memory than the entries that change meanwhile. A log expires if its reader dies.

A log is a hash. A field is `HASH KEY`, and its value `STAMP VALUE`, with either part empty if there was none.
"""

from collections.abc import Iterator
from contextlib import suppress
from secrets import token_hex
from threading import Event, Thread
from typing import Any

import redis
from redis.exceptions import RedisClusterException

from clickprint.models.errors import ClickprintError
from clickprint.models.state import Entry

_READER = "reader"
_EXPIRY_SECONDS = 30
_PAGE = 200


class Snapshot:
    """One reader's undo logs. Close it in any case."""

    def __init__(self, client: Any, name: str) -> None:
        self._redis, self._name, self._id, self._done = client, name, token_hex(8).encode(), Event()
        self._logs: list[str] = []

    def begin(self, logs: list[str]) -> None:
        """Start these undo logs. Raises ClickprintError if another snapshot has one."""
        # The script begins and gives the expiry at once, and leaves another reader's alone.
        begin = "return redis.call('HSETNX', KEYS[1], ARGV[1], ARGV[2]) == 1 and redis.call('EXPIRE', KEYS[1], ARGV[3])"
        Thread(target=self._keep_alive, daemon=True).start()
        for undo in logs:
            if not self._redis.eval(begin, 1, undo, _READER, self._id, _EXPIRY_SECONDS):
                raise ClickprintError(
                    f"Another backup of {self._name} is under way, "
                    f"or was killed less than {_EXPIRY_SECONDS} seconds ago."
                )
            self._logs.append(undo)

    def end(self, undo: str) -> None:
        """Drop the log of a partition that was read. Raises ClickprintError if it was lost meanwhile."""
        if not self._drop(undo):
            raise ClickprintError(f"{self._name} lost its state, or its snapshot, during the backup. Try again.")

    def close(self) -> None:
        """Drop the logs that are left."""
        self._done.set()
        for undo in list(self._logs):
            self._drop(undo)

    def read(self, undo: str, values: str, stamps: str) -> Iterator[dict[str, Entry]]:
        """In pages, the entries of a hash with their stamps from a sorted set."""
        prefix, seen = f"{values} ".encode(), set[bytes]()  # HSCAN may return a key twice.
        for page in self._pages(values):
            if keys := [key for key in page if key not in seen]:
                seen.update(keys)
                scores = self._redis.zmscore(stamps, keys)
                saved = self._redis.hmget(undo, [prefix + key for key in keys])
                entries = (
                    _saved(old) if old else Entry(page[key], None if score is None else int(score))
                    for key, score, old in zip(keys, scores, saved, strict=True)
                )
                yield {key.decode(): entry for key, entry in zip(keys, entries, strict=True) if entry.value}
        for page in self._pages(undo, prefix + b"*"):  # What was deleted before the scan reached it.
            deleted = {key: _saved(old) for field, old in page.items() if (key := field[len(prefix) :]) not in seen}
            seen.update(deleted)
            yield {key.decode(): entry for key, entry in deleted.items() if entry.value}

    def _drop(self, undo: str) -> bool:
        self._logs.remove(undo)
        return bool(self._redis.hget(undo, _READER) == self._id and self._redis.unlink(undo))

    def _pages(self, name: str, match: bytes | None = None) -> Iterator[dict[bytes, bytes]]:
        cursor = None
        while cursor != 0:
            cursor, page = self._redis.hscan(name, cursor or 0, match, _PAGE * (25 if match else 1))
            yield page

    def _keep_alive(self) -> None:
        while not self._done.wait(_EXPIRY_SECONDS / 6):
            for undo in list(self._logs):
                with suppress(redis.RedisError, RedisClusterException):  # The end will tell.
                    self._redis.expire(undo, _EXPIRY_SECONDS)


def _saved(old: bytes) -> Entry:
    stamp, _, value = old.partition(b" ")
    return Entry(value, int(float(stamp)) if stamp else None)
