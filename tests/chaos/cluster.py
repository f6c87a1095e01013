"""Kafka, Redis and workers of a test's own, and each thing that can go wrong with them."""

import random
import shutil
import signal
import time
from contextlib import suppress

import redis
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

from clickprint.streams.stores.base import LEASE_SECONDS
from clickprint.streams.stores.checkpoint import read_checkpoints
from clickprint.streams.stores.redis import RedisStore
from deploy.local.kafka import Kafka
from deploy.local.redis import Redis
from tests.workers import Worker, eventually, produce

PARTITIONS = 4
CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]


class Cluster:
    """`slices` is the input. A fault feeds some of it, so that it strikes while events are on their way."""

    def __init__(self, launch, folder, slices, seed):
        self.kafka = launch(Kafka, config={"auto.create.topics.enable": "false"})
        self.redis = launch(Redis)
        self.settings = {"kafka": self.kafka.address, "redis": self.redis.url, "partitions": PARTITIONS, "grace": "1h"}
        self.workers = [Worker(folder, **self.settings) for _ in range(3)]
        self.slices, self.fed, self.chance = slices, 0, random.Random(seed)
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
        self.fed += len(values)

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
]
