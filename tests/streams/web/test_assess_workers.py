"""On Kafka, the worker that does not hold a user's partition gives the same decision as the one that does."""

from tests.streams.web import story
from tests.streams.web.running import Client, pageview
from tests.streams.web.test_assess import CHECKOUT, STRANGER, assess, strange_pages
from tests.workers import Worker, eventually


def test_either_worker_decides_for_every_user(on_kafka, tmp_path):
    with Worker(tmp_path, **on_kafka) as one, Worker(tmp_path, **on_kafka) as two:
        eventually(lambda: one.metric("partitions") == two.metric("partitions") == 4)
        first, second = Client(one.url), Client(two.url)
        users = [f"u{number}" for number in range(3, 12)]
        *days, closing = story.days()
        opening = sorted((one for user in users for one in strange_pages(user)), key=lambda one: one["timestamp"])
        batches = [*days, [one | {"client": f"new-{one['user']}"} for one in opening], closing]
        for records in batches:
            first.send(records)
        eventually(lambda: second.accepted_and_open() == (sum(map(len, batches)), len(users) + 1))
        for user in users:
            question = pageview(user, 0, CHECKOUT, **STRANGER | {"client": f"new-{user}"})
            answers = [assess(client, question) for client in (first, second)]
            assert [answer["decision"] for answer in answers] == ["challenge", "challenge"]
            assert answers[0]["session_id"] == answers[1]["session_id"]
            assert answers[0]["session_id"] != assess(first, question | {"client": "other"})["session_id"]
