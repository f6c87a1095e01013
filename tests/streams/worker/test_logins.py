"""Browsing before a login, where the cookie and the user belong to different partitions."""

import json
from collections import defaultdict
from contextlib import closing

import pytest

from clickprint import Detector
from clickprint.models.ids import owner_key, partition_of
from clickprint.models.pipeline.commands import Forget
from clickprint.models.pipeline.sessionizing.preview import preview
from clickprint.models.simulation.shop import Shop
from clickprint.models.time import DAY, HOUR, SECOND
from clickprint.streams.config.build import make_tagger
from clickprint.streams.config.settings import Settings
from clickprint.streams.monitoring.metrics import Metrics
from clickprint.streams.stores.base import PartitionReader
from clickprint.streams.stores.schema import open_store
from clickprint.streams.worker.engine import Engine
from clickprint.streams.worker.packs import Batch, Pack, SourceRange, Sources
from tests.models.pipeline.stage import T0, paths, view
from tests.workers import Worker, consume, eventually, produce

PARTITIONS = 4
ANNS_PARTITION = partition_of(owner_key("ann"), PARTITIONS)
COOKIE = next(name for name in "abcdefgh" if partition_of(owner_key(None, name), PARTITIONS) != ANNS_PARTITION)
VISIT = [view(0, "shoes", None, COOKIE), view(60, "cart", client=COOKIE)]


class Deployment:
    """Packs wait for each partition until it is told to take them."""

    def __init__(self, store, settings):
        self.store, self.waiting, self.records, self.wall = store, defaultdict(list), [], T0 + 999 * DAY
        self.engine = Engine(settings, store, make_tagger(settings), Metrics(), lambda: self.wall)

    def send(self, batch, progress):
        for number, share in enumerate(batch.shares(PARTITIONS, 0)):
            self.waiting[number].append(Pack(Sources(1, ["s"]), [SourceRange("s", share, self.wall, progress)]))

    def step(self, *numbers):
        for number in numbers or range(PARTITIONS):
            if partition := self.engine.partitions.get(number):
                partition.committed = 0  # As if it had been quiet for long enough to commit its clock.
            records = self.engine.step(number, self.waiting.pop(number, []))
            self.records += [json.loads(one.value) for one in records.get("identifications", ())]
            self.engine.partitions[number].published()

    def preview(self, pageview):
        def state_of(key):
            return PartitionReader(self.store, partition_of(key, PARTITIONS))

        return paths(preview(pageview, state_of, self.engine.config, self.engine.tagger).session)


@pytest.fixture
def deployment(redis_url):
    with closing(open_store(settings := Settings(redis=redis_url, partitions=PARTITIONS, method="bagging"))) as store:
        yield Deployment(store, settings)


def test_the_users_partition_waits_for_one_that_is_behind(deployment):
    deployment.send(Batch(VISIT), T0 + DAY)
    deployment.step(ANNS_PARTITION)
    assert deployment.records == []
    deployment.step()
    deployment.step()
    by_user = {one["user"]: one for one in deployment.records}
    assert by_user["ann"]["preceded_by"] == by_user[None]["session_id"]


def test_a_preview_has_the_pages_whichever_partition_is_ahead(deployment):
    deployment.send(Batch(VISIT[:1]), T0)
    deployment.step()
    assert deployment.preview(VISIT[1]) == ["shoes", "cart"]
    deployment.send(Batch(VISIT[1:]), T0 + 60 * SECOND)
    for numbers in (ANNS_PARTITION,), ():
        deployment.step(*numbers)
        assert deployment.preview(view(70, "checkout", client=COOKIE)) == ["shoes", "cart", "checkout"]


@pytest.mark.parametrize("progress", [60 * SECOND, HOUR])
def test_an_erasure_reaches_the_cookies_partition(deployment, progress):
    def rows():
        tables = "sessions", "logins", "closed", "identifications"
        return sum(deployment.store.count(number, table) for number in range(PARTITIONS) for table in tables)

    deployment.send(Batch(VISIT), T0 + progress)
    deployment.step()
    deployment.step()
    assert rows() >= 3
    deployment.send(Batch(commands=[(0, Forget(owner_key("ann"), deployment.wall))]), 0)
    deployment.step()
    assert rows() == 0


def test_two_workers_on_kafka_join_a_backlog_as_a_detector_does(on_kafka, tmp_path):
    def joins(records):
        return {one["session_id"]: one["preceded_by"] for one in records}

    events, detector = list(Shop(customers=60, days=10, attacks=3, campaigns=0).records()), Detector(method="bagging")
    found = (detector.process(events) + detector.flush()).identifications
    expected = {one.session_id: one.preceded_by for one in found}
    assert sum(map(bool, expected.values())) > 30
    settings = on_kafka | {"partitions": PARTITIONS, "method": "bagging"}
    with Worker(tmp_path, **settings) as first, Worker(tmp_path, **settings) as second:
        end = {"timestamp": "2026-12-01T00:00:00Z", "url": "shop.example", "user": "last"}
        keys = [event.get("user") or event["client"] for event in events]
        produce(settings["kafka"], settings["topic"], [*events, end], [*keys, "last"])
        eventually(lambda: first.metric("sessions_total") + second.metric("sessions_total") >= len(expected))
        topic = f"{settings['topic_prefix']}.identifications"
        eventually(lambda: len(joins(consume(settings["kafka"], topic))) >= len(expected))
        assert joins(consume(settings["kafka"], topic)) == expected
