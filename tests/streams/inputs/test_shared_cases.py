"""The logs in ../shared/cases/inputs, through the command that users run."""

import json
from datetime import datetime
from pathlib import Path

import pytest
from click.testing import CliRunner

from clickprint.streams.cli.commands.replay import replay
from tests.streams.inputs.reading import body

FOLDER = Path(__file__).parents[4] / "shared/cases/inputs"
CASES = json.loads((FOLDER / "expected.json").read_text()) if FOLDER.exists() else []


@pytest.mark.skipif(not CASES, reason="../shared/cases/inputs is absent")
@pytest.mark.parametrize("case", CASES, ids=[case["file"] for case in CASES])
def test_sessions_and_pages(case, tmp_path):
    log = FOLDER / case["file"]
    result = CliRunner().invoke(replay, [str(log), *case["flags"], "--out", str(tmp_path)], catch_exceptions=False)
    assert result.exit_code == 0 and not (tmp_path / "rejected.jsonl").read_text()
    found = [json.loads(line) for line in (tmp_path / "identifications.jsonl").read_text().splitlines()]
    sessions = [[one["user"], one["client"], one["start"], one["end"], one["pageviews"]] for one in found]
    assert sorted(sessions, key=lambda session: datetime.fromisoformat(session[2])) == case["sessions"]
    if "pages" in case:
        assert [view.page for view in body(log.read_bytes(), format=case["flags"][1]).pageviews] == case["pages"]
