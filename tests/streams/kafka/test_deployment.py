"""Two deployments that share a topic prefix, a group or a Redis database."""

import asyncio
import time

import pytest
import redis

from clickprint.streams.config.settings import Settings
from clickprint.streams.kafka.deployment import Deployment, SharedWithAnother
from clickprint.streams.kafka.signature import Signature
from clickprint.streams.stores.schema import open_store, read_layout, settle_layout
from tests.streams.kafka.test_kafka import T0, event
from tests.workers import Worker, clickprint, eventually, produce


def refusal(settings):
    done = clickprint("serve", check=False, port=0, **settings)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return done.stderr.splitlines()[-1]


def database(settings, number):
    return {"redis": settings["redis"].removesuffix("0") + str(number)}


def test_a_second_deployment_is_refused_and_the_first_goes_on(on_kafka, tmp_path):
    first, other = on_kafka | {"partitions": 2}, on_kafka["group"] + "-other"
    seconds = {
        "is writing to the topics": database(first, 1) | {"group": other, "partitions": 3, "take_over": True},
        f"is in the consumer group {first['group']}": database(first, 2) | {"topic_prefix": other},
        f"with --topic-prefix {first['topic_prefix']}": {"topic_prefix": other},
        f"with --topic {first['topic']}. Give": {"topic": other},
    }
    with Worker(tmp_path, **first) as worker:
        for cause, changes in seconds.items():
            sentence = refusal(first | changes)
            assert sentence.startswith("Error: Another deployment")
            assert cause in sentence
        produce(first["kafka"], first["topic"], [event("ann", T0)] * 3)
        assert eventually(lambda: worker.metric("events_total")) == 3
        assert worker.log.read_text().count("Assigned partitions") == 1


def test_what_may_follow_a_deployment_that_has_stopped(on_kafka, tmp_path):
    settings = on_kafka | {"partitions": 1}

    def counts_the_posted_event(**changes):
        with Worker(tmp_path, **settings | changes) as worker:
            assert eventually(lambda: worker.metric("events_total")) == 1
            assert worker.stop() == 0

    with Worker(tmp_path, **settings) as worker:
        worker.post([event("ann", T0)])
        assert worker.stop() == 0
    with Worker(tmp_path, **settings | {"group": settings["group"] + "-renamed"}) as worker:
        assert worker.stop() == 0
    assert "--take-over" in refusal(settings | database(settings, 1))
    redis.Redis.from_url(settings["redis"]).flushall()
    counts_the_posted_event()  # A store that was lost is rebuilt in place.
    counts_the_posted_event(**database(settings, 1), take_over=True)


def test_a_store_that_is_emptied_keeps_its_identity_and_one_that_is_replaced_stops_the_worker(on_kafka, tmp_path):
    client, store = redis.Redis.from_url(on_kafka["redis"]), open_store(Settings(redis=on_kafka["redis"]))
    with Worker(tmp_path, **on_kafka, partitions=1) as worker:
        layout = read_layout(store)
        client.flushall()
        eventually(lambda: store.layout() and read_layout(store) == layout)
        client.set("clickprint:layout", store.layout().replace(layout.identity.encode(), b"another"))
        assert worker.process.wait(120) == 1
    assert "was replaced" in worker.log.read_text().splitlines()[-1]


def test_anothers_packs_are_never_applied(on_kafka):
    settings = Settings(**on_kafka)
    deployment = Deployment(settings, store := open_store(settings), settle_layout(store, settings))
    asyncio.run(deployment.check())
    deployment.join(topic_ids=True)
    ours, theirs = [Signature.of(store).header()], [Signature("another", "").header()]
    earlier, later = time.time() - 60, time.time() + 60
    assert [deployment.wrote(*pack) for pack in ((ours, later), ([], later), (theirs, earlier))] == [True, True, False]
    with pytest.raises(SharedWithAnother, match="is writing to"):
        deployment.wrote(theirs, later)


@pytest.mark.parametrize("own", ["group", "topic_prefix"])
def test_of_two_that_start_together_at_least_one_stops(on_kafka, tmp_path, own):
    first = on_kafka | {"partitions": 2}
    second = first | database(first, 1) | {own: first[own] + "-other"}
    workers = [Worker(tmp_path, **settings).start(wait=False) for settings in (first, second)]
    try:
        stopped = eventually(lambda: [worker for worker in workers if worker.process.poll() is not None])
    finally:
        for worker in workers:
            worker.kill()
    assert stopped[0].log.read_text().splitlines()[-1].startswith("Error: Another deployment")
