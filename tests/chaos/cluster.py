"""Kafka, Redis and workers of a test's own, and each thing that can go wrong with them."""

import json
import os
import random
import shutil
import signal
import time
from contextlib import suppress

import redis
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

from benchmarks.processes import family
from clickprint.models.simulation.traffic import START
from clickprint.models.time import SECOND
from clickprint.streams.stores.base import LEASE_SECONDS
from clickprint.streams.stores.checkpoint import read_checkpoints
from clickprint.streams.stores.redis import RedisStore
from deploy.local.kafka import Kafka
from deploy.local.redis import Redis
from deploy.local.server import HOST
from tests.chaos.hostile import EMPTY_EVENTS, empty_batch, page_call, send_padded, wide_batch
from tests.chaos.traffic import LATE
from tests.workers import Worker, clickprint, eventually, produce

PARTITIONS = 4
CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]


class Cluster:
    """`slices` is the input. A fault feeds some of it, so that it strikes while events are on their way.

    `nowhere` is a port on which the test refuses connections.
    """

    def __init__(self, launch, folder, slices, seed, nowhere):
        self.kafka = launch(Kafka, config={"auto.create.topics.enable": "false"})
        self.redis = launch(Redis)
        self.settings = {"kafka": self.kafka.address, "redis": self.redis.url, "partitions": PARTITIONS}
        self.settings |= {"grace": "1h", "format": "segment", "named_users": 20}  # Fewer than there are.
        self.workers = [Worker(folder, **self.settings) for _ in range(3)]
        self.slices, self.chance, self.nowhere = slices, random.Random(seed), nowhere
        self.values, self.fed = [], 0  # What was sent, and the number of events in it.
        self.late_users = set(LATE)
        self.admin = AdminClient({"bootstrap.servers": self.kafka.address, "log_level": 0})

    def __enter__(self):
        self.workers[0].start()
        self.workers[1].start()
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.kill()

    def feed(self):
        """Unkeyed and spread over the partitions, in any compression."""
        values, codec = self.slices.pop(0), self.chance.choice(CODECS)
        config = {"compression.type": codec, "sticky.partitioning.linger.ms": self.chance.choice([0, 10])}
        produce(self.kafka.address, "pageviews", values, **config)
        self.sent(values)

    def sent(self, values, events=None):
        self.values += values
        self.fed += events or len(values)

    def feed_and_linger(self):
        self.feed()
        time.sleep(self.chance.expovariate(1 / 0.15))

    def checkpoints(self):
        return read_checkpoints(RedisStore(self.redis.url), PARTITIONS)

    def total(self, *kinds):
        return sum(
            count
            for checkpoint in self.checkpoints()
            for name, count in checkpoint.totals.items()
            if name.startswith(kinds)
        )

    def settle(self):
        """Wait until the store accounts for all that was fed."""
        try:
            eventually(lambda: self.both_ready() and self.total("accepted", "skipped", "rejected") >= self.fed, 180)
        except AssertionError as error:
            logs = "".join(worker.log.read_text()[-3000:] for worker in self.workers if worker.process)
            raise AssertionError(f"{self.fed} were fed. {self.checkpoints()}\n{logs}") from error

    def both_ready(self):
        return all(worker.ready() for worker in self.workers[:2])

    def kill_a_worker(self):
        self.feed_and_linger()
        victim = self.chance.choice(self.workers[:2])
        victim.kill()
        self.feed()
        victim.start()

    def join_and_leave(self):
        self.workers[2].start(wait=False)
        self.feed()
        eventually(self.workers[2].ready)
        self.feed_and_linger()
        assert self.workers[2].stop() == 0
        self.feed()

    def freeze_a_worker(self):
        frozen, other = self.chance.sample(self.workers[:2], 2)
        self.feed_and_linger()
        frozen.process.send_signal(signal.SIGSTOP)
        self.feed()
        eventually(lambda: other.metric("partitions") == PARTITIONS)
        eventually(lambda: self.total("accepted", "skipped", "rejected") >= self.fed)
        frozen.process.send_signal(signal.SIGCONT)
        self.feed()

    def pause_redis(self):
        self.feed_and_linger()
        self.redis.pause()
        self.feed()
        time.sleep(LEASE_SECONDS + 1)
        self.redis.resume()

    def kill_redis(self):
        self.feed_and_linger()
        self.redis.kill()
        self.feed()
        self.redis.start()

    def fill_redis(self):
        client = redis.Redis.from_url(self.redis.url)
        self.feed_and_linger()
        client.config_set("maxmemory", 1)
        self.feed()
        eventually(lambda: "is full" in self.workers[0].request("GET", "/readyz")[1])
        client.config_set("maxmemory", 0)

    def restore_redis(self):
        """Go back to a copy from before several slices."""
        files, copy = self.redis.folder / "appendonlydir", self.redis.folder / "copy"
        self.feed_and_linger()
        self.redis.stop()
        shutil.copytree(files, copy)
        self.redis.start()
        self.feed()
        self.feed()
        self.settle()
        self.redis.kill()
        shutil.rmtree(files)
        copy.rename(files)
        self.redis.start()

    def restart_kafka(self):
        self.feed_and_linger()
        self.kafka.restart()
        self.feed()

    def add_partitions(self):
        count = len(self.admin.list_topics("pageviews", 60).topics["pageviews"].partitions) + 1
        self.admin.create_partitions([NewPartitions("pageviews", count)])["pageviews"].result()
        self.feed()

    def remake_the_input_topic(self):
        """What was unread in a deleted topic is beyond anyone's reach, so this one strikes at rest."""
        self._remake("pageviews", self.chance.randint(1, 5))
        self.feed()

    def remake_the_packed_topic(self):
        self.feed_and_linger()
        self._remake("clickprint.packed", PARTITIONS)
        self.feed()

    def send_again(self):
        """A shipper that has lost its place goes back by some days."""
        self.slices.insert(0, [value for value in self.values[-3000:] if b"messageId" in value])
        self.feed_and_linger()
        self.feed()

    def send_stragglers(self):
        """Some events come after their sessions have closed, and a worker dies while it revises those."""
        values = self.slices[0]
        of_late_users = [value for value in values if b"messageId" in value and json.loads(value)["userId"] in LATE]
        stragglers = set(of_late_users[::30])
        self.slices[:1] = [value for value in values if value not in stragglers], sorted(stragglers)
        self.feed()
        self.settle()
        time.sleep(3)  # For event time to reach the end of what was sent.
        self.kill_a_worker()

    def send_records_that_swell(self):
        wide, padded, start = f"wide-{self.fed}", f"padded-{self.fed}", START // SECOND
        self.late_users |= {wide, padded}
        produce(self.kafka.address, "pageviews", batches := [empty_batch(), wide_batch(wide, start, 4000)])
        self.sent(batches, EMPTY_EVENTS + 4000)
        events = [page_call(padded, start + second) for second in range(1000)]
        send_padded(self.kafka.address, "pageviews", events)
        self.sent([json.dumps(event).encode() for event in events])
        produce(self.kafka.address, "clickprint.packed", [b"no pack"])
        self.kill_a_worker()

    def start_other_deployments(self):
        """Each shares one of the topics, the group and the store with this one."""
        other, database = f"other-{self.fed}", self.redis.url.removesuffix("0")
        self.feed_and_linger()
        for changes in (
            {"redis": database + "1", "group": other},
            {"redis": database + "2", "topic_prefix": other},
            {"topic_prefix": other, "group": other},
        ):
            done = clickprint("serve", check=False, port=0, **self.settings | changes)
            assert (done.returncode, "Another deployment" in done.stderr) == (1, True), done.stderr
        self.feed()

    def freeze_an_intake(self):
        worker = self.chance.choice(self.workers[:2])
        self.feed_and_linger()
        [intake] = set(family(worker.process)) - {worker.process.pid}
        os.kill(intake, signal.SIGSTOP)
        self.feed()
        eventually(lambda: "does not answer" in worker.request("GET", "/readyz")[1])

    def demote_redis(self):
        """After a failover, the old primary refuses writes."""
        client = redis.Redis.from_url(self.redis.url)
        self.feed_and_linger()
        client.replicaof(HOST, self.nowhere)
        self.feed()
        eventually(lambda: not self.both_ready())
        client.replicaof("NO", "ONE")

    def _remake(self, topic, partitions):
        def made():
            with suppress(KafkaException):
                return self.admin.create_topics([NewTopic(topic, partitions, 1)])[topic].result() is None

        self.admin.delete_topics([topic])[topic].result()
        eventually(made)


FAULTS = [
    Cluster.join_and_leave,
    Cluster.freeze_a_worker,
    Cluster.pause_redis,
    Cluster.kill_redis,
    Cluster.fill_redis,
    Cluster.restore_redis,
    Cluster.restart_kafka,
    Cluster.add_partitions,
    Cluster.remake_the_input_topic,
    Cluster.remake_the_packed_topic,
    Cluster.send_again,
    Cluster.send_stragglers,
    Cluster.send_records_that_swell,
    Cluster.start_other_deployments,
    Cluster.freeze_an_intake,
    Cluster.demote_redis,
]
