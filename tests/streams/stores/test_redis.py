from contextlib import closing

import pytest
import redis

from clickprint.models.errors import ClickprintError
from clickprint.models.state import Entry
from clickprint.streams.stores import redis as redis_store
from clickprint.streams.stores.base import Fenced, StoreUnavailable
from clickprint.streams.stores.redis import RedisStore
from deploy.local.redis import Redis, Sentinel
from deploy.local.server import HOST
from tests.relay import relay
from tests.workers import eventually

UNDO = "clickprint:0:snapshot"


def test_an_evicting_redis_is_refused(launch):
    with pytest.raises(ClickprintError, match="allkeys-lru"):
        RedisStore(launch(Redis, config={"maxmemory-policy": "allkeys-lru"}).url).layout(b"{}")


def test_a_full_redis_takes_all_of_a_commit_or_none(launch):
    store = RedisStore(launch(Redis, config={"maxmemory": "4mb"}).url)
    token, commits = store.claim(0), 0
    with pytest.raises(StoreUnavailable, match="is full"):
        for commits in range(100):
            entries = {f"{commits}-{number}": Entry(bytes(10_000)) for number in range(30)}
            token = store.commit(0, token, {"sessions": entries})
    assert commits
    assert store.count(0, "sessions") == 30 * commits


def test_a_commit_that_would_fail_half_way_writes_nothing(redis_url):
    store = RedisStore(redis_url)
    redis.Redis.from_url(redis_url).set("clickprint:0:head", "another type")
    with pytest.raises(StoreUnavailable):
        store.commit(0, store.claim(0), {"sessions": {"a": Entry(b"1")}, "head": {"a": Entry(b"1")}})
    assert store.count(0, "sessions") == 0


def test_a_holder_that_falls_silent_is_replaced_and_cannot_come_back(redis_url, monkeypatch):
    monkeypatch.setattr(redis_store, "LEASE_SECONDS", 1)
    frozen, other = RedisStore(redis_url), RedisStore(redis_url)
    token = frozen.claim(0)
    monkeypatch.undo()
    eventually(lambda: other.claim(0))
    with pytest.raises(Fenced):
        frozen.commit(0, token, {})
    assert frozen.claim(0) is None


@pytest.mark.parametrize("url", ["127.0.0.1:6379", "redis://127.0.0.1:port", "redis://:s3cret@127.0.0.1/0?ssl_ca=x"])
def test_a_mistyped_url_is_refused_without_being_repeated(url):
    with pytest.raises(ClickprintError, match=r"^--redis needs a URL such as [^ ]+ with only known options\.$"):
        RedisStore(url)


def test_a_failure_quotes_no_stored_value(redis_url):
    redis.Redis.from_url(redis_url).set("clickprint:0:inbox", "another type")
    with closing(RedisStore(redis_url)) as store, pytest.raises(StoreUnavailable, match="WRONGTYPE") as failure:
        store.amend(0, "inbox", "key", Entry(b"lovelace"))
    assert "lovelace" not in str(failure.value)


def test_after_a_failover_behind_one_address_it_leaves_the_demoted_primary(launch):
    old, new = launch(Redis), launch(Redis)
    with relay(old.port) as address, closing(RedisStore(f"redis://{HOST}:{address.port}")) as store:
        assert store.claim(0)
        redis.Redis.from_url(old.url).replicaof(HOST, new.port)
        address.target = new.port
        with pytest.raises(StoreUnavailable, match="read only"):
            store.claim(0)
        assert store.claim(0)


def test_sentinel_with_tls(launch, certificates):
    sentinel = launch(Sentinel, primary=launch(Redis, tls=certificates, password="s3cret"), password="other-s3cret")
    with closing(RedisStore(sentinel.url)) as store:
        assert (store.layout(b"{}"), store.name) == (b"{}", f"Redis at {sentinel.address}/clickprint")
    with pytest.raises(StoreUnavailable, match="Sentinel") as failure:
        RedisStore(sentinel.url.replace("/clickprint/", "/unknown/")).layout()
    assert "s3cret" not in str(failure.value)


def test_one_snapshot_at_a_time_and_none_that_was_lost(redis_url):
    store, client = RedisStore(redis_url), redis.Redis.from_url(redis_url)
    store.commit(0, store.claim(0), {"users": {"a": Entry(b"1")}})
    next(first := store.snapshot(1))
    assert client.ttl(UNDO) > 0
    with pytest.raises(ClickprintError, match="Another backup"):
        next(store.snapshot(1))
    client.delete(UNDO)
    with pytest.raises(ClickprintError, match="lost"):
        list(first)
    assert list(store.snapshot(1))
    assert not client.exists(UNDO)
