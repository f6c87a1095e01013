"""A Redis Cluster of real servers on loopback, which can be resharded and can lose a primary."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import redis
from redis.crc import REDIS_CLUSTER_HASH_SLOTS as SLOTS

from deploy.local.redis import Redis
from deploy.local.server import HOST, START_TIMEOUT, free_port

_NODE_TIMEOUT_MS = 2000


class RedisCluster:
    """Primaries with equal ranges of slots. As a context manager it starts, and at the end every node is killed."""

    def __init__(self, folder: Path, primaries: int = 3) -> None:
        self.folder, self._primaries, self._running = folder, primaries, ExitStack()
        self.nodes: list[Redis] = []

    @property
    def url(self) -> str:
        """It names every node."""
        return "redis+cluster://" + ",".join(node.address for node in self.nodes)

    def add_node(self, replica_of: Redis | None = None) -> Redis:
        """Start a primary with no slots, or a replica that has its primary's data."""
        node = self._start_node()
        self._await_agreement()
        if replica_of:
            _call(node, "CLUSTER", "REPLICATE", _call(replica_of, "CLUSTER", "MYID"))
            _await(lambda: b"master_link_status:up" in _call(node, "INFO", "replication"))
            _await(lambda: all(b"slave" in _call(one, "CLUSTER", "NODES") for one in self.nodes))
        return node

    def move_slot(self, slot: int, source: Redis, target: Redis, after_each_key: Callable[[], object] = object) -> None:
        """Reshard one slot as `redis-cli --cluster reshard` does, a key at a time."""
        source_id, target_id = (_call(node, "CLUSTER", "MYID") for node in (source, target))
        _call(target, "CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
        _call(source, "CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
        while keys := _call(source, "CLUSTER", "GETKEYSINSLOT", slot, 1):
            _call(source, "MIGRATE", HOST, target.port, keys[0], 0, 10_000)
            after_each_key()
        for node in target, source:
            _call(node, "CLUSTER", "SETSLOT", slot, "NODE", target_id)

    def _start_node(self) -> Redis:
        config = {
            "cluster-enabled": "yes",
            "cluster-port": free_port(),
            "cluster-node-timeout": _NODE_TIMEOUT_MS,
            "repl-diskless-sync-delay": 0,
        }
        node = self._running.enter_context(Redis(self.folder / str(len(self.nodes)), config=config))
        for other in self.nodes:
            _call(other, "CLUSTER", "MEET", HOST, node.port, config["cluster-port"])
        self.nodes.append(node)
        return node

    def _await_agreement(self) -> None:
        def agrees(node: Redis) -> bool:
            known = _call(node, "CLUSTER", "NODES")
            met = known.count(b"\n") == len(self.nodes) and b"handshake" not in known
            return met and b"cluster_state:ok" in _call(node, "CLUSTER", "INFO")

        _await(lambda: all(map(agrees, self.nodes)))

    def __enter__(self) -> Self:
        try:
            for number in range(self._primaries):
                first, end = (SLOTS * edge // self._primaries for edge in (number, number + 1))
                _call(self._start_node(), "CLUSTER", "ADDSLOTS", *range(first, end))
            self._await_agreement()
        except BaseException:
            self._running.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()


def _call(node: Redis, *command: object) -> Any:
    """The server's answer, unparsed."""
    with redis.Redis(HOST, node.port, protocol=2) as client:
        client.response_callbacks.clear()
        return client.execute_command(*command)


def _await(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + START_TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise RuntimeError("The cluster's nodes did not come to agree.")
        time.sleep(0.05)
