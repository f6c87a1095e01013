"""A state folder's output files: their size, their age, and erasure from them."""

import json
import os
import time

import pytest

from clickprint.models.ids import owner_key
from clickprint.models.time import DAY, HOUR
from clickprint.streams.config.settings import Settings
from clickprint.streams.outputs.erasure import Eraser
from clickprint.streams.outputs.files import OLDER_FILES, OutputFiles
from clickprint.streams.outputs.records import Record
from tests.streams.worker.rig import Rig
from tests.workers import Worker, clickprint, eventually, read_lines


def line(**fields):
    return Record(None, json.dumps(fields, separators=(",", ":")).encode())


def age(path, days):
    os.utime(path, (time.time() - days * 86_400,) * 2)


def everything(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir()).lower()


def test_only_so_many_files_are_kept(tmp_path):
    files = OutputFiles(tmp_path, 0.001, 365 * DAY)
    for number in range(30):
        files.append({"interests": [line(number=number, padding="x" * 1000)]})
    kept = [record["number"] for path in sorted(tmp_path.iterdir()) for record in read_lines(path)]
    assert kept == list(range(29 - OLDER_FILES, 30))


def test_nothing_is_kept_much_longer_than_the_retention_time(tmp_path):
    files = OutputFiles(tmp_path, 100, 40 * DAY)
    files.append({"interests": [line(day=0)], "rejected": [line(day=0)]})
    age(tmp_path / "interests.jsonl", 11)
    files.append({"interests": [line(day=11)]})
    files.expire()
    [older] = tmp_path.glob("interests-*")
    for path in older, tmp_path / "rejected.jsonl":
        age(path, 41)
    files.expire()
    assert {path.name: read_lines(path) for path in tmp_path.iterdir()} == {
        "interests.jsonl": [{"day": 11}],
        "rejected.jsonl": [],
    }


@pytest.mark.parametrize(
    "excerpt", ['{"user":"CORP\\\\JSmith"}', "2026-03-02,jsmith@corp.example,", "GET / corp%5cjsmith -", "a,Jo Smith,b"]
)
def test_a_rejected_record_loses_an_excerpt_that_spells_the_name(excerpt):
    lines = [line(reason="no_url", input=text).value for text in (excerpt, "jsmithson")]
    cleaned = Eraser([owner_key("jsmith"), owner_key("Jo Smith")]).clean("rejected", lines)
    assert [json.loads(one)["input"] for one in cleaned] == ["", "jsmithson"]


def test_a_session_that_was_identified_as_the_user_names_nobody_else():
    record = line(user=None, verdict="identified", candidates=[{"user": "ann"}, {"user": "bob"}])
    [cleaned] = Eraser([owner_key("ann")]).clean("identifications", [record.value])
    assert json.loads(cleaned) == {"user": None, "verdict": "unknown", "candidates": [{"user": "bob"}]}


def test_an_audit_record_stays_without_the_name():
    [cleaned] = Eraser([owner_key("ann")]).clean("audit", [line(action="mute", user="ann").value])
    assert json.loads(cleaned) == {"action": "mute"}


@pytest.mark.parametrize("alert_format", ["ocsf", "ecs"])
def test_a_user_leaves_their_own_records_and_other_users(tmp_path, alert_format):
    rig = Rig(Settings(state=tmp_path / "state", alert_format=alert_format)).enrol()
    rig.session(0, "ann", like="gus")
    rig.session(2 * HOUR, "gus", like="bob")
    rig.session(4 * HOUR, "bob", like="bob")
    rig.store.close()
    (folder := tmp_path / "files").mkdir()
    files = OutputFiles(folder, 0.001, 365 * DAY)
    for stream, records in rig.out.items():
        for record in records:
            files.append({stream: [line(**record)]})
    assert any(b"gus" in path.read_bytes() for path in folder.glob("alerts*"))
    files.erase(Eraser([owner_key("gus")]))
    assert b"gus" not in everything(folder)
    left = {
        stream: [one for path in sorted(folder.glob(f"{stream}*")) for one in read_lines(path)] for stream in rig.out
    }
    assert [record["user"] for record in left["identifications"]] == ["ann", "bob"]
    assert len(left["alerts"]) == len(rig.out["alerts"]) // 2
    assert all("ann" in json.dumps(alert) for alert in left["alerts"])


def visit(user, day):
    return {"timestamp": f"2026-03-{day:02d}T09:00:00Z", "url": "https://a.example/", "user": user}


def test_forget_reaches_the_files_by_any_spelling_of_the_name(tmp_path):
    state, names = tmp_path / "state", ["CORP\\JSmith", "CORP\\MJones", "stays"]
    with Worker(tmp_path, state=state, fold_users=True) as worker:
        worker.post([visit(name, day) for day in (1, 2, 3) for name in names] + [{"user": names[0]}])
        eventually(lambda: read_lines(state / "rejected.jsonl"))
        assert "Erased" in clickprint("forget", names[0], state=state).stdout
        assert worker.stop() == 0
    assert "Erased" in clickprint("forget", names[1], state=state).stdout
    assert [name in everything(state) for name in (b"jsmith", b"mjones")] == [False, False]
    assert [record["user"] for record in read_lines(state / "identifications.jsonl")] == ["stays"] * 2


def test_a_user_who_expires_leaves_the_files(tmp_path):
    rig = Rig(Settings(state=tmp_path))
    rig.see(0, user="expires")
    rig.reach(HOUR)
    [partition] = rig.engine.partitions.values()
    partition.files.append({stream: [line(**one) for one in records] for stream, records in rig.out.items()})
    assert b"expires" in (rig.settings.state / "identifications.jsonl").read_bytes()
    rig.wall += rig.settings.retention + 1
    rig.reach(DAY)
    assert b"expires" not in everything(rig.settings.state)
    rig.store.close()
