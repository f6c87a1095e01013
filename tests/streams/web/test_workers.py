"""On Kafka a user belongs to one worker, and the API is right from both."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from time import time

from tests.streams.kafka.test_kafka import output
from tests.streams.web import story
from tests.streams.web.feeds import breaks_and_mends
from tests.streams.web.running import Client
from tests.streams.web.story import VICTIM
from tests.workers import Worker, eventually


def test_either_worker_answers_for_every_user_and_takes_any_order(on_kafka, tmp_path):
    settings = on_kafka | {"ignore_users": "robot"}
    with Worker(tmp_path, **settings) as one, Worker(tmp_path, **settings) as two:
        eventually(lambda: one.metric("partitions") == two.metric("partitions") == 4)
        first, second = Client(one.url), Client(two.url)
        days = list(story.days())
        for records in days:
            first.send(records)
        # Every event is taken, and only the newcomer's session is not judged.
        eventually(lambda: second.accepted_and_open() == (sum(map(len, days)), 1))
        eventually(lambda: first.get("/v1/users")["total"] == second.get("/v1/users")["total"] == 13)
        for path in ("/v1/users", "/v1/users?sort=risk", "/v1/findings?sort=risk", f"/v1/users/{VICTIM}"):
            assert first.get(path) == second.get(path)
        assert [reason["level"] for reason in second.get("/v1/status")["reasons"]] == ["fine", "fine"]

        findings = first.get("/v1/findings")["findings"]
        assert VICTIM in [finding["user"] for finding in findings]
        session = f"/v1/sessions/{findings[0]['sessions'][0]}"
        assert first.get(session) == second.get(session)

        # Two analysts rule against each other at once, each at one worker. Exactly one is told that it was done.
        seen = {"finding_id": findings[0]["id"], "revision": findings[0]["revision"]}
        with ThreadPoolExecutor() as both:
            asks = {
                ruling: both.submit(client.ask, "POST", "/v1/feedback", seen | {"ruling": ruling})
                for client, ruling in ((first, "user"), (second, "intruder"))
            }
        won = first.get(f"/v1/findings/{findings[0]['id']}")["status"]
        assert {ruling: ask.result().status for ruling, ask in asks.items()} == dict.fromkeys(asks, 409) | {won: 202}
        rulings = [{"finding_id": one["id"], "ruling": "user"} for one in findings[1:]]
        assert second.ask("POST", "/v1/feedback/bulk", {"rulings": rulings}).status == 202
        eventually(lambda: not first.get("/v1/findings")["findings"])

        for user in ("u3", "u4", "u5", "u6"):
            assert first.ask("PUT", f"/v1/users/{user}/mute", {"duration": 3600}).status == 202
            eventually(lambda user=user: second.get(f"/v1/users/{user}/risk")["muted_until"])
            assert second.ask("DELETE", f"/v1/users/{user}").json == {"erased": True}
            assert first.get(f"/v1/users/{user}/risk")["state"] == "unknown"

        assert first.get("/v1/users/u7/export")["history"]

        def audited():
            return Counter(record["action"] for record in output(on_kafka, "audit"))

        done = {"open_profile": 2, "rule": len(findings), "mute": 4, "erase": 4, "export": 1}
        eventually(lambda: audited() == done)
        breaks_and_mends(first, second, now=time())


def test_a_campaign_over_two_workers_partitions_outlasts_the_loss_of_one(on_kafka, tmp_path):
    users = [f"u{number}" for number in range(40)]
    attack = story.stuffing(users)

    def listed(client):
        return [sorted(one["accounts"]) for one in client.get("/v1/findings")["findings"]]

    with Worker(tmp_path, **on_kafka) as one, Worker(tmp_path, **on_kafka) as two:
        eventually(lambda: one.metric("partitions") == two.metric("partitions") == 4)
        first, second = Client(one.url), Client(two.url)
        first.send(attack[:10])
        eventually(lambda: listed(first) == listed(second) == [sorted(users[:10])])
        second.send(attack[10:30])
        one.kill()
        second.send(attack[30:])
        eventually(lambda: listed(second) == [sorted(users)])
        [campaign] = second.get("/v1/findings")["findings"]
        assert second.ask("POST", "/v1/feedback", {"finding_id": campaign["id"], "ruling": "intruder"}).status == 202
        eventually(lambda: second.get("/v1/users?state=compromised")["total"] == 40)
        eventually(lambda: second.ask("POST", "/v1/assess", attack[0] | {"user": "next"}).json["decision"] == "deny")
        assert {alert["finding_info"]["uid"] for alert in output(on_kafka, "alerts")} == {campaign["id"]}
