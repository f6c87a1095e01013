"""The harness's own side of Kafka: a pair of fresh topics, with a producer and a consumer."""

import time
import uuid

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

PRODUCER = {"linger.ms": 5, "queue.buffering.max.messages": 0, "partitioner": "murmur2", "log_level": 3}


class Topics:
    """`source` holds pageviews, one to a record and keyed by user. Sessions go to `sink`."""

    def __init__(self, broker, partitions=1):
        self.broker = broker
        self.prefix = f"bench-{uuid.uuid4().hex[:8]}"
        self.source, self.sink, self.alerts = (
            f"{self.prefix}.{name}" for name in ("pageviews", "identifications", "alerts")
        )
        self._admin = AdminClient({"bootstrap.servers": broker})
        # Peers stamp their output with event time, which is long past, so retention must not go by it.
        outputs = [NewTopic(name, 1, config={"retention.ms": "-1"}) for name in (self.sink, self.alerts)]
        for made in self._admin.create_topics([NewTopic(self.source, partitions), *outputs]).values():
            made.result()
        self._consumer = Consumer({"bootstrap.servers": broker, "group.id": "unused", "enable.auto.commit": False})
        self._consumer.assign([TopicPartition(topic.topic, 0, OFFSET_BEGINNING) for topic in outputs])

    def producer(self, **settings):
        return Producer({"bootstrap.servers": self.broker, **PRODUCER, **settings})

    def stage(self, lap):
        """Write a lap in an open transaction, and return the function that commits it.

        The commit shows a contender the whole backlog at once, with no producer left to compete for a core.
        """
        producer = self.producer(**{"transactional.id": self.prefix, "transaction.timeout.ms": 600_000})
        producer.init_transactions()
        producer.begin_transaction()
        for event, value in zip(lap.events, lap.values, strict=True):
            producer.produce(self.source, value, event.user)
        producer.flush()
        return producer.commit_transaction

    def receive(self, timeout=0.01):
        """What has come out since the last call, as (topic, value, time of arrival)."""
        messages = self._consumer.consume(10_000, timeout)
        now = time.perf_counter()
        return [(message.topic(), message.value(), now) for message in messages if not message.error()]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._consumer.close()
        ours = [name for name in self._admin.list_topics().topics if name.startswith(self.prefix)]
        for deleted in self._admin.delete_topics(ours).values():
            deleted.result()
