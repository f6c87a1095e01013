"""Redis Cluster, with three real primaries."""

import json
from collections import Counter
from contextlib import closing, suppress
from itertools import count

import pytest
import redis
from redis.crc import key_slot

from clickprint.models.errors import ClickprintError
from clickprint.models.state import Entry
from clickprint.streams.backup import back_up, restore
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.base import StoreUnavailable
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.redis import RedisStore
from clickprint.streams.stores.redis_keys import prefix
from clickprint.streams.stores.schema import open_store
from deploy.local.redis_cluster import RedisCluster
from deploy.local.server import HOST, free_port
from tests.streams.kafka.test_kafka import DAY, T0, event, output
from tests.streams.stores.stored_state import FOLDER, load_redis, start_engine
from tests.workers import Worker, clickprint, eventually, produce

USERS = [f"u{number}" for number in range(40)]


@pytest.fixture
def empty_cluster(cluster):
    for node in cluster.nodes:
        redis.Redis.from_url(node.url).flushall()
    return cluster


def slot_of(partition):
    return key_slot(prefix(partition, cluster=True).encode())


@pytest.mark.parametrize("partitions", [6, 8, 64, 100])
@pytest.mark.parametrize("primaries", [2, 3, 5])
def test_partitions_are_spread_evenly(partitions, primaries):
    shares = Counter(slot_of(partition) * primaries // 16384 for partition in range(partitions))
    assert max(shares.values()) < partitions / primaries + 2


def test_any_address_that_answers_will_do(empty_cluster):
    url = f"redis+cluster://{HOST}:{free_port()},{empty_cluster.nodes[1].address}"
    with closing(RedisStore(url)) as store:
        assert store.layout(b"{}") == b"{}"


def test_a_wrong_url_says_why(empty_cluster, redis_server):
    with pytest.raises(ClickprintError, match="only database 0"):
        RedisStore(empty_cluster.url + "/1")
    with pytest.raises(StoreUnavailable, match="SELECT is not allowed in cluster mode"):
        RedisStore(f"redis://{empty_cluster.nodes[0].address}/1").layout()
    with pytest.raises(StoreUnavailable, match="Cluster mode is not enabled"):
        RedisStore(f"redis+cluster://{redis_server.address}").layout()


def test_one_evicting_primary_is_refused(empty_cluster):
    client = redis.Redis.from_url(empty_cluster.nodes[2].url)
    client.config_set("maxmemory-policy", "allkeys-lru")
    try:
        with pytest.raises(ClickprintError, match="allkeys-lru"):
            RedisStore(empty_cluster.url).layout(b"{}")
    finally:
        client.config_set("maxmemory-policy", "noeviction")


def test_while_its_slot_moves_a_partition_is_read_right_and_written_whole_or_not_at_all(empty_cluster):
    with closing(RedisStore(empty_cluster.url)) as store:
        token, number = store.claim(0), 0

        def write_and_read():
            nonlocal token, number
            entries = {"a": Entry(b"%d" % (number + 1), 1)}
            with suppress(StoreUnavailable):
                token, number = store.commit(0, token, {"users": entries, "sessions": entries}), number + 1
            fetched = store.fetch_each("users", {0: ["a"], 1: ["a"]})
            assert fetched[0] == store.fetch(0, "sessions", ["a"]) == [b"%d" % number]

        write_and_read()
        for nodes in empty_cluster.nodes[:2], empty_cluster.nodes[1::-1]:
            empty_cluster.move_slot(slot_of(0), *nodes, write_and_read)
            before = number
            write_and_read()
            assert number == before + 1


def test_a_backup_of_format_1_is_restored_and_migrated_there(empty_cluster, redis_url, tmp_path):
    load_redis(redis_url, (FOLDER / "format-1.redis").read_bytes())
    back_up(Settings(redis=redis_url), tmp_path / "backup")
    restore(settings := Settings(redis=empty_cluster.url, partitions=1), tmp_path / "backup")
    with closing(open_store(settings)) as store:
        assert sorted(start_engine(settings, store).load().users.values()) == ["ann", "bob", "cy", "dee", "eve"]
    assert not any(redis.Redis.from_url(node.url).keys("clickprint:memory") for node in empty_cluster.nodes)


def test_workers_count_each_event_once_through_a_resharding_and_the_loss_of_a_primary(on_kafka, launch, tmp_path):
    cluster, days = launch(RedisCluster), count()
    lost, second, third = cluster.nodes
    cluster.add_node(replica_of=lost)
    settings = on_kafka | {"redis": cluster.url}

    def send_a_day():
        start = T0 + next(days) * DAY
        produce(settings["kafka"], settings["topic"], [event(user, start + at) for at in range(3) for user in USERS])

    def totals():
        with suppress(StoreUnavailable):
            return sum((Counter(one.totals) for one in queries.checkpoints()), Counter())
        return Counter()

    def closed():
        return {one["session_id"]: one["pageviews"] for one in output(settings, "identifications")}

    def settles(store):
        with suppress(StoreUnavailable):
            return store.layout(b"{}")

    with (
        Worker(tmp_path, **settings) as first,
        Worker(tmp_path, **settings) as other,
        closing(RedisStore(cluster.url)) as store,
    ):
        queries = StateQueries(store)
        send_a_day()
        eventually(lambda: totals()["accepted"] == 3 * len(USERS))
        assert all(redis.Redis.from_url(node.url).keys("*:users") for node in (lost, second, third))
        cluster.move_slot(slot_of(1), second, third, send_a_day)
        cluster.move_slot(slot_of(3), third, lost, send_a_day)
        send_a_day()
        bystander = RedisStore(cluster.url)
        assert bystander.layout()
        lost.kill()
        send_a_day()
        sent = next(days)
        produce(settings["kafka"], settings["topic"], [event("last", T0 + 99 * DAY)])
        eventually(lambda: totals()["accepted"] == 3 * len(USERS) * sent + 1)
        eventually(lambda: len(closed()) >= len(USERS) * sent)
        assert list(closed().values()) == [3] * len(USERS) * sent
        eventually(lambda: first.metric("known_users") == other.metric("known_users") == len(USERS))
        eventually(lambda: settles(bystander))  # Nothing else tells it that the primary has gone.

        assert json.loads(clickprint("export", "u7", "--redis", cluster.url).stdout)["history"]
        clickprint("forget", "u7", "--redis", cluster.url)
        eventually(lambda: first.metric("known_users") == other.metric("known_users") == len(USERS) - 1)
        back_up(Settings(redis=cluster.url), tmp_path / "backup")
    restore(restored := Settings(state=tmp_path / "state"), tmp_path / "backup")
    with closing(open_store(restored)) as store:
        sessions = {one.user: len(one.summaries) for one in StateQueries(store).accounts()}
    assert sessions == {"last": 0} | {user: sent for user in USERS if user != "u7"}
