"""The service by itself."""

import resource
import socket

import pytest

from clickprint.streams.config.settings import Settings
from tests.chaos.audit import FAREWELL, audit
from tests.chaos.traffic import flawed_input
from tests.workers import Worker, clickprint, eventually, read_lines

EVENT = {"timestamp": "2026-03-02T09:15:00Z", "url": "https://a.example/?secret=1", "user": "ann"}
STREAMS = "identifications", "interests", "rejected"


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


def test_what_was_answered_survives_kills_and_a_full_disk(state, tmp_path):
    values = flawed_input(seed=2, days=8)
    bodies = [b"\n".join(values[at : at + 1000]) for at in range(0, len(values), 1000)]
    assert len(bodies) > 7, "Every fault below must strike before the last request."
    with Worker(tmp_path, state=state) as worker:
        for number, body in enumerate(bodies):
            if number == 4:
                _, unlimited = resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE)
                resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE, (1000, unlimited))
                status, text = worker.request("POST", "/v1/pageviews", body)
                assert (status, "Cannot use the state folder" in text) == (503, True)
                resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
            assert worker.request("POST", "/v1/pageviews", body)[0] == 202
            if number in (1, 6):
                worker.kill()
                with (state / "interests.jsonl").open("a") as file:
                    file.write('{"user": "u1", "ta')
                worker.start()
        worker.post([FAREWELL])
        assert worker.stop() == 0
    outputs = {stream: read_lines(state / f"{stream}.jsonl") for stream in STREAMS}
    assert audit(values, outputs, Settings(state=state), tmp_path)["sessions"] > 100


def test_one_event_and_then_silence_closes_once(state, tmp_path):
    with Worker(tmp_path, state=state, gap=1, grace=0.2) as worker:
        worker.post([EVENT])
        eventually(lambda: worker.metric("sessions_total"))
        worker.post([EVENT])
        assert worker.stop() == 0
    assert [record["pageviews"] for record in read_lines(state / "identifications.jsonl")] == [1]
    assert read_lines(state / "rejected.jsonl") == []


def test_a_stop_closes_no_session_and_a_second_process_is_refused(state, tmp_path):
    (tmp_path / "log.jsonl").write_text("")
    with Worker(tmp_path, state=state) as worker:
        worker.post([EVENT])
        for command in ["serve", "--port", 0], ["replay", tmp_path / "log.jsonl", "--out", tmp_path / "out"]:
            done = clickprint(*command, state=state, check=False)
            assert (done.returncode, done.stderr.count("\n")) == (1, 1)
            assert "Another clickprint process" in done.stderr
        assert worker.stop() == 0
        assert read_lines(state / "identifications.jsonl") == []
        worker.start().post([EVENT, FAREWELL])
        assert worker.stop() == 0
    assert [record["pageviews"] for record in read_lines(state / "identifications.jsonl")] == [2]


def test_a_port_in_use_is_one_sentence(state):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = clickprint("serve", state=state, port=port, check=False)
    assert (done.returncode, done.stderr.count("\n"), str(port) in done.stderr) == (1, 1, True)
