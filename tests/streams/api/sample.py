"""Traffic for the detector's tests."""

import pytest
from click.testing import CliRunner

from clickprint import Results
from clickprint.models.simulation.traffic import Traffic, as_record
from clickprint.streams.cli.commands.replay import replay
from tests.workers import read_lines, write_lines

_ROWS = list(map(as_record, Traffic(users=6, days=12, session_pageviews=8, anonymous=0.1).pageviews()))
_SWAP, _TAKEN_AT = {"u0": "u1", "u1": "u0"}, len(_ROWS) * 3 // 4
# Towards the end two users take each other's accounts, which raises alerts.
ROWS = _ROWS[:_TAKEN_AT] + [
    row | {"user": _SWAP[row["user"]]} if row.get("user") in _SWAP else row for row in _ROWS[_TAKEN_AT:]
]


def view(time, user="ann", **fields):
    return {"timestamp": f"2026-03-02T{time}Z", "url": "https://shop.example/", "user": user} | fields


def nearly(value):
    """The last digits of a score depend on the processor, and on which sessions were scored together."""
    if isinstance(value, dict):
        return {name: nearly(one) for name, one in value.items()}
    if isinstance(value, list):
        return list(map(nearly, value))
    return pytest.approx(value, abs=1e-4) if isinstance(value, float) else value


def run(detector, *calls):
    results = Results()
    for call in calls:
        results += detector.process(call)
    return results + detector.flush()


def run_replay(rows, folder, *flags):
    """The command's outputs, by stream."""
    log = write_lines(folder / "log.jsonl", rows)
    done = CliRunner().invoke(replay, [str(log), "--out", str(folder / "out"), *map(str, flags)])
    assert done.exit_code == 0, done.output
    return {path.stem: read_lines(path) for path in (folder / "out").iterdir()}
