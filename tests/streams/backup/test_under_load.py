"""A backup of a service that is taking events, restored elsewhere, goes on to the same answers."""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient

from clickprint.models.simulation.traffic import Traffic, as_record
from clickprint.streams.backup import back_up
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.schema import open_store
from tests.chaos.audit import FAREWELL
from tests.streams.kafka.test_kafka import make_topic
from tests.workers import Worker, clickprint, eventually

EVENTS = [as_record(one) for one in Traffic(users=12, days=8, session_pageviews=30, seed=1).pageviews()]
SLICES = [EVENTS[first : first + 100] for first in range(0, len(EVENTS), 100)]


def state(settings):
    """What does not depend on how the events were cut into steps and partitions."""
    with closing(open_store(settings)) as store:
        queries = StateQueries(store)
        checkpoints = queries.checkpoints()
        totals = sum((Counter(one.totals) for one in checkpoints), Counter())
        risks = {account.user: account.risk_state for account in queries.accounts()}
    return {
        "events": {name: count for name, count in totals.items() if name.startswith(("accepted", "skipped", "rej"))},
        "open": sum(one.open_sessions for one in checkpoints),
        "sessions": {user: one.learned + one.held_count + one.refused for user, one in risks.items()},
    }


def finished(settings):
    def probe():
        now = state(settings)
        return now if now["events"].get("accepted", 0) > len(EVENTS) and now["open"] <= 1 else None

    eventually(probe)
    return state(settings)


def feed_and_back_up(feed, settings, path):
    """The backup is taken when a third of the events are fed, and is over before the last slice."""
    under_way, done = Event(), Event()

    def feed_all():
        for number, events in enumerate(SLICES):
            if number == len(SLICES) // 3:
                under_way.set()
            if number == len(SLICES) - 1:
                done.wait(120)
            feed(events)
        feed([FAREWELL])

    with ThreadPoolExecutor(1) as pool:
        feeding = pool.submit(feed_all)
        assert under_way.wait(120)
        eventually(lambda: state(settings)["events"])
        back_up(settings, path)
        done.set()
        feeding.result()


def test_on_kafka_into_another_number_of_partitions(on_kafka, tmp_path):
    address, topic = make_topic(on_kafka, 1)
    producer = Producer({"bootstrap.servers": address})

    def feed(events):
        for event in events:
            producer.produce(topic, json.dumps(event))
        assert producer.flush(120) == 0
        time.sleep(0.05)  # So that the events keep coming for some seconds.

    old, new = Settings(redis=on_kafka["redis"]), Settings(redis=on_kafka["redis"][:-1] + "1")
    with Worker(tmp_path, **on_kafka, partitions=4) as worker:
        feed_and_back_up(feed, old, tmp_path / "backup")
        expected = finished(old)
        assert worker.stop() == 0
    clickprint("restore", tmp_path / "backup", "--redis", new.redis, "--partitions", 3)
    assert 0 < state(new)["events"]["accepted"] < len(EVENTS)
    admin = AdminClient({"bootstrap.servers": address})
    admin.delete_topics([packed := f"{topic}.packed"])[packed].result()
    eventually(lambda: packed not in admin.list_topics().topics)
    with Worker(tmp_path, **on_kafka | {"redis": new.redis}):
        assert finished(new) == expected


def test_by_itself(tmp_path):
    old, new = Settings(state=tmp_path / "old"), Settings(state=tmp_path / "new")
    with Worker(tmp_path, state=old.state) as worker:
        feed_and_back_up(worker.post, old, tmp_path / "backup")
        expected, users = finished(old), worker.request("GET", "/v1/users")[1]
    clickprint("restore", tmp_path / "backup", "--state", new.state)
    requests, part = divmod(state(new)["events"]["accepted"], 100)
    assert (0 < requests < len(SLICES), part) == (True, 0)
    with Worker(tmp_path, state=new.state) as worker:
        for events in *SLICES[requests:], [FAREWELL]:
            worker.post(events)
        assert finished(new) == expected
        again = json.loads(worker.request("GET", "/v1/users")[1])
    # Any restart moves a score by some 1e-8.
    assert again == json.loads(users, parse_float=lambda text: pytest.approx(float(text), rel=1e-4, abs=1e-5))
