"""clickprint as users run it: commands and workers in processes of their own."""

import json
import os
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import suppress

from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition

from deploy.local.server import free_port

CLICKPRINT = [sys.executable, "-m", "clickprint.streams"]


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CLICKPRINT_")}
    return inherited | {f"CLICKPRINT_{name.upper()}": str(value) for name, value in settings.items()}


def clickprint(*arguments, check=True, **settings):
    done = subprocess.run(
        [*CLICKPRINT, *map(str, arguments)], capture_output=True, text=True, env=environment(**settings), timeout=200
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def eventually(probe, seconds=120):
    """The first result that is true. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, f"still {result!r} after {seconds} s"
        time.sleep(0.1)
    return result


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


class Worker:
    """`clickprint serve`, with its settings as variables."""

    def __init__(self, folder, **settings):
        port = settings.setdefault("port", free_port())
        self.url, self.log, self.settings = f"http://127.0.0.1:{port}", folder / f"worker-{port}.log", settings
        self.process = None

    def start(self, wait=True):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*CLICKPRINT, "serve"], stdout=log, stderr=log, env=environment(**self.settings)
            )
        if wait:
            eventually(self.ready)
        return self

    def ready(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(OSError):
            return self.request("GET", "/readyz")[0] == 200

    def request(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.settings['token']}"} if "token" in self.settings else {}
        try:
            with urllib.request.urlopen(urllib.request.Request(self.url + path, body, headers, method=method)) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def post(self, records):
        status, text = self.request("POST", "/v1/pageviews", "\n".join(map(json.dumps, records)).encode())
        assert status == 202, text
        return json.loads(text)

    def metric(self, name):
        """The sum of the series whose name and labels start so."""
        lines = self.request("GET", "/metrics")[1].splitlines()
        return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(f"clickprint_{name}"))

    def stop(self, how=signal.SIGTERM):
        if self.process and self.process.poll() is None:
            self.process.send_signal(how)
        return self.process and self.process.wait(60)

    def kill(self):
        self.stop(signal.SIGKILL)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.kill()


def produce(address, topic, values, keys=None, **config):
    """One value a record, by librdkafka. Bytes and None go as they are, and anything else as JSON."""
    producer = Producer({"bootstrap.servers": address, "enable.idempotence": True, **config})
    for number, value in enumerate(values):
        value = value if value is None or isinstance(value, bytes) else json.dumps(value).encode()
        producer.produce(topic, value, keys and keys[number])
        if number % 50_000 == 49_999:
            producer.flush(120)
    assert producer.flush(120) == 0


def consume(address, topic, **config):
    """All that a topic holds now, as JSON, in order within each partition."""
    settings = {"bootstrap.servers": address, "group.id": "tests", "enable.auto.commit": False, **config}
    consumer = Consumer(settings | {"enable.partition.eof": True, "fetch.wait.max.ms": 10})
    try:
        left = set(consumer.list_topics(topic, 60).topics[topic].partitions)
        consumer.assign([TopicPartition(topic, partition, 0) for partition in left])
        records = []
        while left:
            message = consumer.poll(60)
            if not message.error():
                records.append(json.loads(message.value()))
            elif message.error().code() == KafkaError._PARTITION_EOF:
                left.discard(message.partition())
        return records
    finally:
        consumer.close()


def sessions_of(identifications):
    fields = ("user", "client", "start", "end", "pageviews")
    return {record["session_id"]: tuple(record[name] for name in fields) for record in identifications}


def final_interests(interests):
    return {(record["user"], record["tag"]): record["pattern"] for record in interests}
