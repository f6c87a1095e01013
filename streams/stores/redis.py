"""The store on Redis: one server, or a cluster. A table is a hash of values beside a sorted set of stamps."""

import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cache
from hashlib import sha1
from importlib.resources import files
from secrets import token_hex
from threading import Lock
from time import monotonic
from typing import Any

import redis
from msgspec import msgpack
from redis.exceptions import NoScriptError, RedisClusterException
from redis.sentinel import MasterNotFoundError

from clickprint.models.errors import ClickprintError
from clickprint.models.state import Entry, Table, Writes
from clickprint.streams.stores.base import BACKED_UP, LEASE_SECONDS, Fenced, Rows, Store, StoreUnavailable
from clickprint.streams.stores.redis_keys import LAYOUT, OLD_CHANGES, OLD_HISTORIES, OLD_SEQUENCE, prefix
from clickprint.streams.stores.redis_snapshot import Snapshot
from clickprint.streams.stores.redis_url import locate

# Where Redis and its client quote a command's arguments, which hold users' data.
_QUOTED_COMMAND = re.compile(r"^Command # .* of pipeline caused error: |, with args beginning with.*", re.DOTALL)
_GLOB = re.compile(r"[\\*?\[\]]")
_CONNECTION_SECONDS = 10  # A process that only reads gets no error from a demoted primary, so connections are renewed.
_BLOCK = 2000  # Entries. Lua passes at most 8,000 arguments to a command.


class RedisStore(Store):
    """The store at a Redis URL. Wrong credentials raise ClickprintError, and other failures StoreUnavailable."""

    shared = True

    def __init__(self, url: str) -> None:
        self._connect, self.name = locate(url)
        self._redis: Any = None  # Until the first use shows whether it is a cluster.
        self._cluster, self._connecting = False, Lock()
        self._process, self._connected = token_hex(8), monotonic()

    def layout(self, proposed: bytes | None = None, replacing: bytes | None = None) -> bytes | None:
        with self._reaching():
            if proposed is not None:
                self._refuse_eviction()
            stored: bytes | None = self._redis.get(LAYOUT)
            if proposed is not None and stored in (None, replacing):
                stored = self._run("swap", [LAYOUT], [proposed, replacing or b""])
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
            leases = [self._redis.hmget(self._key(number, "writer"), "holder", "until") for number in range(partitions)]
        return any(holder != self._process.encode() and int(until or 0) > now for holder, until in leases)

    def commit(self, partition: int, token: str, writes: Writes) -> str:
        with self._reaching():
            keys, next_token = [self._key(partition, "writer"), self._key(partition, "snapshot")], token_hex(8)
            blocks, values = [], []  # The client spends more on each argument than on packing many into one.
            for table, entries in writes.items():
                if items := list(entries.items()):
                    for first in range(0, len(items), _BLOCK):
                        kept, stamps, deleted = _block(items[first : first + _BLOCK])
                        blocks.append((len(keys) + 1, [key for key, _ in kept], stamps, deleted))
                        values += [entry.value for _, entry in kept]
                    keys += self._table(partition, table)
            if not self._run("commit", keys, [token, next_token, LEASE_SECONDS, msgpack.encode(blocks), *values]):
                raise Fenced
        return next_token

    def amend(self, partition: int, table: Table, key: str, entry: Entry | None) -> None:
        with self._reaching():
            self._run("amend", self._table(partition, table), [key, entry.value, entry.stamp or 0] if entry else [key])

    def postpone(self, partition: int, table: Table, key: str, stamp: int) -> None:
        with self._reaching():
            self._redis.zadd(self._stamps(partition, table), {key: stamp}, xx=True)

    def fetch(self, partition: int, table: Table, keys: Sequence[str]) -> list[bytes | None]:
        with self._reaching():
            return self._redis.hmget(self._key(partition, table), keys) if keys else []

    def fetch_each(self, table: Table, keys: Mapping[int, Sequence[str]]) -> dict[int, list[bytes | None]]:
        if len(keys) <= 1:
            return super().fetch_each(table, keys)
        with self._reaching(), self._redis.pipeline(transaction=False) as together:
            for partition, some in keys.items():
                if some:
                    together.hmget(self._key(partition, table), some)
            answers = iter(together.execute())
        return {partition: next(answers) if some else [] for partition, some in keys.items()}

    def scan(self, partition: int, table: Table, holding: str = "") -> Iterator[tuple[str, bytes]]:
        seen = set()  # HSCAN may return a key twice.
        match, count = ("*" + _GLOB.sub(r"\\\g<0>", holding) + "*", 5000) if holding else (None, 1000)
        with self._reaching():
            for key, value in self._redis.hscan_iter(self._key(partition, table), match, count):
                if key not in seen:
                    seen.add(key)
                    yield key.decode(), value

    def count(self, partition: int, table: Table) -> int:
        with self._reaching():
            return int(self._redis.hlen(self._key(partition, table)))

    def oldest(self, partition: int, table: Table, until: int, limit: int) -> list[str]:
        with self._reaching():
            keys = self._redis.zrangebyscore(self._stamps(partition, table), 0, until, 0, limit)
            return [key.decode() for key in keys]

    def latest(self, partition: int, table: Table, limit: int) -> list[tuple[str, int]]:
        with self._reaching():
            found = self._redis.zrevrangebyscore(self._stamps(partition, table), "+inf", 0, 0, limit, withscores=True)
            return [(key.decode(), int(stamp)) for key, stamp in found]

    def old_histories(self, keys: Sequence[str]) -> list[bytes | None]:
        with self._reaching():
            return self._redis.hmget(OLD_HISTORIES, keys) if keys else []

    def add_old_histories(self, entries: Mapping[str, Entry]) -> None:
        numbers = {key: entry.stamp or 0 for key, entry in entries.items()}
        with self._reaching():
            self._redis.hset(OLD_HISTORIES, mapping={key: entry.value for key, entry in entries.items()})
            self._redis.zadd(OLD_CHANGES, numbers)
            self._redis.set(OLD_SEQUENCE, max(int(self._redis.get(OLD_SEQUENCE) or 0), *numbers.values()))

    def drop_old_histories(self, keys: Sequence[str] | None = None) -> None:
        with self._reaching():
            if keys is None:
                for name in OLD_HISTORIES, OLD_CHANGES, OLD_SEQUENCE:
                    self._redis.unlink(name)
            elif keys:
                self._redis.hdel(OLD_HISTORIES, *keys)

    def snapshot(self, partitions: int) -> Generator[Rows, None, None]:
        with self._reaching():
            undo_logs = [self._key(partition, "snapshot") for partition in range(partitions)]
            with closing(Snapshot(self._redis, self.name)) as snapshot:
                snapshot.begin(undo_logs)
                for partition, undo in enumerate(undo_logs):
                    for table in BACKED_UP:
                        for entries in snapshot.read(undo, *self._table(partition, table)):
                            yield Rows(partition, table, entries)
                    if partition == 0:
                        for entries in snapshot.read(undo, OLD_HISTORIES, OLD_CHANGES):
                            yield Rows(None, "memory", entries)
                    snapshot.end(undo)

    def close(self) -> None:
        if self._redis is not None:
            self._redis.close()

    def _key(self, partition: int, name: str) -> str:
        return prefix(partition, self._cluster) + name

    def _stamps(self, partition: int, table: Table) -> str:
        return self._key(partition, table + ":stamps")

    def _table(self, partition: int, table: Table) -> tuple[str, str]:
        return self._key(partition, table), self._stamps(partition, table)

    def _run(self, script: str, keys: Sequence[str], arguments: Sequence[str | bytes | int]) -> Any:
        """A node that lacks the script gets it with the call. SCRIPT LOAD would need every primary to be up."""
        text, digest = _script(script)
        try:
            return self._redis.evalsha(digest, len(keys), *keys, *arguments)
        except NoScriptError:
            return self._redis.eval(text, len(keys), *keys, *arguments)

    def _refuse_eviction(self) -> None:
        # Through the cluster's client, which looks for a new primary if one does not answer.
        for target in [{"target_nodes": node} for node in self._redis.get_primaries()] if self._cluster else [{}]:
            try:
                policy = self._redis.info("memory", **target).get("maxmemory_policy", "")
            except redis.ResponseError:
                return  # INFO is among the @dangerous commands, which a managed Redis often denies.
            if policy.startswith("allkeys"):
                raise ClickprintError(
                    f"{self.name} has the eviction policy {policy}, which could drop clickprint's state. "
                    "Set its maxmemory-policy to noeviction."
                )

    def _reconnect(self) -> None:
        """After a failover, only a new connection reaches the new primary. A cluster redirects its clients."""
        self._connected = monotonic()
        if self._redis is not None and not self._cluster:
            self._redis.connection_pool.disconnect(inuse_connections=False)

    def _lease(self, partition: int, seconds: int, *token: str) -> bool:
        with self._reaching():
            return bool(self._run("hold", [self._key(partition, "writer")], [self._process, seconds, *token]))

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            if self._redis is None:
                with self._connecting:
                    client = self._redis or self._connect()
                    self._cluster, self._redis = isinstance(client, redis.RedisCluster), client
            elif monotonic() - self._connected > _CONNECTION_SECONDS:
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
        except (redis.RedisError, RedisClusterException) as error:
            self._reconnect()
            cause = _QUOTED_COMMAND.sub("", str(error)).rstrip(".")
            cause = "a slot is being moved" if cause == "TTL exhausted" else cause  # A cluster's redirects went on.
            raise StoreUnavailable(f"Cannot use {self.name}: {cause}.") from None


def _block(items: list[tuple[str, Entry | None]]) -> tuple[list[tuple[str, Entry]], list[str], list[str]]:
    """The entries to write, those with stamps first; their stamps; and the keys to delete."""
    kept = [(key, entry) for key, entry in items if entry and entry.stamp is not None]
    stamps = [str(entry.stamp) for _, entry in kept]
    if len(kept) == len(items):
        return kept, stamps, []
    kept += [(key, entry) for key, entry in items if entry and entry.stamp is None]
    return kept, stamps, [key for key, entry in items if entry is None]


@cache
def _script(name: str) -> tuple[bytes, str]:
    text = files(__package__).joinpath(f"{name}.lua").read_bytes()
    return text, sha1(text, usedforsecurity=False).hexdigest()
