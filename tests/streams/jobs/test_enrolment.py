"""`replay` into a store, `serve` from it, and `forget`, on both stores."""

import json
from collections import Counter

import pytest
import redis

from clickprint.models.simulation.traffic import START, Traffic, as_record
from clickprint.models.time import DAY, SECOND
from tests.chaos.audit import FAREWELL
from tests.workers import Worker, clickprint, consume, eventually, read_lines, write_lines

PAGEVIEWS = list(Traffic(users=8, days=24, seed=3).pageviews())
HISTORY = [as_record(pageview) for pageview in PAGEVIEWS if pageview.time < START + 20 * DAY]
LIVE = [as_record(pageview) for pageview in PAGEVIEWS[len(HISTORY) :]]


@pytest.fixture(params=["redis", "sqlite"])
def service(request, tmp_path):
    return request.getfixturevalue("on_kafka") if request.param == "redis" else {"state": tmp_path / "state"}


def store_of(service):
    return {name: service[name] for name in ("state", "redis") if name in service}


def enrol(records, service, tmp_path, **options):
    log = write_lines(tmp_path / "history.jsonl", records)
    return clickprint("replay", log, "--out", tmp_path / "out", **store_of(service), **options)


def published(service, stream):
    if "state" in service:
        return read_lines(service["state"] / f"{stream}.jsonl")
    return consume(service["kafka"], f"{service['topic_prefix']}.{stream}")


def play(worker, records):
    """Post, and wait until all of it is in the store."""
    before = worker.metric("events_total")
    worker.post(records)
    eventually(lambda: worker.metric("events_total") == before + len(records))


def test_enrolled_history_is_used_at_once_and_survives_a_restart(service, tmp_path):
    enrol(HISTORY, service, tmp_path)
    assert f"{len(HISTORY):,} skipped" in enrol(HISTORY, service, tmp_path).stdout
    last = PAGEVIEWS[len(HISTORY) - 1]
    follower = HISTORY[-1] | {"timestamp": last.time // 1000 + SECOND // 1000}
    with Worker(tmp_path, **service) as worker:
        assert "Another clickprint process" in enrol(HISTORY, service, tmp_path, check=False).stderr
        play(worker, [*HISTORY[-500:], follower, *LIVE[:300]])
        assert worker.metric('skipped_events_total{reason="repeat"}') == 500
        assert worker.stop() == 0
        play(worker.start(), [*LIVE[300:], FAREWELL])
        eventually(lambda: worker.metric("open_sessions") == 1)
        assert worker.stop() == 0
    sessions = published(service, "identifications")
    assert sum(session["pageviews"] for session in sessions) == len(LIVE) + 1
    assert not published(service, "rejected")
    assert Counter(session["verdict"] for session in sessions)["match"] > 0.9 * len(sessions)
    assert sum(session["candidates"][0]["user"] == session["user"] for session in sessions) > 0.6 * len(sessions)
    assert f"{len(LIVE):,} skipped" in enrol(LIVE, service, tmp_path).stdout


def stored_bytes(service):
    if "state" in service:
        return b"".join(path.read_bytes() for path in service["state"].glob("state.sqlite*"))
    client = redis.Redis.from_url(service["redis"])
    hashes = [client.hgetall(key) for key in client.scan_iter() if client.type(key) == b"hash"]
    return b"".join(field + value for one in hashes for field, value in one.items())


def test_a_user_is_forgotten_at_rest_and_while_the_service_runs(service, tmp_path):
    def renamed(records):
        return [record | {"user": "person-" + record["user"]} for record in records]

    enrol(renamed(HISTORY), service, tmp_path)
    assert "Erased" in clickprint("forget", "person-u1", **store_of(service)).stdout
    with Worker(tmp_path, **service) as worker:
        play(worker, renamed(HISTORY[:2000]))
        assert "Erased" in clickprint("forget", "person-u2", **store_of(service)).stdout
        assert "Erased" in clickprint("forget", "person-u3", "--to", worker.url).stdout
        assert "Nothing" in clickprint("forget", "person-u3", "--to", worker.url).stdout
        eventually(lambda: worker.metric("known_users") == 5)
        play(worker, [*renamed(LIVE), FAREWELL])
        eventually(lambda: worker.metric("open_sessions") == 1)
        assert worker.stop() == 0
    enrol(renamed(HISTORY), service, tmp_path)
    left, stored = json.dumps(published(service, "identifications")).encode(), stored_bytes(service)
    for number in range(8):
        name = b"person-u%d" % number
        assert (name in left, name in stored) == (number not in (1, 2, 3),) * 2


def test_a_replay_that_rejects_most_enrols_nobody(tmp_path):
    store = {"state": tmp_path / "state"}
    unnamed = [
        {"uid": record["user"], "timestamp": record["timestamp"], "url": "a.example"} for record in HISTORY[1:99]
    ]
    records = [HISTORY[0], *unnamed, HISTORY[99]]
    assert enrol(records, store, tmp_path, check=False).returncode == 1
    assert "100 pageviews" in enrol(records, store, tmp_path, field_map="user=uid|user").stdout
