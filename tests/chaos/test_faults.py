"""Every fault in one seeded run. CLICKPRINT_CHAOS=long makes it the long one."""

import os
import random
import socket

import pytest

from clickprint.streams.config.settings import Settings
from deploy.local.server import HOST
from tests.chaos.audit import FAREWELL, audit
from tests.chaos.cluster import FAULTS, Cluster
from tests.chaos.hostile import page_call
from tests.chaos.traffic import late_input
from tests.workers import consume, eventually

KILLS, ROUNDS, DAYS = (50, 2, 240) if os.environ.get("CLICKPRINT_CHAOS") == "long" else (2, 1, 30)
SEED = int(os.environ.get("CLICKPRINT_CHAOS_SEED", "1"))


@pytest.fixture
def nowhere():
    with socket.socket() as refusing:
        refusing.bind((HOST, 0))
        yield refusing.getsockname()[1]


@pytest.mark.timeout(3600)
def test_nothing_is_lost_or_counted_twice(launch, nowhere, tmp_path, capsys, monkeypatch):
    for name in "APP_VERSION", "WEB_PORT", "BROKER_URL":  # Faust would read these.
        monkeypatch.setenv(name, f"kafka://{HOST}:{nowhere}")
    faults = [Cluster.kill_a_worker] * KILLS + FAULTS * ROUNDS
    random.Random(SEED).shuffle(faults)
    values, unseen = late_input(SEED, DAYS)
    size = len(values) // (2 * len(faults) + 2 * ROUNDS)
    slices = [values[at : at + size] for at in range(0, len(values), size)]
    with Cluster(launch, tmp_path, slices, SEED, nowhere) as cluster:
        for fault in faults:
            print(fault.__name__, flush=True)
            fault(cluster)
            cluster.settle()
        cluster.slices.append([page_call(None, FAREWELL["timestamp"]) | {"anonymousId": "farewell"}])
        while cluster.slices:
            cluster.feed()
        cluster.settle()
        eventually(lambda: sum(checkpoint.open_sessions for checkpoint in cluster.checkpoints()) == 1)
        assert [worker.stop() for worker in cluster.workers[:2]] == [0, 0]
        assert not any("Traceback" in worker.log.read_text() for worker in cluster.workers)
    streams = "identifications", "interests", "rejected"
    outputs = {stream: consume(cluster.kafka.address, f"clickprint.{stream}") for stream in streams}
    settings = Settings(redis=cluster.redis.url, format="segment")
    figures = audit(cluster.values[:-1], outputs, settings, tmp_path, cluster.late_users, unseen)
    with capsys.disabled():
        print(f"\n{KILLS} kills and {len(faults) - KILLS} other faults: {figures}")
