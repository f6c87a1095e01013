"""POST /v1/assess: what it sees, what it leaves alone, and what it refuses."""

import json
import re
import socket
from pathlib import Path
from threading import Event
from types import SimpleNamespace

import pytest

from clickprint.models.time import HOUR
from clickprint.streams.assess import assessor
from clickprint.streams.inputs.limits import RECORD_BYTES
from tests.streams.web.running import pageview
from tests.streams.web.story import VICTIM, next_week_of
from tests.workers import eventually

CHECKOUT = "https://shop.example/checkout"
STRANGER = {"client": "never-seen", "ip": "198.18.7.7", "user_agent": "Mozilla/5.0 (Android 15; Mobile) Firefox/146.0"}


def assess(client, question):
    answer = client.ask("POST", "/v1/assess", question)
    assert answer.status == 200, answer.body
    return answer.json


def strange_pages(user):
    return [pageview(user, 9 - step, f"https://strange{step}.example/", **STRANGER) for step in range(8)]


def test_an_owner_is_allowed_and_an_intruder_challenged_by_what_was_acknowledged(busy):
    own = next_week_of("u3")[0]
    device = {name: own[name] for name in STRANGER}
    assert assess(busy, {"user": "u3", "url": own["url"], **device})["decision"] == "allow"

    question = {"user": "u3", "url": CHECKOUT, **STRANGER}
    before = assess(busy, question)
    busy.send(strange_pages("u3"))
    after = assess(busy, question)
    assert after["decision"] == "challenge" and after["risk"] >= before["risk"] and after["evidence"]
    assert after["session_id"] != before["session_id"]
    busy.service.clock.leap(HOUR)
    busy.send([pageview("ada", minutes_ago=-60)])
    eventually(lambda: busy.ask("GET", f"/v1/sessions/{after['session_id']}").status == 200)


def test_a_passed_challenge_ends_the_challenges_and_a_confirmed_intruder_is_denied_anywhere(busy):
    def decision(user, cookie):
        return assess(busy, {"user": user, "url": CHECKOUT, **STRANGER, "client": cookie})

    for user, cookie, ruling, expected in ("u3", "a1" * 8, "user", "allow"), ("u4", "b2" * 8, "intruder", "deny"):
        busy.send([one | {"client": cookie} for one in (*strange_pages(user), pageview(user, 0, CHECKOUT, **STRANGER))])
        answer = decision(user, cookie)
        assert answer["decision"] == "challenge"
        feedback = {"ruling": ruling, "user": user, "session_id": answer["session_id"]}
        eventually(lambda feedback=feedback: busy.ask("POST", "/v1/feedback", feedback).status == 202, 30)
        assert decision(user, cookie)["decision"] == expected
    eventually(lambda: decision("u5", "b2" * 8)["decision"] == decision("nobody", "b2" * 8)["decision"] == "deny", 30)


def test_asking_counts_and_learns_nothing(busy):
    def state():
        status = busy.get("/v1/status")
        return status["events"], status["sessions"], busy.get("/v1/users"), busy.get(f"/v1/users/{VICTIM}")

    before = state()
    for user in (VICTIM, "nobody"):
        question = pageview(user, url=CHECKOUT, **STRANGER)
        assert len({json.dumps(assess(busy, question)) for _ in range(3)}) == 1
    assert busy.ask("POST", "/v1/assess", {"user": VICTIM}).status == 400
    assert state() == before
    assert b'clickprint_decisions_total{decision="allow"}' in busy.ask("GET", "/metrics").body


@pytest.mark.parametrize("who", [{"user": "nobody"}, {"user": 17}, {"client": "c1"}, {"user": None, "client": "c1"}])
def test_someone_with_no_history_is_allowed_and_the_answer_says_why(empty, who):
    answer = assess(empty, {"url": "/checkout", **who})
    assert (answer["decision"], answer["risk"]) == ("allow", None)
    assert answer["evidence"][0]["detail"] and answer["session_id"]


def test_the_rules_for_values_apply_but_the_format_of_the_events_does_not(start):
    client = start(format="combined", fold_users=True, ignore_users=("robot",))
    asked = [
        assess(client, pageview(user, url=CHECKOUT))["session_id"] for user in ("ann", "CORP\\Ann", "bob", "robot")
    ]
    assert asked[0] == asked[1] != asked[2] and asked[3] is None


def test_a_bad_request_is_refused_with_its_cause(empty):
    good = {"user": "ann", "url": CHECKOUT}
    for body, status, cause in [
        (b"", 400, "not one JSON object"),
        (b'{"user": "\xff", "url": "/"}', 400, "UTF-8"),
        ([good], 400, "not one JSON object"),
        (b'{"url": ' + b"[" * 100_000, 400, "nested deeper"),
        ({"user": "ann"}, 400, "no url"),
        ({"url": CHECKOUT}, 400, "no user and no client"),
        ({"url": CHECKOUT, "username": "ann", "client": "c1"}, 400, "unknown field 'username'"),
        (good | {"user": ["ann"]}, 400, "wrong type"),
        (good | {"user": "a" * 257}, 400, "limit of 256"),
        (good | {"user": "a\nb"}, 400, "control character"),
        (good | {"url": "https:///"}, 400, "no valid host"),
        (good | {"timestamp": "yesterday"}, 400, "no date"),
        (good | {"timestamp": "2999-01-01T00:00:00Z"}, 400, "in the future"),
        (good | {"user_agent": "a" * RECORD_BYTES}, 413, "larger than the limit"),
    ]:
        answer = empty.ask("POST", "/v1/assess", body)
        assert answer.status == status and cause in answer.json["error"], answer.body


def test_it_answers_while_the_engine_is_stuck_in_a_commit(busy):
    stuck, release = Event(), Event()

    def commit_slowly():
        with busy.service.store._turn:
            stuck.set()
            release.wait(120)

    busy.service._engine_thread.submit(commit_slowly)
    assert stuck.wait(120)
    try:
        assert assess(busy, {"user": "u3", "url": CHECKOUT, **STRANGER})["risk"] is not None
    finally:
        release.set()


def test_requests_past_the_limit_are_turned_away(empty, monkeypatch):
    monkeypatch.setattr(assessor, "MOST_WAITING", 0)
    answer = empty.ask("POST", "/v1/assess", {"user": "ann", "url": CHECKOUT})
    assert (answer.status, answer.headers["Retry-After"]) == (429, "1")


def test_the_login_handler_in_the_docs_follows_the_decision_and_fails_open(resume, monkeypatch, caplog):
    [code] = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[3] / "docs/assess.md").read_text(), re.DOTALL)
    exec(code, example := {})
    client = resume(tokens=("login:assess:s-1", "shipper:ingest:s-2"))
    assert client.ask("POST", "/v1/pageviews", strange_pages("u3"), {"Authorization": "Bearer s-2"}).status == 202
    request = SimpleNamespace(
        url="https://shop.example/login",
        cookies={"device": STRANGER["client"]},
        remote_addr=STRANGER["ip"],
        headers={"User-Agent": STRANGER["user_agent"]},
    )

    def log_in(user, url=client.url, token="s-1", timeout=60):
        monkeypatch.setenv("CLICKPRINT_URL", url)
        monkeypatch.setenv("CLICKPRINT_TOKEN", token)
        example["assess"].__defaults__ = (timeout,)
        return example["after_password_check"](request, user)

    assert (log_in("u3"), log_in("nobody")) == ("/login/second-factor", "/account")
    assert "no decision" not in caplog.text
    assert log_in("u3", token="wrong") == "/account"
    with socket.create_server(("127.0.0.1", 0)) as silent, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for server in (silent, closed):
            assert log_in("u3", f"http://127.0.0.1:{server.getsockname()[1]}", timeout=0.1) == "/account"
    assert caplog.text.count("no decision") == 3
