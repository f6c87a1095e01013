"""From pageviews to a receiver, through `clickprint serve` as a process."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from urllib.request import Request, urlopen

import pytest
from standardwebhooks import Webhook

from clickprint.models.days import rfc3339
from clickprint.models.records import DAY, HOUR, SECOND
from clickprint.models.traffic import START, Traffic, as_record
from deploy.local.server import free_port
from tests.alerts.receiver import wait_for
from tests.alerts.samples import KEY

CLICKPRINT = [sys.executable, "-m", "clickprint.streams"]
ENROLLED = START + 28 * DAY


@cache
def traffic():
    return list(Traffic(users=12, days=35, seed=1).pageviews())


def later(*users):
    return [one for one in traffic() if one.time > ENROLLED + DAY and one.user in users]


@pytest.fixture(scope="module")
def enrolled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("enrolled")
    history = (one for one in traffic() if one.time < ENROLLED)
    (folder / "log.jsonl").write_text("\n".join(json.dumps(as_record(one)) for one in history))
    subprocess.run([*CLICKPRINT, "replay", "log.jsonl", "--out", "out", "--state", "state"], cwd=folder, check=True)
    return folder / "state"


@pytest.fixture
def state(enrolled, tmp_path):
    return shutil.copytree(enrolled, tmp_path / "state")


class Served:
    def __init__(self, process, port):
        self.process, self.url = process, f"http://127.0.0.1:{port}"

    def call(self, path, body=None, method=None):
        data = None if body is None else json.dumps(body).encode()
        with urlopen(Request(self.url + path, data, {"content-type": "application/json"}, method=method)) as answer:
            return json.load(answer)

    def is_up(self):
        assert self.process.poll() is None
        try:
            return self.call("/v1/findings")
        except OSError:
            return False

    def browse(self, events, until):
        """A last event from elsewhere moves event time on, which closes the sessions."""
        self.call("/v1/pageviews", [*events, {"timestamp": rfc3339(until), "url": "end.example", "client": "passer"}])

    def take_over(self, user, day):
        """Four sessions on the account, with the sites of the user u7."""
        start, who = (
            ENROLLED + day * DAY,
            {"user": user, "client": "stranger", "ip": "203.0.113.9", "user_agent": "Lynx"},
        )
        times = [start + hour * HOUR + step * 20 * SECOND for hour in (1, 2, 3, 4) for step in range(40)]
        pairs = zip(times, later("u7"), strict=False)
        self.browse([as_record(one) | who | {"timestamp": rfc3339(time)} for time, one in pairs], start + 6 * HOUR)
        (finding,) = [one for one in self.call("/v1/findings")["findings"] if one["user"] == user]
        return finding


@contextmanager
def serving(state, receiver, *flags):
    port = free_port()
    flags = ["--state", state, "--port", str(port), "--webhook", receiver.url, "--webhook-secret", KEY, *flags]
    with (state / "log").open("ab") as log, subprocess.Popen([*CLICKPRINT, "serve", *flags], stderr=log) as process:
        try:
            wait_for((served := Served(process, port)).is_up, seconds=120)
            yield served
        finally:
            process.terminate()


def verified(receiver):
    return [Webhook(KEY).verify(post.body, post.headers) for post in receiver.taken]


def on_file(state):
    return [json.loads(line) for line in (state / "alerts.jsonl").read_text().splitlines()]


def test_an_incident_outlasts_a_dead_receiver_and_a_crash(state, receiver):
    receiver.answer = lambda post: 500
    with serving(state, receiver) as served:
        finding = served.take_over("u3", day=1)
        wait_for(lambda: "answered 500" in json.dumps(served.call("/v1/status")))
        served.process.kill()
    receiver.answer = lambda post: 204
    with serving(state, receiver) as served:
        served.call("/v1/feedback", {"finding_id": finding["id"], "ruling": "intruder"})
        wait_for(lambda: any(one["activity_name"] == "Close" for one in verified(receiver)))
    alerts = verified(receiver)
    assert [one["activity_name"] for one in alerts] == ["Create", *["Update"] * finding["revision"], "Close"]
    assert {one["finding_info"]["uid"] for one in alerts} == {finding["id"]}
    assert [one["value"] for one in alerts[0]["observables"]] == ["u3", "stranger", "203.0.113.9", "Lynx"]
    assert alerts == list({one["metadata"]["uid"]: one for one in on_file(state)}.values())
    log = (state / "log").read_text()
    assert "answered 500" in log and "s3cret" not in log and KEY[6:] not in log


def test_a_muted_user_has_a_finding_and_no_alert(state, receiver):
    with serving(state, receiver) as served:
        served.call("/v1/users/u3/mute", {"duration": "1h"}, "PUT")
        assert served.take_over("u3", day=1)["status"] == "open"
        served.take_over("u4", day=2)
        wait_for(lambda: receiver.taken)
    assert {one["unmapped"]["user"] for one in verified(receiver) + on_file(state)} == {"u4"}


def test_shadow_mode_has_a_finding_and_no_alert(state, receiver):
    with serving(state, receiver, "--shadow") as served:
        assert served.take_over("u3", day=1)["status"] == "open"
    assert not receiver.posts and not on_file(state)


def test_a_listed_user_who_browses_anonymously_raises_an_alert(state, receiver):
    visits = later("u3", "u4")
    with serving(state, receiver, "--watchlist", "u3") as served:
        events = [as_record(one) | {"user": None, "client": f"kiosk-{one.user}"} for one in visits]
        served.browse(events, visits[-1].time + HOUR)
        wait_for(lambda: receiver.taken)
    alerts = [one["unmapped"] for one in verified(receiver) + on_file(state)]
    assert {(one["kind"], one["user"], one["client"]) for one in alerts} == {("watchlist", "u3", "kiosk-u3")}
