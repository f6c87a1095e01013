"""A store and all who write to it agree on --item-key."""

import shutil
from pathlib import Path

import pytest

from clickprint import ClickprintError, Detector
from tests.streams.api.sample import run, view
from tests.workers import Worker, clickprint, eventually, write_lines

KEY, OTHER_KEY = "0123456789abcdef" * 2, "fedcba9876543210" * 2
VIEW = view("09:00", url="https://shop.example/p/483920")


@pytest.mark.parametrize(
    ("stored", "given", "cause"),
    [(KEY, None, "has none. Give"), (KEY, OTHER_KEY, "another --item-key"), (None, KEY, "Leave the key out")],
)
def test_another_key_is_refused(tmp_path, stored, given, cause):
    Detector(item_key=stored).save(tmp_path)
    with pytest.raises(ClickprintError, match=f"{tmp_path}.*{cause}"):
        Detector.open(tmp_path, item_key=given)
    Detector.open(tmp_path, item_key=stored)


def test_a_store_of_format_1_takes_its_first_writers_key(tmp_path):
    shutil.copy(Path(__file__).with_name("format-1.sqlite"), tmp_path / "state.sqlite")
    Detector.open(tmp_path)
    Detector.open(tmp_path, item_key=KEY).save(tmp_path)
    with pytest.raises(ClickprintError, match="has none"):
        Detector.open(tmp_path)


def test_every_way_in_hashes_alike_and_only_those_need_the_key(tmp_path):
    first, state, backup = tmp_path / "first", tmp_path / "state", tmp_path / "backup"
    log = write_lines(tmp_path / "log.jsonl", [VIEW])
    clickprint("replay", log, "--out", tmp_path / "out", state=first, item_key=KEY)
    clickprint("backup", backup, state=first)
    clickprint("restore", backup, state=state)
    assert run(Detector.open(state, item_key=KEY), VIEW).skipped == {"repeat": 1}
    assert "has none" in clickprint("serve", state=state, port=0, check=False).stderr
    with Worker(tmp_path, state=state, item_key=KEY, log_level="debug") as worker:
        refused = clickprint("send", log, to=worker.url, check=False)
        assert refused.returncode == 1 and "without --item-key" in refused.stderr
        clickprint("send", log, to=worker.url, item_key=KEY)
        worker.post([VIEW])
        eventually(lambda: worker.metric('skipped_events_total{reason="repeat"') == 2, 30)
        assert worker.stop() == 0
    assert "Erased" in clickprint("forget", "ann", state=state).stdout
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
