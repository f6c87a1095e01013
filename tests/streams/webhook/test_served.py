"""From pageviews to a receiver, through `clickprint serve` as a process."""

import json
import shutil
from functools import cache

import pytest
from standardwebhooks import Webhook

from clickprint.models.simulation.traffic import START, Traffic, as_record
from clickprint.models.time import DAY, HOUR, SECOND, rfc3339
from tests.streams.outputs.samples import KEY
from tests.workers import Worker, clickprint, consume, eventually, produce, read_lines, write_lines

ENROLLED = START + 28 * DAY


@cache
def traffic():
    return list(Traffic(users=12, days=35, seed=1).pageviews())


def later(*users):
    return [one for one in traffic() if one.time > ENROLLED + DAY and one.user in users]


def enrol(folder, **store):
    log = write_lines(folder / "log.jsonl", (as_record(one) for one in traffic() if one.time < ENROLLED))
    clickprint("replay", log, "--out", folder / "out", **store)


@pytest.fixture(scope="module")
def enrolled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("enrolled")
    enrol(folder, state=folder / "state")
    return folder / "state"


@pytest.fixture
def state(enrolled, tmp_path):
    return shutil.copytree(enrolled, tmp_path / "state")


def serving(folder, receiver, **settings):
    return Worker(folder, webhook=receiver.url, webhook_secret=KEY, **settings)


def browse(worker, events, until):
    """A last event from elsewhere moves event time on, which closes the sessions."""
    worker.post([*events, {"timestamp": rfc3339(until), "url": "end.example", "client": "passer"}])


def take_over(worker, user, day):
    """Four sessions on the account, with the sites of the user u7. Return the finding."""
    start, who = ENROLLED + day * DAY, {"user": user, "client": "stranger", "ip": "203.0.113.9", "user_agent": "Lynx"}
    times = [start + hour * HOUR + step * 20 * SECOND for hour in (1, 2, 3, 4) for step in range(40)]
    pairs = zip(times, later("u7"), strict=False)
    browse(worker, [as_record(one) | who | {"timestamp": rfc3339(time)} for time, one in pairs], start + 6 * HOUR)
    (finding,) = eventually(lambda: [one for one in open_findings(worker) if one["user"] == user], 30)
    return finding


def open_findings(worker):
    return json.loads(worker.request("GET", "/v1/findings")[1])["findings"]


def verified(receiver):
    return [Webhook(KEY).verify(post.body, post.headers) for post in receiver.taken]


def heard_close(receiver):
    return any(one["activity_name"] == "Close" for one in verified(receiver))


def on_file(state):
    return read_lines(state / "alerts.jsonl")


def test_an_incident_outlasts_a_dead_receiver_and_a_crash(state, receiver):
    receiver.answer = lambda post: 500
    with serving(state, receiver, state=state) as worker:
        finding = take_over(worker, "u3", day=1)
        eventually(lambda: "answered 500" in worker.request("GET", "/v1/status")[1])
    receiver.answer = lambda post: 204
    with worker:
        worker.request("POST", "/v1/feedback", json.dumps({"finding_id": finding["id"], "ruling": "intruder"}).encode())
        eventually(lambda: heard_close(receiver))
    alerts = verified(receiver)
    assert [one["activity_name"] for one in alerts] == ["Create", *["Update"] * finding["revision"], "Close"]
    assert {one["finding_info"]["uid"] for one in alerts} == {finding["id"]}
    assert [one["value"] for one in alerts[0]["observables"]] == ["u3", "stranger", "203.0.113.9", "Lynx"]
    assert alerts == list({one["metadata"]["uid"]: one for one in on_file(state)}.values())
    log = worker.log.read_text()
    assert "answered 500" in log and "s3cret" not in log and KEY[6:] not in log


def test_on_kafka_the_topic_and_the_webhook_get_the_same_alerts(tmp_path, receiver, on_kafka):
    enrol(tmp_path, redis=on_kafka["redis"])
    address, prefix = on_kafka["kafka"], on_kafka["topic_prefix"]
    with serving(tmp_path, receiver, **on_kafka) as worker:
        finding = take_over(worker, "u3", day=1)
        produce(address, f"{prefix}.feedback", [{"finding_id": finding["id"], "ruling": "user"}])
        eventually(lambda: heard_close(receiver))
        eventually(lambda: consume(address, f"{prefix}.alerts") == verified(receiver))
    assert "user" in [one["status_code"] for one in verified(receiver)]


def test_a_muted_user_has_a_finding_and_no_alert(state, receiver):
    with serving(state, receiver, state=state) as worker:
        assert worker.request("PUT", "/v1/users/u3/mute", b'{"duration": "1h"}')[0] == 202
        assert take_over(worker, "u3", day=1)["status"] == "open"
        take_over(worker, "u4", day=2)
        eventually(lambda: receiver.taken)
        worker.stop()
    assert {one["unmapped"]["user"] for one in verified(receiver) + on_file(state)} == {"u4"}


def test_shadow_mode_has_a_finding_and_no_alert(state, receiver):
    with serving(state, receiver, state=state, shadow=True) as worker:
        assert take_over(worker, "u3", day=1)["status"] == "open"
        worker.stop()
    assert not receiver.posts and not on_file(state)


def test_a_listed_user_who_browses_anonymously_raises_an_alert(state, receiver):
    visits = later("u3", "u4")
    with serving(state, receiver, state=state, watchlist="u3") as worker:
        events = [as_record(one) | {"user": None, "client": f"kiosk-{one.user}"} for one in visits]
        browse(worker, events, visits[-1].time + HOUR)
        eventually(lambda: receiver.taken)
        worker.stop()
    alerts = [one["unmapped"] for one in verified(receiver) + on_file(state)]
    assert {(one["kind"], one["user"], one["client"]) for one in alerts} == {("watchlist", "u3", "kiosk-u3")}
