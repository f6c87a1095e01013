"""The whole service on real traffic."""

import csv
import gzip
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import pytest

from tests.workers import Worker, clickprint, consume, eventually, final_interests, read_lines, sessions_of

LOG = Path(__file__).parents[4] / "shared/data/proxy75.csv.gz"

pytestmark = pytest.mark.skipif(not LOG.exists(), reason="../shared/data/proxy75.csv.gz is absent")


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    out = tmp_path_factory.mktemp("replayed")
    clickprint("replay", LOG, "--out", out)
    return sessions_of(read_lines(out / "identifications.jsonl")), final_interests(read_lines(out / "interests.jsonl"))


def test_replay_gives_the_sessions_of_a_group_by(replayed):
    times, expected = defaultdict(list), []
    with gzip.open(LOG, "rt") as file:
        for row in csv.DictReader(file):
            times[row["user"]].append(datetime.fromisoformat(row["timestamp"]))
    for user, moments in times.items():
        groups = []
        for moment in sorted(moments):
            if not groups or (moment - groups[-1][-1]).total_seconds() > 1800:
                groups.append([])
            groups[-1].append(moment)
        expected += [(user, None, f"{one[0].isoformat()}Z", f"{one[-1].isoformat()}Z", len(one)) for one in groups]
    assert sorted(replayed[0].values()) == sorted(expected)


def test_two_workers_give_what_replay_gives(replayed, on_kafka, tmp_path):
    sessions, interests = replayed
    address, prefix = on_kafka["kafka"], on_kafka["topic_prefix"]
    with Worker(tmp_path, **on_kafka) as first, Worker(tmp_path, **on_kafka) as second:
        workers = first, second
        eventually(lambda: all(worker.metric("partitions") == 4 for worker in workers))
        clickprint("send", LOG, **on_kafka)
        eventually(lambda: sum(worker.metric("events_total") for worker in workers) >= 699_707, 300)
        first.post([{"client": "next-year", "timestamp": "2015-01-01T00:00:00Z", "url": "a.example"}])
        eventually(lambda: sum(worker.metric("sessions_total") for worker in workers) >= len(sessions))
        assert all(worker.metric("sessions_total") for worker in workers)
        assert [worker.stop() for worker in workers] == [0, 0]
    identifications = consume(address, f"{prefix}.identifications")
    assert sessions_of(identifications) == sessions
    assert len(identifications) == len(sessions)
    assert final_interests(consume(address, f"{prefix}.interests")) == interests
    assert consume(address, f"{prefix}.rejected") == []
