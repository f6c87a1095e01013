"""The benchmarks give a figure only for the right sessions."""

import json
from types import SimpleNamespace

import pytest

from benchmarks import race
from benchmarks.contenders import Service
from benchmarks.processes import BenchmarkError
from benchmarks.workloads import GAP, Event, Lap

LAP = Lap([Event(time, "ann", "a.example") for time in (0, GAP, 2 * GAP + 1000)])
FIRST = {"user": "ann", "start": "1970-01-01T00:00:00Z", "end": "1970-01-01T00:30:00Z", "pageviews": 2}
SECOND = {"user": "ann", "start": 3_600_001, "end": 3_600_001, "pageviews": 1}


def referee(*sessions):
    batches = iter([[("sink", json.dumps(session), 0)] for session in sessions])
    topics = SimpleNamespace(sink="sink", receive=lambda timeout: next(batches, []))
    return race.Referee(LAP, topics, Service([]))


def test_the_right_sessions_pass_in_either_spelling_of_time():
    judge = referee(SECOND, FIRST)
    judge.wait()
    assert not judge.awaited


def test_a_wrong_count_fails():
    with pytest.raises(BenchmarkError, match="not in the input"):
        referee(FIRST | {"pageviews": 3}, SECOND).wait()


def test_a_missing_session_fails(monkeypatch):
    monkeypatch.setattr(race, "STALL_TIMEOUT", 0.05)
    with pytest.raises(BenchmarkError, match="1 of 2 sessions missing"):
        referee(FIRST).wait()
