"""Traffic for the detector's tests."""

import json

from click.testing import CliRunner

from clickprint import Results
from clickprint.models.simulation.traffic import Traffic, as_record
from clickprint.streams.cli.commands.replay import replay

_ROWS = list(map(as_record, Traffic(users=6, days=12, session_pageviews=8, anonymous=0.1).pageviews()))
_SWAP, _TAKEN_AT = {"u0": "u1", "u1": "u0"}, len(_ROWS) * 3 // 4
# Towards the end two users take each other's accounts, which raises alerts.
ROWS = _ROWS[:_TAKEN_AT] + [
    row | {"user": _SWAP[row["user"]]} if row.get("user") in _SWAP else row for row in _ROWS[_TAKEN_AT:]
]


def view(time, user="ann", **fields):
    return {"timestamp": f"2026-03-02T{time}Z", "url": "https://shop.example/", "user": user} | fields


def run(detector, *calls):
    results = Results()
    for call in calls:
        results += detector.process(call)
    return results + detector.flush()


def run_replay(rows, folder, *flags):
    """The command's outputs, by stream."""
    (folder / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    done = CliRunner().invoke(replay, [str(folder / "log.jsonl"), "--out", str(folder / "out"), *map(str, flags)])
    assert done.exit_code == 0, done.output
    return {path.stem: list(map(json.loads, path.read_text().splitlines())) for path in (folder / "out").iterdir()}
