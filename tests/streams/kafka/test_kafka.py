"""A worker on Kafka, with the producers and the backlogs that it will meet."""

import json
import signal
import time

import pytest
import redis
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from clickprint.streams.stores.checkpoint import read_checkpoints
from clickprint.streams.stores.redis import RedisStore
from deploy.local.kafka import run_tool
from deploy.local.server import free_port
from tests.workers import Worker, clickprint, consume, eventually, produce

T0, HOUR, DAY = 1_767_600_000, 3600, 86_400


def event(user, time, **fields):
    return {"timestamp": time, "url": "https://a.example/", "user": user, **fields}


def make_topic(settings, partitions):
    admin, topic = AdminClient({"bootstrap.servers": settings["kafka"]}), settings["topic"]
    admin.create_topics([NewTopic(topic, partitions, 1)])[topic].result()
    return settings["kafka"], topic


def output(settings, stream):
    return consume(settings["kafka"], f"{settings['topic_prefix']}.{stream}")


def sizes(settings):
    return sorted((record["user"], record["pageviews"]) for record in output(settings, "identifications"))


def finish(worker, sessions):
    """A step's sessions are counted before they are published, so the topic must be waited for too."""
    eventually(lambda: worker.metric("sessions_total") >= sessions)
    eventually(lambda: len(output(worker.settings, "identifications")) >= sessions)
    assert worker.stop() == 0


def test_any_producer_and_any_flaw(on_kafka, tmp_path):
    address, topic = make_topic(on_kafka, 1)
    codecs = "gzip", "snappy", "lz4", "zstd"
    for codec in codecs:
        produce(address, topic, [event(codec, T0)] * 50, **{"compression.type": codec})
        lines = (json.dumps(event(codec, T0)) + "\n") * 50
        run_tool("console-producer", address, "--topic", topic, "--compression-codec", codec, stdin=lines)
    flaws = {
        "bad_json": b"{",
        "empty": None,
        "no_time": {"url": "a.example", "user": "ann"},
        "no_identity": {"url": "a.example", "timestamp": T0},
        "wrong_type": event(["ann"], T0),
        "too_large": event("ann", T0, padding="x" * 600_000),
        "future": event("ann", time.time() + 365 * DAY),
    }
    produce(address, topic, flaws.values())
    producer = Producer({"bootstrap.servers": address, "transactional.id": topic})
    producer.init_transactions()
    for user, end in ("committed", producer.commit_transaction), ("aborted", producer.abort_transaction):
        producer.begin_transaction()
        producer.produce(topic, json.dumps(event(user, T0)))
        producer.flush()
        end()
    with Worker(tmp_path, **on_kafka, gap=1, grace=0) as worker:
        finish(worker, 5)  # Only silence can close them, and only if the topic is seen to be read to its end.
    assert sizes(on_kafka) == sorted([("committed", 1)] + [(codec, 100) for codec in codecs])
    assert [record["reason"] for record in output(on_kafka, "rejected")] == list(flaws)
    arguments = "--topic", f"{topic}.identifications", "--from-beginning", "--max-messages", "5"
    by_java = run_tool("console-consumer", address, *arguments, "--timeout-ms", "60000").splitlines()
    assert sorted(json.loads(line)["user"] for line in by_java) == sorted(["committed", *codecs])


def test_a_backlog_of_days_on_uneven_partitions(on_kafka, tmp_path):
    """One user's events are nearly all on one partition. A day-old upload comes in single events among them."""
    address, topic = make_topic(on_kafka, 3)
    producer = Producer({"bootstrap.servers": address, "queue.buffering.max.messages": 10**6})
    for day in range(5):
        for second in range(10 * HOUR):
            moment = T0 + day * DAY + second
            producer.produce(topic, json.dumps(event("ann", moment)), partition=int(second % 1000 == 0))
            if day == 3 and second % 60 == 30:
                producer.produce(topic, json.dumps(event("phone", moment - DAY)), partition=0)
    producer.produce(topic, json.dumps(event("last", T0 + 9 * DAY)), partition=1)
    assert producer.flush(120) == 0
    with Worker(tmp_path, **on_kafka) as worker:
        finish(worker, 6)
    assert sizes(on_kafka) == [("ann", 10 * HOUR)] * 5 + [("phone", 600)]
    assert output(on_kafka, "rejected") == []


def test_feedback_on_its_topic(on_kafka, tmp_path):
    address, topic = make_topic(on_kafka, 1)
    with Worker(tmp_path, **on_kafka) as worker:
        produce(address, topic, [event("ann", T0, tags=["cars"]), event("bob", T0 + DAY)])
        [session] = eventually(lambda: output(on_kafka, "identifications"))
        ruling = {"user": "ann", "session_id": session["session_id"], "ruling": "intruder"}
        produce(address, f"{topic}.feedback", [b"[", ruling])
        eventually(lambda: worker.metric("feedback_total"))
        assert worker.stop() == 0
    assert [record["pattern"] for record in output(on_kafka, "interests") if record["tag"] == "cars"] == ["C1", None]
    assert [record["reason"] for record in output(on_kafka, "rejected")] == ["bad_control"]


def test_records_that_an_older_redis_needs_and_kafka_has_dropped_stop_the_worker(on_kafka, tmp_path):
    address, topic = make_topic(on_kafka, 1)
    client = redis.Redis.from_url(on_kafka["redis"])
    admin = AdminClient({"bootstrap.servers": address})
    with Worker(tmp_path, **on_kafka) as worker:
        produce(address, topic, [event("ann", T0)])
        eventually(lambda: all(1 in one.cursors.values() for one in read_checkpoints(RedisStore(on_kafka["redis"]), 8)))
        assert worker.stop() == 0
        older = {key: client.dump(key) for key in client.scan_iter()}
        produce(address, topic, [event("ann", T0)] * 3)
        worker.start()
        eventually(lambda: worker.metric("events_total") == 3)
        worker.process.send_signal(signal.SIGSTOP)
        drops = [TopicPartition(topic, 0, 3)] + [TopicPartition(f"{topic}.packed", one, -1) for one in range(8)]
        for dropped in admin.delete_records(drops).values():
            dropped.result()
        client.flushall()
        for key, value in older.items():
            client.restore(key, 0, value)
        worker.process.send_signal(signal.SIGCONT)
        assert worker.process.wait(120) == 1
        assert "no longer has the records from offset 1 to 2" in worker.log.read_text().splitlines()[-1]
    with Worker(tmp_path, **on_kafka, skip_lost=True) as worker:
        produce(address, topic, [event("bob", T0 + DAY)])
        finish(worker, 1)
    assert sizes(on_kafka) == [("ann", 2)]


@pytest.mark.parametrize("server", ["kafka", "redis"])
def test_an_unreachable_server_is_one_sentence(on_kafka, server):
    address = f"127.0.0.1:{free_port()}"
    wrong = {"kafka": address} if server == "kafka" else {"redis": f"redis://:hunter2@{address}"}
    done = clickprint("serve", check=False, **on_kafka | wrong)
    *logged, sentence = done.stderr.splitlines()
    assert (done.returncode, sentence.startswith("Error: "), address in sentence) == (1, True, True), done.stderr
    assert ["ConnectionRefusedError" in line for line in logged] == [True] * (server == "kafka")  # Its client's cause.
    assert "hunter2" not in done.stderr


def test_an_open_transaction_is_waited_for(on_kafka, tmp_path):
    address, topic = make_topic(on_kafka, 2)
    producer = Producer({"bootstrap.servers": address, "transactional.id": topic, "transaction.timeout.ms": 300_000})
    producer.init_transactions()
    for partition in 0, 1:
        producer.begin_transaction()
        producer.produce(topic, json.dumps(event("ann", T0)), partition=partition)
        producer.commit_transaction() if partition == 0 else producer.flush()
    with Worker(tmp_path, **on_kafka, gap=1, grace=0) as worker:
        eventually(lambda: worker.metric("events_total"))
        time.sleep(5)  # Long enough for silence to close the session, if it counted.
        producer.commit_transaction()
        finish(worker, 1)
    assert sizes(on_kafka) == [("ann", 2)]


def test_an_offset_left_from_an_earlier_packed_topic_stalls_nothing(on_kafka, tmp_path):
    address, packed = make_topic(on_kafka | {"topic": f"{on_kafka['topic_prefix']}.packed"}, 1)
    consumer = Consumer({"bootstrap.servers": address, "group.id": f"{on_kafka['group']}.agents"})
    consumer.commit(offsets=[TopicPartition(packed, 0, 10**9)], asynchronous=False)
    consumer.close()
    with Worker(tmp_path, **on_kafka, partitions=1) as worker:
        produce(address, on_kafka["topic"], [event("ann", T0)] * 3)
        assert eventually(lambda: worker.metric("events_total")) == 3
