"""One suite for every kind of store."""

import random

import pytest

from clickprint.models.errors import ClickprintError
from clickprint.models.state import Entry
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.base import Fenced, StoreHeld
from clickprint.streams.stores.schema import open_store, read_layout, settle_layout


@pytest.fixture
def stores(where):
    """The same store, as two processes see it."""
    both = open_store(Settings(**where)), open_store(Settings(**where))
    yield both
    for store in both:
        store.close()


@pytest.fixture
def store(stores):
    return stores[0]


def test_what_is_committed_is_read_by_others(stores):
    store, other = stores
    entries = {str(number): Entry(b"\0%d" % number) for number in range(20_000)}
    token = store.commit(0, store.claim(0), {"sessions": entries})
    store.commit(0, token, {"sessions": {"7": None}})
    assert other.fetch(0, "sessions", ["8", "7", "nothing"]) == [b"\x008", None, None]
    assert dict(other.scan(0, "sessions")) == {key: entry.value for key, entry in entries.items() if key != "7"}
    assert (other.count(0, "sessions"), other.count(1, "sessions"), other.fetch(0, "head", [])) == (19_999, 0, [])


def test_a_stale_token_writes_nothing(store):
    token = store.claim(0)
    store.commit(0, token, {})
    with pytest.raises(Fenced):
        store.commit(0, token, {"head": {"a": Entry(b"1")}})
    assert store.count(0, "head") == 0


def test_a_partition_has_one_holder(stores):
    store, other = stores
    token = store.claim(0)
    other.release(0)
    assert (other.claim(0), other.in_use(1), store.in_use(1)) == (None, True, False)
    with pytest.raises(StoreHeld), other.held(1):
        pass
    store.release(0)
    assert not other.in_use(1)
    assert other.claim(0)
    with pytest.raises(Fenced):
        store.commit(0, token, {})


def test_stamps_order_a_table(store):
    late = 1_800_000_000_000_001
    entries = {"a": Entry(b"1", late), "b": Entry(b"1", late - 1), "c": Entry(b"1", 5), "d": Entry(b"1", 1)}
    token = store.commit(0, store.claim(0), {"deliveries": entries})
    store.commit(0, token, {"deliveries": {"d": Entry(b"1")}})
    assert (store.oldest(0, "deliveries", late - 1, 9), store.newest(0, "deliveries", 2)) == (["c", "b"], ["a", "b"])
    store.amend(0, "deliveries", "a", None)
    store.postpone(0, "deliveries", "a", 1)
    store.postpone(0, "deliveries", "c", late)
    assert store.oldest(0, "deliveries", late, 9) == ["b", "c"]


def test_keys_are_searched_as_plain_text(store):
    keys = "a*c", "abc", "a[b]c", "a\\c", "a%c", "é?"
    store.commit(0, store.claim(0), {"counted": dict.fromkeys(keys, Entry(b"1"))})
    assert [[found for found, _ in store.scan(0, "counted", key)] for key in keys] == [[key] for key in keys]


def test_several_partitions_are_fetched_at_once(store):
    for partition in range(4):
        store.commit(partition, store.claim(partition), {"users": {"a": Entry(b"%d" % partition)}})
    wanted = {3: ["a", "b"], 1: [], 0: ["a"], 2: ["a"]}
    assert store.fetch_each("users", wanted) == {3: [b"3", None], 1: [], 0: [b"0"], 2: [b"2"]}


@pytest.mark.parametrize(("name", "value"), [("timezone", "Europe/Paris"), ("method", "hamming"), ("partitions", 3)])
def test_other_settings_are_refused(store, where, name, value):
    settle_layout(store, Settings(**where))
    if name == "partitions" and "state" in where:
        assert settle_layout(store, Settings(**where, partitions=3)).partitions == 1
        return
    with pytest.raises(ClickprintError, match=f"was written with --{name}"):
        settle_layout(store, Settings(**where, **{name: value}))


def test_a_newer_format_is_refused(store, where):
    store.layout(b'{"format": 99, "shape": "new"}')
    for attempt in (lambda: read_layout(store), lambda: settle_layout(store, Settings(**where))):
        with pytest.raises(ClickprintError, match=r"has format 99.*Upgrade"):
            attempt()


def test_the_layout_is_replaced_only_by_one_who_has_seen_it(store):
    assert [store.layout(b"a"), store.layout(b"b"), store.layout(b"c", b"b")] == [b"a"] * 3
    assert [store.layout(b"d", b"a"), store.layout()] == [b"d"] * 2


def test_a_store_from_format_1_gains_one_identity(stores, where):
    stores[0].layout(b'{"format":1,"partitions":1,"timezone":"UTC","method":"ensemble"}')
    assert read_layout(stores[0]).identity == ""
    first, second = (settle_layout(store, Settings(**where)) for store in stores)
    assert first.identity
    assert first == second == read_layout(stores[0])


def test_a_snapshot_shows_one_moment_while_a_writer_goes_on(stores):
    store, reader = stores
    late = 1_800_000_000_000_001
    before = {str(number): Entry(b"old %d" % number, late + number if number % 2 else None) for number in range(3000)}
    token = store.commit(0, store.claim(0), {"sessions": before, "users": before})
    seen, chance = {}, random.Random(0)
    for _, table, entries in reader.snapshot(1):
        assert not seen.setdefault(table, {}).keys() & entries.keys()
        seen[table] |= entries
        if entries:
            changes = {str(chance.randrange(4000)): chance.choice([None, Entry(b"new", 5)]) for _ in range(300)}
            token = store.commit(0, token, {"sessions": changes, "users": changes})
    assert {table: some for table, some in seen.items() if some} == {"sessions": before, "users": before}
