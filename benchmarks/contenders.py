"""How to run each contender: clickprint's whole pipeline, and the peers that only find sessions."""

import contextlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.processes import quoting, running
from deploy.local.programs import cached, classpath, find_java, install
from deploy.local.redis import Redis
from deploy.local.worker import Worker

PEERS_FOLDER = Path(__file__).with_name("peers")


class Service(NamedTuple):
    """A running contender. All `processes` count as its CPU time; for clickprint, Redis comes last."""

    processes: list
    url: str | None = None
    redis_url: str | None = None


class Peer(NamedTuple):
    """A peer that would take minutes over a whole workload gets its first `limit` events."""

    name: str
    command: Callable[[], list]
    limit: int | None = None

    @contextlib.contextmanager
    def start(self, topics, folder):
        command = [*self.command(), topics.broker, topics.source, topics.sink, folder]
        with running(command, folder / "peer.log") as process:
            yield Service([process])


class Clickprint(NamedTuple):
    """`clickprint serve` with default settings, on a Redis of its own with the append-only file on."""

    workers: int = 1
    name: str = "clickprint"
    limit: None = None

    @contextlib.contextmanager
    def start(self, topics, folder):
        with Redis(folder / "redis") as redis, contextlib.ExitStack() as stack:
            workers = [stack.enter_context(self.worker(topics, redis.url, folder)) for _ in range(self.workers)]
            with quoting(workers[0].log):
                yield Service([server.process for server in (*workers, redis)], workers[0].url, redis.url)

    def worker(self, topics, redis_url, folder):
        names = ["--topic", topics.source, "--topic-prefix", topics.prefix, "--group", topics.prefix]
        return Worker(folder, ["serve", "--kafka", topics.broker, "--redis", redis_url, *names])


def _python(script):
    """The peers' versions are pinned in an environment of their own, in the user's cache."""
    requirements = PEERS_FOLDER / "requirements.txt"

    def make(folder):
        install([sys.executable, "-m", "venv", folder], "an environment for the Python peers")
        install([folder / "bin" / "pip", "install", "-q", "-r", requirements], "the Python peers")

    return lambda: [cached("peers", requirements.read_text(), make) / "bin" / "python", PEERS_FOLDER / script]


def _java(source):
    return lambda: [find_java(), "-cp", classpath(PEERS_FOLDER / "pom.xml"), PEERS_FOLDER / source]


PYTHON_PEERS = (
    Peer("bytewax", _python("bytewax_sessions.py")),
    Peer("quix", _python("quix_sessions.py"), limit=50_000),
    Peer("faust", _python("faust_sessions.py"), limit=20_000),
)
KAFKA_STREAMS = Peer("kafka-streams", _java("KafkaStreamsSessions.java"))
PEERS = (*PYTHON_PEERS, KAFKA_STREAMS)
