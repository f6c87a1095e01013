"""Delivery from both real stores to a real receiver, on a clock that only the test moves."""

import asyncio
import logging
import time
from contextlib import closing, contextmanager, suppress
from threading import Event, Thread

import pytest
from msgspec import msgpack, structs
from standardwebhooks import Webhook

from clickprint.models.state import Entry
from clickprint.models.time import DAY, HOUR, MINUTE, SECOND
from clickprint.streams.config.settings import Settings
from clickprint.streams.monitoring.metrics import Metrics
from clickprint.streams.stores.base import StoreUnavailable
from clickprint.streams.stores.redis import RedisStore
from clickprint.streams.stores.sqlite import SqliteStore
from clickprint.streams.webhook import delivery, endpoint
from tests.models.findings.crowds import USERS, history, stuffing
from tests.models.findings.test_campaigns import campaigns
from tests.streams.outputs.samples import KEY, START, finding
from tests.streams.webhook.receiver import HANG
from tests.workers import eventually


class Worker:
    """As much of a service as the webhook uses."""

    def __init__(self, store, url):
        self.store, self.url, self.metrics, self.delivery_problem = store, url, Metrics(), None
        self.now, self.partitions = START, [0, 1]

    def clock(self):
        return self.now

    def held_partitions(self):
        return self.partitions

    def queue(self, id, revision=0, partition=0, **changes):
        key, one = f"{self.now:016x}-{id}-{revision:06d}", finding(id=id, revision=revision, **changes)
        self.store.amend(partition, "deliveries", key, Entry(msgpack.encode(one), self.now))
        return key

    def due(self):
        return self.store.oldest(0, "deliveries", self.now, 1000)

    def metric(self, name, **labels):
        return self.metrics.registry.get_sample_value(f"clickprint_{name}", labels)

    @contextmanager
    def delivering(self, **settings):
        self.settings, stop = Settings(webhook=self.url, webhook_secret=KEY, **settings), Event()

        async def run():
            task = asyncio.create_task(delivery.Webhook(self).run())
            await asyncio.to_thread(stop.wait)
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

        thread = Thread(target=asyncio.run, args=(run(),))
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")


@pytest.fixture(params=["sqlite", "redis"])
def worker(request, tmp_path, receiver, monkeypatch):
    monkeypatch.setattr(delivery, "_POLL_SECONDS", 0.005)
    store = SqliteStore(tmp_path) if request.param == "sqlite" else RedisStore(request.getfixturevalue("redis_url"))
    with closing(store):
        yield Worker(store, receiver.url)


def ids(posts):
    return [post.id for post in posts]


def let_it_poll():
    time.sleep(0.15)


def test_a_burst_arrives_once_and_each_finding_in_order(worker, receiver):
    with worker.delivering():
        for revision in range(3):
            for number in range(100):
                worker.queue(f"f{number}", revision, partition=number % 2)
        eventually(lambda: worker.metric("deliveries_total", outcome="delivered") == 300)
        eventually(lambda: worker.metric("pending_deliveries") == 0)
    by_finding = sorted(ids(receiver.posts), key=lambda id: int(id[1:-2]))
    assert by_finding == [f"f{number}-{revision}" for number in range(100) for revision in range(3)]
    assert worker.metric("delivery_duration_seconds_count") == 300


def test_a_failed_alert_waits_and_is_sent_again_unchanged(worker, receiver, caplog):
    caplog.set_level(logging.DEBUG)
    receiver.answer = lambda post: 500 if len(receiver.posts) < 2 else 200
    worker.queue("a")
    with worker.delivering():
        for attempts in (1, 2):
            eventually(lambda: not worker.due())
            let_it_poll()
            assert len(receiver.posts) == attempts == worker.metric("deliveries_total", outcome="failed")
            assert "500" in worker.delivery_problem and worker.metric("pending_deliveries") == 1
            worker.now += SECOND
        eventually(lambda: worker.metric("pending_deliveries") == 0)
    assert [(post.id, post.body) for post in receiver.posts] == [("a-0", receiver.taken[0].body)] * 3
    assert worker.delivery_problem is None
    assert caplog.text.count("answered 500") == 1
    assert "s3cret" not in caplog.text and KEY[6:] not in caplog.text


def test_the_wait_and_the_order_survive_a_restart(worker, receiver):
    receiver.answer = lambda post: 503
    worker.queue("a")
    worker.now += HOUR
    with worker.delivering():
        eventually(lambda: not worker.due())
    receiver.answer = lambda post: 204
    worker.now += 2 * MINUTE
    with worker.delivering():
        let_it_poll()
        assert len(receiver.posts) == 1
        worker.queue("a", 1)
        eventually(lambda: len(receiver.taken) == 2)
    assert ids(receiver.taken) == ["a-0", "a-1"]


@pytest.mark.parametrize("answer", [400, HANG])
def test_a_stuck_alert_holds_up_only_its_own_finding(worker, receiver, monkeypatch, answer):
    monkeypatch.setattr(endpoint, "TIMEOUT_SECONDS", 3600)  # So an attempt that hangs outlasts the test.
    receiver.answer = lambda post: answer if post.id == "a-0" else 204
    worker.queue("a")
    worker.queue("a", 1)
    with worker.delivering():
        eventually(lambda: receiver.posts)
        worker.queue("b")
        eventually(lambda: worker.metric("deliveries_total", outcome="delivered"))
        eventually(lambda: worker.store.count(0, "deliveries") == 2)
    assert ids(receiver.posts) == ["a-0", "b-0"]


def test_retry_after_pauses_every_alert(worker, receiver):
    receiver.answer, receiver.answer_headers = lambda post: 204 if receiver.posts else 429, {"retry-after": "30"}
    worker.queue("a")
    with worker.delivering():
        eventually(lambda: not worker.due())
        worker.queue("b")
        worker.now += 29 * SECOND
        let_it_poll()
        assert not receiver.taken
        worker.now += SECOND
        eventually(lambda: len(receiver.taken) == 2)


def test_an_old_alert_is_given_up_only_after_a_last_attempt(worker, receiver, caplog):
    receiver.answer = lambda post: 500 if post.id == "a-0" else 204
    worker.queue("a")
    worker.queue("a", 1)
    worker.now += 3 * DAY
    with worker.delivering():
        eventually(lambda: not worker.store.count(0, "deliveries"))
    assert ids(receiver.posts) == ["a-0", "a-1"]
    assert worker.metric("deliveries_total", outcome="abandoned") == 1
    assert "Gave up on the alert a-0" in caplog.text


def test_an_erased_alert_is_not_sent(worker, receiver):
    receiver.answer = lambda post: 204 if receiver.posts else 500
    erased = worker.queue("a")
    with worker.delivering():
        eventually(lambda: not worker.due())
        worker.store.amend(0, "deliveries", erased, None)
        worker.queue("a", 1)
        eventually(lambda: receiver.taken)
    assert ids(receiver.posts) == ["a-0", "a-1"]


def test_only_held_partitions_are_delivered(worker, receiver):
    worker.queue("a", partition=2)
    with worker.delivering():
        let_it_poll()
        assert not receiver.posts
        worker.partitions = [2]
        eventually(lambda: receiver.taken)


def test_a_store_that_cannot_be_written_causes_no_repeats(worker, receiver):
    amend, room = worker.store.amend, Event()

    def amend_if_room(*arguments):
        if not room.is_set():
            raise StoreUnavailable("The disk is full.")
        amend(*arguments)

    worker.queue("a")
    worker.store.amend = amend_if_room
    with worker.delivering():
        eventually(lambda: receiver.posts)
        let_it_poll()
        room.set()
        eventually(lambda: not worker.due())
    assert ids(receiver.posts) == ["a-0"]


@pytest.mark.parametrize(("format", "sent"), [("slack", ["b-1"]), ("ocsf", ["a-1", "b-1"])])
def test_slack_hears_of_rulings_but_not_of_expiry(worker, receiver, format, sent):
    worker.queue("a", 1, status="expired")
    worker.queue("b", 1, status="user")
    with worker.delivering(webhook_format=format):
        eventually(lambda: not worker.due())
    assert sorted(ids(receiver.posts)) == sent


def test_shadow_mode_keeps_back_what_was_queued_before(worker, receiver):
    worker.queue("a")
    with worker.delivering(shadow=True):
        eventually(lambda: worker.metric("pending_deliveries") == 1)
        let_it_poll()
    assert not receiver.posts


@pytest.mark.parametrize(("age", "longest"), [(0, SECOND), (MINUTE, MINUTE), (DAY, 5 * MINUTE)])
def test_the_wait_grows_with_age_and_has_jitter(age, longest):
    waits = {delivery.backoff(age) for _ in range(100)}
    assert longest // 2 <= min(waits) < max(waits) <= longest


def test_a_410_stops_deliveries_until_the_next_start_and_loses_none(worker, receiver):
    receiver.answer = lambda post: 410
    worker.queue("a")
    with worker.delivering():
        eventually(lambda: not worker.due())
        worker.queue("b")
        worker.now += 4 * DAY
        let_it_poll()
        assert (ids(receiver.posts), "no more alerts" in worker.delivery_problem) == (["a-0"], True)
    receiver.answer = lambda post: 204
    with worker.delivering():
        eventually(lambda: sorted(ids(receiver.taken)) == ["a-0", "b-0"])


@pytest.fixture(scope="module")
def campaign_alerts():
    return campaigns(history(), stuffing())


def slack_accounts(message):
    return [field["text"].removeprefix("Account: ") for field in message["blocks"][2]["fields"]]


@pytest.mark.parametrize(
    ("formats", "accounts_in", "most"),
    [
        (("ocsf", None), lambda body: [one["name"] for one in body["resources"]], 28),
        (("ecs", None), lambda body: body["related"]["user"], 28),
        (("ocsf", "slack"), slack_accounts, 10),
        (("ocsf", "splunk"), lambda body: body["event"]["unmapped"]["accounts"], 28),
        (("ecs", "splunk"), lambda body: body["event"]["clickprint"]["accounts"], 28),
    ],
    ids=["ocsf", "ecs", "slack", "ocsf in splunk", "ecs in splunk"],
)
def test_a_campaign_arrives_with_its_accounts(worker, receiver, campaign_alerts, formats, accounts_in, most):
    for alert in campaign_alerts:
        worker.queue(**structs.asdict(alert))
    with worker.delivering(alert_format=formats[0], webhook_format=formats[1]):
        eventually(lambda: not worker.due())
    assert ids(receiver.taken) == [f"{alert.id}-{alert.revision}" for alert in campaign_alerts]
    first, *_, last = (
        post.json() if formats[1] == "splunk" else Webhook(KEY).verify(post.body, post.headers)
        for post in receiver.taken
    )
    assert (accounts_in(first), accounts_in(last)) == (USERS[:9], USERS[:most])
    assert b"Campaign across accounts" in receiver.taken[0].body
