"""A store keeps the settings that shape its users' names."""

from contextlib import closing

import pytest
from cramjam import lz4
from msgspec import msgpack

from clickprint.models.errors import ClickprintError
from clickprint.models.ids import owner_key
from clickprint.models.pipeline.accounts.account import Account
from clickprint.models.state import Entry
from clickprint.streams.config.build import user_named
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.schema import as_stored, open_store, read_layout, settle_layout, with_stored_folding


@pytest.fixture
def store(where):
    with closing(open_store(Settings(**where))) as store:
        yield store


def add_user(store, name):
    store.commit(
        0,
        store.claim(0),
        {"users": {owner_key(name): Entry(bytes(lz4.compress_block(msgpack.encode(Account(name)))))}},
    )


def test_readers_and_writers_fold_as_the_store_does(store, where):
    plain = Settings(**where)
    layout = settle_layout(store, Settings(**where, fold_domains=("CORP",)))
    for settings in as_stored(plain, layout), with_stored_folding(plain):
        assert [user_named(name, settings) for name in ("CORP\\JSmith", "LAB\\JSmith")] == ["jsmith", "lab\\jsmith"]
        assert settle_layout(store, settings) == layout
    with pytest.raises(ClickprintError, match="was written with --fold-domains corp"):
        settle_layout(store, plain)


def test_folding_can_begin_if_it_renames_nobody(store, where):
    settle_layout(store, Settings(**where))
    add_user(store, "ann")
    add_user(store, "lab\\bob")
    assert settle_layout(store, Settings(**where, fold_domains=("corp",))).folding.domains == ("corp",)
    with pytest.raises(ClickprintError, match="--fold-users would give its users other names"):
        settle_layout(store, Settings(**where, fold_users=True))
    assert read_layout(store).folding.domains == ("corp",)


def test_a_store_from_format_1_takes_the_first_folding_that_is_asked_for(store, where):
    store.layout(b'{"format":1,"partitions":1,"timezone":"UTC","method":"ensemble"}')
    add_user(store, "CORP\\Ann")
    folding = Settings(**where, fold_users=True)
    assert as_stored(folding, settle_layout(store, Settings(**where))) == folding
    settle_layout(store, folding)
    assert with_stored_folding(Settings(**where)) == folding
