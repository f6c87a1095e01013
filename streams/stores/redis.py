"""The store on Redis. A table is a hash of values beside a sorted set of stamps."""

import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.resources import files
from secrets import token_hex
from time import monotonic
from typing import get_args

import redis
from redis.sentinel import MasterNotFoundError

from clickprint.models.errors import ClickprintError
from clickprint.models.state import Entry, Table, Writes
from clickprint.streams.stores.base import LEASE_SECONDS, Fenced, HistoryChange, Rows, Store, StoreUnavailable
from clickprint.streams.stores.redis_snapshot import UNDO, Snapshot
from clickprint.streams.stores.redis_url import connect

# Where Redis and its client quote a command's arguments, which hold users' data.
_QUOTED_COMMAND = re.compile(r"^Command # .* of pipeline caused error: |, with args beginning with.*", re.DOTALL)
_SEQUENCE, _HISTORIES, _CHANGES = "clickprint:sequence", "clickprint:memory", "clickprint:changes"
_LAYOUT = "clickprint:layout"
_CONNECTION_SECONDS = 10  # A process that only reads gets no error from a demoted primary, so connections are renewed.


class RedisStore(Store):
    """The store at a Redis URL. Wrong credentials raise ClickprintError, and other failures StoreUnavailable."""

    def __init__(self, url: str) -> None:
        self._redis, self.name = connect(url)
        self._process, self._connected = token_hex(8), monotonic()
        self._commit, self._hold, self._swap = (
            self._redis.register_script(files(__package__).joinpath(name).read_text())
            for name in ("commit.lua", "hold.lua", "swap.lua")
        )

    def layout(self, proposed: bytes | None = None, replacing: bytes | None = None) -> bytes | None:
        with self._reaching():
            if proposed is not None:
                self._refuse_eviction()
            stored: bytes | None = self._redis.get(_LAYOUT)
            if proposed is not None and stored in (None, replacing):
                stored = self._swap([_LAYOUT], [proposed, replacing or b""])
            return stored

    def claim(self, partition: int) -> str | None:
        token = token_hex(8)
        return token if self._lease(partition, LEASE_SECONDS, token) else None

    def renew(self, partition: int) -> None:
        self._lease(partition, LEASE_SECONDS)

    def release(self, partition: int) -> None:
        self._lease(partition, 0)

    def in_use(self, partitions: int) -> bool:
        with self._reaching():
            now, _ = self._redis.time()
            leases = [self._redis.hmget(_key(number, "writer"), "holder", "until") for number in range(partitions)]
        return any(holder != self._process.encode() and int(until or 0) > now for holder, until in leases)

    def commit(
        self, partition: int, token: str, writes: Writes, histories: Mapping[str, bytes | None]
    ) -> tuple[str, int]:
        keys, next_token = [_key(partition, "writer"), _SEQUENCE, _HISTORIES, _CHANGES], token_hex(8)
        arguments: list[str | bytes | int] = [token, next_token, LEASE_SECONDS]
        for key, value in histories.items():
            arguments += b"3", key, value or b"", b""
        for table, entries in writes.items():
            if entries:
                index = b"%d" % (len(keys) + 1)
                keys += _key(partition, table), _stamps(partition, table)
                for key, entry in entries.items():
                    value, stamp = entry or (b"", None)
                    arguments += index, key, value, b"" if stamp is None else stamp
        with self._reaching():
            sequence = self._commit([*keys, UNDO], arguments)
        if sequence is None:
            raise Fenced
        return next_token, sequence

    def amend(self, partition: int, table: Table, key: str, entry: Entry | None) -> None:
        with self._reaching(), self._redis.pipeline() as both:
            if entry is None:
                both.hdel(_key(partition, table), key).zrem(_stamps(partition, table), key)
            else:
                both.hset(_key(partition, table), key, entry.value)
                both.zadd(_stamps(partition, table), {key: entry.stamp or 0})
            both.execute()

    def postpone(self, partition: int, table: Table, key: str, stamp: int) -> None:
        with self._reaching():
            self._redis.zadd(_stamps(partition, table), {key: stamp}, xx=True)

    def fetch(self, partition: int, table: Table, keys: Sequence[str]) -> list[bytes | None]:
        with self._reaching():
            return self._redis.hmget(_key(partition, table), keys) if keys else []

    def scan(self, partition: int, table: Table) -> Iterator[tuple[str, bytes]]:
        seen = set()  # HSCAN may return a key twice.
        with self._reaching():
            for key, value in self._redis.hscan_iter(_key(partition, table), count=1000):
                if key not in seen:
                    seen.add(key)
                    yield key.decode(), value

    def count(self, partition: int, table: Table) -> int:
        with self._reaching():
            return int(self._redis.hlen(_key(partition, table)))

    def oldest(self, partition: int, table: Table, until: int, limit: int) -> list[str]:
        with self._reaching():
            return [key.decode() for key in self._redis.zrangebyscore(_stamps(partition, table), 0, until, 0, limit)]

    def newest(self, partition: int, table: Table, limit: int) -> list[str]:
        with self._reaching():
            keys = self._redis.zrevrangebyscore(_stamps(partition, table), "+inf", 0, 0, limit)
            return [key.decode() for key in keys]

    def changes(self, since: int, limit: int) -> tuple[list[HistoryChange], int]:
        with self._reaching(), self._redis.pipeline() as both:
            both.zrangebyscore(_CHANGES, f"({since}", "+inf", 0, limit, withscores=True).get(_SEQUENCE)
            log, last = both.execute()
            values = self._redis.hmget(_HISTORIES, [key for key, _ in log]) if log else []
        changed = [HistoryChange(int(at), key.decode(), value) for (key, at), value in zip(log, values, strict=True)]
        return changed, int(last or 0)

    def snapshot(self, partitions: int) -> Generator[Rows, None, None]:
        with self._reaching(), Snapshot(self._redis, self.name) as snapshot:
            # The inbox comes first, since a worker may empty it at any time.
            for table in sorted(get_args(Table), key=lambda table: table != "inbox"):
                for partition in range(partitions):
                    for entries in snapshot.read(_key(partition, table), _stamps(partition, table)):
                        yield Rows(partition, table, entries)
            for entries in snapshot.read(_HISTORIES, _CHANGES):
                yield Rows(None, "memory", entries)

    def close(self) -> None:
        self._redis.close()

    def _refuse_eviction(self) -> None:
        try:
            policy = self._redis.info("memory").get("maxmemory_policy", "")
        except redis.ResponseError:
            return  # INFO is among the @dangerous commands, which a managed Redis often denies.
        if policy.startswith("allkeys"):
            raise ClickprintError(
                f"{self.name} has the eviction policy {policy}, which could drop clickprint's state. "
                "Set its maxmemory-policy to noeviction."
            )

    def _reconnect(self) -> None:
        """After a failover, only a new connection reaches the new primary."""
        self._connected = monotonic()
        self._redis.connection_pool.disconnect(inuse_connections=False)

    def _lease(self, partition: int, seconds: int, *token: str) -> bool:
        with self._reaching():
            return bool(self._hold([_key(partition, "writer")], [self._process, seconds, *token]))

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            if monotonic() - self._connected > _CONNECTION_SECONDS:
                self._reconnect()
            yield
        except redis.AuthenticationError:
            raise ClickprintError(f"{self.name} refused the user name or password in --redis.") from None
        except MasterNotFoundError:
            raise StoreUnavailable(
                f"No Sentinel names a primary for {self.name}. If no failover is under way, "
                "check the addresses, the primary's name and sentinel_password in --redis."
            ) from None
        except redis.OutOfMemoryError:
            raise StoreUnavailable(f"{self.name} is full: raise its maxmemory.") from None
        except redis.RedisError as error:
            self._reconnect()
            cause = _QUOTED_COMMAND.sub("", str(error)).rstrip(".")
            raise StoreUnavailable(f"Cannot use {self.name}: {cause}.") from None


def _key(partition: int, table: str) -> str:
    return f"clickprint:{partition}:{table}"


def _stamps(partition: int, table: Table) -> str:
    return f"clickprint:{partition}:{table}:stamps"
