import json
import time
from contextlib import closing
from itertools import pairwise

import pytest

from clickprint import ClickprintError, Detector, Results
from clickprint.streams.stores.sqlite import SqliteStore
from deploy.local.worker import Worker
from tests.streams.api.sample import ROWS, run, run_replay, view


def test_saving_and_opening_is_like_never_stopping(tmp_path):
    whole, resumed, detector = run(Detector(), ROWS), Results(), Detector()
    for first, last in pairwise([*range(0, len(ROWS), 199), len(ROWS)]):
        resumed += detector.process(ROWS[first:last])
        detector.save(tmp_path)
        detector = Detector.open(tmp_path)
    resumed += detector.flush()
    for ours, expected in zip(resumed.identifications, whole.identifications, strict=True):
        assert (ours.session_id, ours.pageviews) == (expected.session_id, expected.pageviews)
        assert (ours.verdict, ours.risk) == (expected.verdict, pytest.approx(expected.risk, abs=1e-4))
    assert [one.metadata.uid for one in resumed.alerts] == [one.metadata.uid for one in whole.alerts] != []


def test_it_goes_on_from_replay(tmp_path):
    half = len(ROWS) // 2
    run_replay(ROWS[:half], tmp_path, "--state", tmp_path / "state", "--timezone", "Europe/Paris")
    results = run(Detector.open(tmp_path / "state"), ROWS)
    assert results.skipped == {"repeat": half}
    assert "enrolling" not in {one.verdict for one in results.identifications}
    with pytest.raises(ClickprintError, match="--timezone Europe/Paris"):
        Detector.open(tmp_path / "state", timezone="UTC")
    Detector.open(tmp_path / "state", timezone=None)


@pytest.mark.timeout(120)
def test_serve_closes_a_session_that_was_saved_open(tmp_path):
    detector = Detector(gap="1s", grace=0)
    detector.process(view("09:00"))
    detector.save(tmp_path / "state")
    output = tmp_path / "state/identifications.jsonl"
    with Worker(tmp_path, ["serve", "--state", "state", "--gap", "1s", "--grace", "0"]) as worker:
        while not (output.exists() and "\n" in output.read_text()):
            assert worker.process.poll() is None, worker.log.read_text()
            time.sleep(0.1)
    assert json.loads(output.read_text())["start"] == "2026-03-02T09:00:00Z"
    assert not Detector.open(tmp_path / "state").flush().identifications
    with pytest.raises(ClickprintError, match="has not seen"):
        detector.save(tmp_path / "state")


def test_a_save_replaces_no_other_work_unless_told_to(tmp_path):
    first, second = Detector(), Detector()
    first.process(view("09:00"))
    first.save(tmp_path)
    first.save(tmp_path)
    with pytest.raises(ClickprintError, match="has not seen"):
        second.save(tmp_path)
    assert Detector.open(tmp_path).flush().identifications
    second.save(tmp_path, overwrite=True)
    assert not Detector.open(tmp_path).flush().identifications


def test_only_a_save_changes_the_folder(tmp_path):
    Detector().save(tmp_path)
    Detector.open(tmp_path, fold_users=True)
    [session] = run(Detector.open(tmp_path), view("09:00", "Ann")).identifications
    assert session.user == "Ann"


def test_a_folder_in_use_is_refused(tmp_path):
    with closing(SqliteStore(tmp_path)) as store, store.held(1), pytest.raises(ClickprintError, match="Another"):
        Detector().save(tmp_path, overwrite=True)


def test_opening_a_folder_with_no_state_is_an_error(tmp_path):
    with pytest.raises(ClickprintError, match="no clickprint state"):
        Detector.open(tmp_path / "absent")
