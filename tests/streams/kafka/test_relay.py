"""How partitions that get no events hear of every source's progress."""

from contextlib import closing

from confluent_kafka import Consumer, TopicPartition

from clickprint.models.records import Pageview
from clickprint.models.time import MINUTE
from clickprint.streams.kafka.intake.cursor import SourceCursor
from clickprint.streams.kafka.intake.relay import ProgressTable
from clickprint.streams.stores.checkpoint import Checkpoint
from clickprint.streams.stores.redis import RedisStore
from clickprint.streams.worker.packs import Batch, decode_pack
from tests.streams.kafka.test_kafka import DAY, T0, event, make_topic, output
from tests.workers import Worker, eventually, produce

WALL = 1000 * MINUTE


def cursor_at(offset, source="a"):
    return SourceCursor.resume(source, [Checkpoint({source: offset})] * 4, 0, 99, skip_lost=False)


def test_an_empty_range_never_covers_an_event():
    cursor = cursor_at(10)
    ranges = cursor.pack(Batch([Pageview(5, "a.example", "ann", offset=12)]), 15, 0, WALL, 0)
    [owner] = [number for number, one in enumerate(ranges) if one.batch]
    assert cursor.pack(Batch(), 20, 0, WALL + 1, WALL) == []
    later = [cursor.report(WALL + 2).range(number) for number in range(4)]
    assert [(one.start, one.end) for one in later] == [(15 if number == owner else 10, 20) for number in range(4)]
    assert {(one.progress, one.wall, one.drained, one.origin) for one in later} == {(5, WALL, WALL, False)}


def test_the_relay_takes_the_latest_report_on_each_source_and_drops_the_silent(redis_url):
    with closing(RedisStore(redis_url)) as store:
        for source, offset, wall in ("a", 2, WALL), ("a", 1, WALL - 1), ("b", 3, WALL - MINUTE), ("c", 4, WALL):
            ProgressTable(store, 4).post([cursor_at(offset, source).report(wall)], wall)
        reports = ProgressTable(store, 4).collect([cursor_at(5, "c").report(WALL)], WALL)
        assert ({one.source: one.end for one in reports}, store.count(0, "progress")) == ({"a": 2, "c": 5}, 3)


def test_other_intakes_read_the_relays_summary_for_as_long_as_it_is_fresh(redis_url):
    with closing(RedisStore(redis_url)) as store:
        ProgressTable(store, 4).summary(WALL, relay=True)
        other = ProgressTable(store, 4)
        assert [other.summary(wall, relay=False).wall for wall in (WALL + 1, WALL + MINUTE)] == [WALL, WALL + MINUTE]


def test_with_two_workers_each_idle_partition_gets_one_pack_for_all_sources(on_kafka, tmp_path):
    address, topic = make_topic(on_kafka, 4)
    settings = on_kafka | {"partitions": 4}
    with Worker(tmp_path, **settings) as first, Worker(tmp_path, **settings) as second:
        eventually(lambda: first.metric("partitions") == second.metric("partitions") == 2)
        users = [f"u{number}" for number in range(12)]
        produce(address, topic, [event(user, T0) for user in users], keys=users)
        produce(address, topic, [event("last", T0 + DAY)])  # Only the relay tells three partitions of this one.
        eventually(lambda: len(output(on_kafka, "identifications")) >= len(users))
        with closing(Consumer({"bootstrap.servers": address, "group.id": "tests"})) as consumer:
            consumer.assign([TopicPartition(f"{topic}.packed", 0, -1)])
            eventually(lambda: {len(decode_pack(one.value()).ranges) for one in consumer.consume(8, 60)} == {4 + 2})
