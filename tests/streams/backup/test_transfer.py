"""Backups of both stores, restored into both, and what is refused."""

import shutil
import stat
from collections import Counter
from contextlib import closing

import pytest
from msgspec import msgpack
from msgspec.structs import replace

from clickprint.models.errors import ClickprintError
from clickprint.models.ids import owner_key, partition_of
from clickprint.models.records import Pageview
from clickprint.models.sessions.open_session import decode_session
from clickprint.streams.backup import back_up, restore, transfer
from clickprint.streams.backup.repartition import MERGED, OWNERS
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.base import BACKED_UP
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.schema import open_store, read_layout, settle_layout
from clickprint.streams.stores.sqlite import FILE
from clickprint.streams.worker.packs import Batch, Pack, SourceRange, Sources
from tests.streams.stores.stored_state import FOLDER, T0, USERS, WALL, fill, start_engine
from tests.workers import clickprint


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    """A store with findings, a ruling, a mute, an erasure and an open session; and its backup."""
    folder = tmp_path_factory.mktemp("filled")
    fill(state=folder / "state")
    back_up(settings := Settings(state=folder / "state"), folder / "backup")
    return settings, folder / "backup"


def contents(settings):
    """Every entry and history, apart from those that hold something of their partition's."""
    with closing(open_store(settings)) as store:
        return {
            (table, key): entry.value if partition is None else entry
            for partition, table, entries in store.snapshot(read_layout(store).partitions)
            for key, entry in entries.items()
            if table not in ("head", "sessions")
        }


def answers(settings):
    with closing(open_store(settings)) as store:
        queries = StateQueries(store)
        accounts = {user: queries.account(user) for user in USERS}
        findings = [queries.latest_finding(account) for account in accounts.values() if account]
        checkpoints = queries.checkpoints()
        totals = sum((Counter(one.totals) for one in checkpoints), Counter())
        stored = (value for number in queries.partitions for _, value in store.scan(number, "sessions"))
        sessions = sorted(msgpack.encode(replace(decode_session(value), serial=0)) for value in stored)
    assert len(sessions) == sum(one.open_sessions for one in checkpoints) > 0
    return accounts, findings, totals, sessions


def test_from_a_folder_through_any_partitions_and_back(filled, redis_url, tmp_path):
    original, path = filled
    tables = {table for table, _ in contents(original)}
    assert tables >= {"histories", "users", "findings", "resolved", "deliveries", "outbox"}
    assert ("users", owner_key("gone")) in contents(original)  # The erasure.
    targets = [Settings(redis=redis_url[:-1] + str(count), partitions=count) for count in (1, 5, 3)]
    for target in *targets, Settings(state=tmp_path / "state"):
        assert restore(target, path).partitions == (target.partitions or 1)
        assert contents(target) == contents(original)
        assert answers(target) == answers(original)
        back_up(target, path := tmp_path / "backup")
    assert {stat.S_IMODE(file.stat().st_mode) for file in (path, tmp_path / "state" / FILE)} == {0o600}


def test_every_entry_goes_to_its_owners_partition(filled, redis_url):
    restore(settings := Settings(redis=redis_url), filled[1])
    with closing(open_store(settings)) as store:
        assert store.count(partition_of(owner_key("cy"), 8), "sessions") == 1
        assert store.count(partition_of(owner_key("ann"), 8), "deliveries") >= 1


def test_every_table_has_a_rule():
    assert {*OWNERS, *MERGED} == set(BACKED_UP)


def test_partitions_that_had_read_unequally_far_count_each_event_once(redis_url, tmp_path):
    source = "pageviews/0#id"
    events = [Pageview(T0 + at, "a.example", f"u{at % 20}", None, at) for at in range(400)]

    def read(settings, start, ends):
        """Give each partition the events from `start` up to its own end, and return how many the store has."""
        with closing(open_store(settings)) as store:
            engine, shares = start_engine(settings, store), Batch(events).shares(len(ends), 0)
            for number, end in enumerate(ends):
                part = SourceRange(source, shares[number].between(start, end), WALL, start=start, end=end)
                engine.step(number, [Pack(Sources(1, [source]), [part])])
            engine.release()
            checkpoints = StateQueries(store).checkpoints()
        assert not any(
            name.startswith("skipped") and count for one in checkpoints for name, count in one.totals.items()
        )
        return sum(one.totals.get("accepted", 0) for one in checkpoints)

    first, second, third = (Settings(redis=redis_url[:-1] + str(count), partitions=count) for count in (3, 2, 4))
    assert 100 < read(first, 0, [100, 300, 200]) < 300
    back_up(first, tmp_path / "backup")
    restore(second, tmp_path / "backup")
    read(second, 100, [250, 150])
    back_up(second, tmp_path / "backup")
    restore(third, tmp_path / "backup")
    assert read(third, 150, [400] * 4) == 400
    assert [decode_session(one).pageviews for one in answers(third)[3]] == [20] * 20


def test_any_damage_is_refused_and_nothing_is_written(filled, tmp_path):
    whole, path = filled[1].read_bytes(), tmp_path / "backup"
    places = [*range(40, len(whole), len(whole) // 40), *range(len(whole) - 8, len(whole))]
    flipped = [whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :] for at in places]
    for damaged in *flipped, *(whole[:at] for at in (20, *places)), whole + b"more":
        path.write_bytes(damaged)
        with pytest.raises(ClickprintError, match="damaged or cut short"):
            restore(Settings(state=tmp_path / "state"), path)
    for other, cause in (b"", "not a clickprint backup"), (whole.replace(b"backup 1", b"backup 2"), "Upgrade"):
        path.write_bytes(other)
        with pytest.raises(ClickprintError, match=cause):
            restore(Settings(state=tmp_path / "state"), path)
    assert not (tmp_path / "state").exists()


def test_a_store_that_is_not_empty_is_left_alone(filled):
    before = contents(filled[0])
    with pytest.raises(ClickprintError, match="not empty"):
        restore(*filled)
    assert contents(filled[0]) == before


def test_an_interrupted_restore_is_not_served_and_can_be_run_again(filled, tmp_path, monkeypatch):
    def write_a_little(store, tokens, rows, write=transfer._write):
        write(store, tokens, [next(rows)])
        raise KeyboardInterrupt

    target = Settings(state=tmp_path)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(transfer, "_write", write_a_little)
        restore(target, filled[1])
    with closing(open_store(target)) as store, pytest.raises(ClickprintError, match="has not finished"):
        settle_layout(store, target)
    restore(target, filled[1])
    assert contents(target) == contents(filled[0])


def test_a_backup_replaces_only_a_backup_and_only_once_it_is_whole(filled, tmp_path, monkeypatch):
    with pytest.raises(ClickprintError, match="is not a backup"):
        back_up(filled[0], filled[0].state / FILE)
    path = shutil.copy(filled[1], tmp_path / "backup")
    monkeypatch.setattr(transfer, "_counted", lambda *_: (1 / 0 for _ in "x"))
    with pytest.raises(ZeroDivisionError):
        back_up(filled[0], path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], filled[1].read_bytes())


def test_a_store_of_format_1_is_copied_as_it_is(tmp_path):
    shutil.copyfile(FOLDER / "format-1.sqlite", tmp_path / FILE)
    assert "findings 2" in clickprint("backup", tmp_path / "backup", "--state", tmp_path).stdout
    assert "findings 2" in clickprint("restore", tmp_path / "backup", "--state", tmp_path / "new").stdout
    rows = []
    for folder in tmp_path, tmp_path / "new":
        with closing(open_store(Settings(state=folder))) as store:
            assert store.layout().startswith(b'{"format":1,')
            rows.append({(table, key): one.value for _, table, some in store.snapshot(1) for key, one in some.items()})
    assert rows[0] == rows[1]
