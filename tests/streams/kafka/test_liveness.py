"""A worker says when it does not work, and mends itself where it can."""

import os
import select
import signal

import pytest
import redis

from benchmarks.processes import family
from deploy.local.kafka import Kafka
from deploy.local.redis import Redis, Sentinel, Valkey
from deploy.local.server import HOST, free_port
from tests.streams.kafka.test_kafka import DAY, T0, event, finish, sizes
from tests.workers import Worker, eventually, produce


def intake_of(worker):
    [pid] = set(family(worker.process)) - {worker.process.pid}
    return os.pidfd_open(pid)


def has_ended(pidfd):
    return bool(select.select([pidfd], [], [], 120)[0])


def test_a_worker_and_its_intake_process_end_together(on_kafka, tmp_path):
    with Worker(tmp_path, **on_kafka) as worker:
        signal.pidfd_send_signal(intake_of(worker), signal.SIGKILL)
        assert worker.process.wait(120) == 1
        assert "The intake process has ended" in worker.log.read_text()
        intake = intake_of(worker.start())
        worker.kill()
        assert has_ended(intake)


def test_a_frozen_intake_is_reported_and_replaced_and_dies_with_its_worker(on_kafka, tmp_path):
    with Worker(tmp_path, **on_kafka, partitions=1) as worker:
        signal.pidfd_send_signal(frozen := intake_of(worker), signal.SIGSTOP)
        eventually(lambda: worker.request("GET", "/readyz") == (503, "The intake process does not answer.\n"))
        produce(on_kafka["kafka"], on_kafka["topic"], [event("ann", T0)] * 3)
        assert has_ended(frozen)
        assert eventually(lambda: worker.metric("events_total")) == 3
        signal.pidfd_send_signal(frozen := intake_of(worker), signal.SIGSTOP)
        worker.kill()
        assert has_ended(frozen)


def test_the_gauges_show_an_outage_in_which_no_pack_arrives(on_kafka, launch, tmp_path):
    kafka, store = launch(Kafka), launch(Redis)
    with Worker(tmp_path, **on_kafka | {"kafka": kafka.address, "redis": store.url}, partitions=2) as worker:
        eventually(lambda: worker.metric("partitions") == 2)
        kafka.kill()
        eventually(lambda: worker.metric("partitions") == 0)
        eventually(lambda: not worker.ready())
        assert worker.metric("store_up") == 1
        store.kill()
        eventually(lambda: worker.metric("store_up") == 0)
        store.start()
        eventually(lambda: worker.metric("store_up") == 1)


def test_variables_that_faust_would_read_change_nothing(on_kafka, tmp_path, monkeypatch):
    variables = {"APP_VERSION": "1.2.3", "WEB_PORT": "tcp://127.0.0.1:80", "DJANGO_SETTINGS_MODULE": "site.settings"}
    for name, value in (variables | {"BROKER_URL": f"kafka://{HOST}:{free_port()}"}).items():
        monkeypatch.setenv(name, value)
    with Worker(tmp_path, **on_kafka, partitions=1) as worker:
        worker.post([event("ann", T0)])
        assert eventually(lambda: worker.metric("events_total")) == 1


@pytest.mark.parametrize("kind", [Redis, Valkey])
def test_a_failover_by_sentinel_loses_and_doubles_nothing(kind, on_kafka, launch, tmp_path):
    primary = launch(kind, password="s3cret", config={"repl-diskless-sync-delay": 0})
    replica = launch(kind, password="s3cret", config={"replicaof": f"{HOST} {primary.port}", "masterauth": "s3cret"})
    eventually(lambda: redis.Redis.from_url(replica.url).info("replication")["master_link_status"] == "up")
    sentinel = launch(Sentinel, primary=primary, password="other-s3cret")
    eventually(lambda: "+slave" in sentinel.log.read_text())
    with Worker(tmp_path, **on_kafka | {"redis": sentinel.url}, partitions=2) as worker:
        produce(on_kafka["kafka"], on_kafka["topic"], [event("ann", T0 + second) for second in range(50)])
        eventually(lambda: worker.metric("events_total") == 50)
        primary.kill()
        worker.post([event("ann", T0 + second) for second in range(50, 100)])
        eventually(lambda: worker.metric("events_total") >= 100)
        produce(on_kafka["kafka"], on_kafka["topic"], [event("bob", T0 + DAY)])
        finish(worker, 1)
    assert set(sizes(on_kafka)) - {("bob", 1)} == {("ann", 100)}
    assert redis.Redis.from_url(replica.url).info("replication")["role"] == "master"
    assert "s3cret" not in worker.log.read_text()
