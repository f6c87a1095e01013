"""What a partition does with events and with the ranges that packs cover."""

import pytest
from msgspec import msgpack

from clickprint.models.records import Pageview
from clickprint.models.sessions.open_session import LONGEST
from clickprint.models.sessions.progress import Progress
from clickprint.models.time import DAY, HOUR, MINUTE
from clickprint.streams.stores.base import StoreUnavailable
from clickprint.streams.worker import packs
from clickprint.streams.worker.packs import (
    Batch,
    SourceRange,
    Sources,
    UnreadablePack,
    decode_batch,
    decode_pack,
    encode_batch,
    encode_pack,
)
from tests.streams.worker.rig import T0


def counts(rig):
    return [record["pageviews"] for record in rig.out["identifications"]]


def test_the_event_after_a_cut_is_not_late(rig):
    for time in range(0, LONGEST + 1, 20 * MINUTE):
        rig.see(time)
    rig.reach(LONGEST + HOUR)
    rig.see(LONGEST + 1)
    rig.reach(2 * DAY)
    assert (counts(rig), rig.out["rejected"]) == ([37, 1], [])


def test_an_upload_stays_whole_when_a_backlog_splits_it(rig):
    for live, old in (DAY, 0), (DAY + MINUTE, 10 * MINUTE):
        batch = Batch([Pageview(T0 + live, "a.example", "bob"), Pageview(T0 + old, "a.example", "ann")])
        (progress := Progress()).read(batch.pageviews, rig.wall)
        rig.step(SourceRange("source", batch, rig.wall, progress.time))
    rig.reach(DAY + 4 * MINUTE)
    assert counts(rig) == [2]


def test_a_class_changes_before_the_session_closes(rig):
    rig.see(0, tags=("sport", "health"))
    rig.see(DAY, tags=("sport",))
    changes = [(record["tag"], record["previous"], record["pattern"]) for record in rig.out["interests"]]
    assert changes == [("sport", None, "C1"), ("sport", "C1", "C7")]
    assert counts(rig) == [1]


def covering(rig, start, end, run="first", origin=False):
    batch = Batch([Pageview(T0, "a.example", "ann", offset=offset) for offset in range(start, end)])
    return SourceRange("source", batch, rig.wall, T0, 0, start, end, run, origin)


def test_overlap_is_trimmed_and_a_gap_is_reported(rig):
    rig.step(covering(rig, 2, 3))
    assert rig.queries.checkpoints()[0].gaps == {"source": "first"}
    rig.step(covering(rig, 0, 4, origin=True), covering(rig, 0, 2, origin=True), covering(rig, 2, 6))
    rig.step(covering(rig, 7, 9, "second"))
    [checkpoint] = rig.queries.checkpoints()
    assert (checkpoint.cursors, checkpoint.gaps, checkpoint.totals["accepted"]) == (
        {"source": 6},
        {"source": "second"},
        6,
    )


def test_a_step_whose_commit_fails_leaves_no_trace(rig, monkeypatch):
    rig.step(covering(rig, 0, 2, origin=True))

    def fail(*_):
        raise StoreUnavailable("down")

    with monkeypatch.context() as patch, pytest.raises(StoreUnavailable):
        patch.setattr(rig.store, "commit", fail)
        rig.step(covering(rig, 2, 5))
    rig.step(covering(rig, 2, 5))
    rig.step(SourceRange("source", Batch(), rig.wall, T0 + DAY, start=5, end=5))
    assert counts(rig) == [5]


def test_outputs_that_were_not_published_come_again_after_a_restart(rig, monkeypatch):
    rig.see(0)
    monkeypatch.setattr(rig.engine.partitions[0], "published", lambda: None)
    rig.reach(DAY)
    rig.restart()
    rig.reach(DAY)
    rig.reach(DAY)
    first, again = rig.out["identifications"]
    assert first == again


def test_large_batches_are_split_by_bytes_without_loss(rig, monkeypatch):
    monkeypatch.setattr(packs, "RECORD_BYTES", 2000)
    monkeypatch.setattr(packs, "POSTED_BYTES", 1000)
    source_range = covering(rig, 0, 500, origin=True)
    records = list(encode_pack(Sources(1, ["source"]), [source_range]))
    assert max(map(len, records)) <= 2010
    parts = [part for record in records for part in decode_pack(record).ranges]
    assert [part.progress for part in parts] == [0] * (len(parts) - 1) + [T0]
    rig.step(*parts)
    assert rig.totals["accepted"] == 500
    batches = [decode_batch(record) for record in encode_batch(source_range.batch)]
    assert len(batches) > 1
    assert [pageview for batch in batches for pageview in batch.pageviews] == source_range.batch.pageviews


def pieces_of_one_record(rig, monkeypatch, run):
    monkeypatch.setattr(packs, "RECORD_BYTES", 2000)
    batch = Batch([Pageview(T0 + number, "a.example", "ann") for number in range(500)])
    records = list(encode_pack(Sources(1, ["source"]), [SourceRange("source", batch, rig.wall, T0, 0, 0, 1, run)]))
    assert max(map(len, records)) <= 2010
    return [part for record in records for part in decode_pack(record).ranges]


def test_one_record_that_outgrows_a_pack_counts_whole_or_not_at_all(rig, monkeypatch):
    first = pieces_of_one_record(rig, monkeypatch, "first")
    rig.step(*first[:3])
    rig.restart()
    rig.step(*first[3:], covering(rig, 1, 2))
    assert (rig.queries.checkpoints()[0].gaps, rig.totals) == ({"source": "first"}, {})
    for part in pieces_of_one_record(rig, monkeypatch, "second") + pieces_of_one_record(rig, monkeypatch, "third"):
        rig.step(part)
    assert rig.totals["accepted"] == 500


def test_a_pack_and_a_posted_record_of_version_1_are_read(rig):
    batch = [[[T0, "a.example", "ann", None, 0, [], None, None, None, 0]], [], [], []]
    pack = decode_pack(msgpack.encode([[1, ["source"], []], [["source", batch, rig.wall, T0, 0, 0, 1, "run", True]]]))
    rig.step(*pack.ranges)
    assert rig.totals["accepted"] == 1
    assert decode_batch(msgpack.encode(batch)) == Batch([Pageview(T0, "a.example", "ann")])


@pytest.mark.parametrize(
    ("value", "cause"), [(None, "damaged"), (b"{}", "damaged"), (msgpack.encode([0, "other", 3]), "version 3")]
)
def test_a_pack_that_cannot_be_read_says_why(value, cause):
    with pytest.raises(UnreadablePack, match=cause):
        decode_pack(value)
