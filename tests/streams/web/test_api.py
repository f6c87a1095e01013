import json
from urllib.parse import quote, urlencode

import pytest

from clickprint.models.alerting.judge import ENROLMENT, YOUNG
from clickprint.models.time import DAY, HOUR
from tests.streams.web.running import pageview
from tests.streams.web.story import MARKED_TAG, MARKED_VICTIM, VICTIM, next_week_of, stuffing
from tests.workers import eventually, read_lines


def path_of(user, part=""):
    return f"/v1/users/{quote(user, safe='')}{part}"


def rule(client, ruling, **subject):
    return client.ask("POST", "/v1/feedback", {"ruling": ruling, **subject})


def test_a_takeover_is_an_open_finding_and_the_users_current_risk(busy):
    findings = busy.get("/v1/findings")["findings"]
    assert [one["updated"] for one in findings] == sorted((one["updated"] for one in findings), reverse=True)
    assert busy.get("/v1/findings?limit=1")["findings"] == findings[:1]
    [finding] = [one for one in findings if one["user"] == VICTIM]
    assert finding["ip"].startswith("203.0.113.") and finding["evidence"] and finding["end"].startswith("2026-01-25T")
    assert busy.get(f"/v1/findings/{finding['id']}") == finding
    risk = busy.get(path_of(VICTIM, "/risk"))
    assert (risk["state"], risk["finding"]) == ("alerted", finding) and risk["risk"] >= finding["risk"]


def test_risk_has_an_answer_for_every_name(busy):
    assert "normal" in {one["state"] for one in busy.get("/v1/users")["users"]}
    for user, state in (("newcomer", "enrolling"), ("nobody", "unknown")):
        risk = busy.get(path_of(user, "/risk"))
        assert (risk["state"], risk["risk"]) == (state, None)
        assert risk["enrolment"] == {"learned": 0, "needed": ENROLMENT, "established": YOUNG, "young": True}


def test_it_was_the_user_learns_the_sessions_and_closes_the_finding(busy):
    before = busy.get(path_of(VICTIM))
    assert rule(busy, "user", finding_id=before["finding"]["id"]).status == 202
    after = busy.get(path_of(VICTIM))
    assert (after["state"], after["finding"]["status"]) == ("normal", "user")
    assert after["enrolment"]["learned"] > before["enrolment"]["learned"]
    assert after["finding"] == busy.get("/v1/findings?status=resolved")["findings"][0]
    assert VICTIM not in [one["user"] for one in busy.get("/v1/findings")["findings"]]


def test_it_was_an_intruder_removes_the_traces_and_keeps_the_risk_high(busy):
    before = busy.get(path_of(VICTIM))
    finding = before["finding"]
    assert rule(busy, "intruder", finding_id=finding["id"]).status == 202
    after = busy.get(path_of(VICTIM))
    assert after["state"] == "compromised" and after["risk"] >= finding["risk"]
    assert after["refused"] >= len(finding["sessions"])
    assert len(after["interests"]["tags"]) < len(before["interests"]["tags"])
    assert rule(busy, "intruder", finding_id=finding["id"]).status == 202
    assert rule(busy, "user", finding_id=finding["id"]).status == 409


def test_an_account_is_compromised_until_its_owner_is_seen_again(busy):
    rule(busy, "intruder", finding_id=busy.get(path_of(VICTIM, "/risk"))["finding"]["id"])
    busy.service.clock.leap(8 * DAY)
    assert busy.get(path_of(VICTIM, "/risk"))["state"] == "compromised"
    busy.send(next_week_of(VICTIM))
    risk = busy.get(path_of(VICTIM, "/risk"))
    assert (risk["state"], risk["finding"]["status"]) == ("normal", "intruder")


def test_an_early_alert_is_in_the_risk_while_its_session_is_open(busy):
    busy.service.clock.leap(HOUR)
    device = {"client": "strange", "ip": "203.0.113.9", "user_agent": "Strange/1.0"}
    anothers = [record["url"] for record in next_week_of("u7")[:200]]
    busy.send([pageview("u5", -number / 8, url, **device) for number, url in enumerate(anothers)])
    risk = busy.get(path_of("u5", "/risk"))
    assert (risk["state"], risk["finding"]["provisional"], risk["risk"]) == ("alerted", True, risk["finding"]["risk"])
    assert rule(busy, "intruder", user="u5", session_id=risk["finding"]["sessions"][0]).status == 202
    assert busy.get(path_of("u5", "/risk"))["state"] == "compromised"


def test_a_session_that_raised_no_alert_can_be_ruled_on(busy):
    session = next(one for one in busy.get(path_of("u5"))["sessions"] if one["verdict"] == "match")
    before = busy.get(path_of("u5", "/risk"))["risk"]
    assert rule(busy, "intruder", user="u5", session_id=session["session_id"]).status == 202
    after = busy.get(path_of("u5", "/risk"))
    assert after["state"] == "compromised" and after["risk"] >= before > 0
    assert session | {"ruling": "intruder", "tags": [], "in_interests": False} in busy.get(path_of("u5"))["sessions"]


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("POST", "/v1/feedback", {"ruling": "user", "finding_id": "nothing"}, 404),
        ("POST", "/v1/feedback", {"ruling": "user", "user": "nobody", "session_id": "1"}, 404),
        ("POST", "/v1/feedback", {"ruling": "user", "user": "u5", "session_id": "1"}, 404),
        ("POST", "/v1/feedback", {"ruling": "maybe", "finding_id": "1"}, 400),
        ("POST", "/v1/feedback", b"[" * 20_000, 413),
        ("GET", "/v1/feedback", None, 405),
        ("GET", "/v1/findings/%ff", None, 404),
        ("GET", "/v1/findings?status=all", None, 400),
        ("GET", "/v1/findings?limit=0", None, 400),
        ("GET", "/v1/findings?usr=u1", None, 400),
        ("GET", "/v1/findings?user=u1&user=u2", None, 400),
        ("GET", "/v1/findings?min_risk=nan", None, 400),
        ("GET", "/v1/status?verbose=1", None, 400),
        ("GET", "/v1/users/u1/risk?user=u2", None, 400),
        ("GET", "/v1/sessions", None, 400),
        ("GET", "/v1/sessions/nothing", None, 404),
        ("GET", "/v1/users/nobody/export", None, 404),
        ("POST", "/v1/feedback", {"ruling": "user", "finding_id": "1", "sessions": ["2"]}, 400),
        ("POST", "/v1/feedback", {"ruling": "user", "finding_id": "1", "session_ids": []}, 400),
        ("POST", "/v1/feedback/bulk", {"rulings": [{"ruling": "user", "finding_id": "1"}] * 201}, 400),
        ("GET", "/v1/users?limit=ten", None, 400),
        ("GET", "/v1/users/%ff%00", None, 404),
        ("GET", "/v1/interests?user=nobody", None, 404),
        ("GET", "/v1/interests?clusters=31", None, 400),
        ("PUT", "/v1/users/nobody/mute", {"duration": "1h"}, 404),
        ("PUT", "/v1/users/u5/mute", {"duration": "366d"}, 400),
        ("PUT", "/v1/users/u5/mute", {"duration": -5}, 400),
        ("PUT", "/v1/users/u5/mute", b'{"x": ' + b"[" * 16_000, 400),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_wrong_request_gets_a_sentence(busy, method, path, body, status):
    answer = busy.ask(method, path, body)
    assert answer.status == status and answer.json["error"].endswith(".")


def test_a_profile_adds_up(empty):
    tags = [["news"], ["news", "own tag"], ["sport"]]
    empty.send([pageview("ada", 121 - n, f"site{n}.example", tags=some) for n, some in enumerate(tags)])
    empty.send([pageview("grace")])
    profile = empty.get(path_of("ada"))
    [session] = profile["sessions"]
    assert (session["start"], session["pageviews"], session["verdict"]) == ("2026-01-26T21:59:00Z", 3, "enrolling")
    hours = {row["tag"]: {hour: n for hour, n in enumerate(row["hours"]) if n} for row in profile["heat_map"]}
    assert list(hours.items()) == [("news", {21: 1, 22: 1}), ("sport", {22: 1}), ("own tag", {22: 1})]
    assert profile["interests"] == empty.get("/v1/interests?user=ada")
    assert profile["enrolment"]["learned"] == 1


@pytest.mark.parametrize("named", [False, True])
def test_sensitive_tags_are_named_only_on_request(resume, named):
    client = resume(name_sensitive=named)
    paths = [path_of(MARKED_VICTIM), "/v1/interests?" + urlencode({"user": MARKED_VICTIM})]
    for text in (json.dumps(client.get(path)) for path in paths):
        assert MARKED_TAG in text and ('"health"' in text) == named
        assert "clinic" not in text and "secret" not in text


def test_the_populations_interests(busy):
    population = busy.get("/v1/interests?clusters=0")
    assert (population["users"], population["short_history"], population["clusters"]) == (0, 13, [])


def test_a_search_ignores_case_and_counts_what_it_leaves_out(busy):
    def names(query):
        found = busy.get(f"/v1/users?{query}")
        return found["total"], [one["user"] for one in found["users"]]

    assert names("q=U1") == (3, ["u1", "u10", "u11"])
    assert names("limit=4") == (13, [MARKED_VICTIM, "newcomer", "u0", "u1"])
    assert names("q=newcomer") == (1, ["newcomer"])


def test_a_mute_lasts_until_it_is_lifted(busy):
    muted = busy.ask("PUT", path_of("u5", "/mute"), {"duration": "12h"})
    assert muted.status == 202 and muted.json["muted_until"].startswith("2026-01-27T12:0")
    assert busy.get(path_of("u5", "/risk"))["muted_until"] == muted.json["muted_until"]
    assert busy.ask("DELETE", path_of("u5", "/mute")).status == 202
    assert busy.get(path_of("u5", "/risk"))["muted_until"] is None


def test_erasure_is_done_when_it_is_answered(busy):
    assert busy.ask("DELETE", path_of(VICTIM)).json == {"erased": True}
    assert busy.ask("GET", path_of(VICTIM)).status == 404
    for path in ("/v1/findings", "/v1/findings?status=resolved", "/v1/users"):
        assert f'"{VICTIM}"' not in json.dumps(busy.get(path))
    assert busy.ask("DELETE", path_of(VICTIM)).json == {"erased": False}


def test_any_name_survives_the_trip(empty):
    names = ["a/b", "a%2Fb", "a/risk", "{x}", "a+b c", "?#&=", "CORP\\u18", "Zoë 李", "..", ".", "🙂" * 256]
    empty.send([pageview(name) for name in names])
    for name in names:
        assert empty.get(path_of(name))["user"] == name
        assert empty.ask("DELETE", "/v1/users/-?" + urlencode({"user": name})).json == {"erased": True}


def test_names_are_folded_as_input_is(start):
    client = start(fold_users=True)
    client.send([pageview("u18@corp", minutes_ago=100), pageview("grace")])
    eventually(lambda: client.get("/v1/users")["total"])
    profile = client.get(path_of("CORP\\U18"))
    assert profile["user"] == client.get("/v1/users?q=CORP%5CU18")["users"][0]["user"] == "u18"
    assert rule(client, "user", user="U18@corp", session_id=profile["sessions"][0]["session_id"]).status == 202


def test_a_stale_ruling_is_refused_with_what_happened_and_a_repeat_is_harmless(busy):
    finding = busy.get(path_of(VICTIM, "/risk"))["finding"]
    seen = {"finding_id": finding["id"], "revision": finding["revision"]}
    assert [rule(busy, "user", **seen).status for _ in range(2)] == [202, 202]
    stale = rule(busy, "intruder", **seen)
    assert stale.status == 409 and "local ruled that it was the user" in stale.json["error"]
    assert rule(busy, "intruder", user=VICTIM, session_id=finding["sessions"][0], overrule=False).status == 409
    assert busy.get("/v1/status")["findings"]["rulings"] == {"user": 1}
    assert rule(busy, "intruder", finding_id=finding["id"]).status == 202  # Knowingly, it can be corrected.


def test_a_ruling_covers_the_sessions_that_it_names(busy):
    finding = busy.get(path_of(VICTIM, "/risk"))["finding"]
    lead, *others = [one["session_id"] for one in finding["flagged"]]
    assert others and finding["risk"] == max(one["risk"] for one in finding["flagged"])
    assert rule(busy, "user", finding_id=finding["id"], session_ids=[lead, "another"]).status == 404
    assert rule(busy, "user", finding_id=finding["id"], session_ids=[lead]).status == 202
    after = busy.get(f"/v1/findings/{finding['id']}")
    assert (after["status"], after["flagged"][0]["session_id"]) == ("open", others[0])
    assert [after["flagged"][-1][name] for name in ("session_id", "ruling", "ruled_by")] == [lead, "user", "local"]


def test_a_session_leads_to_its_client_and_address_and_they_to_their_accounts(empty):
    kiosk = {"client": "kiosk", "ip": "192.0.2.7", "user_agent": "Kiosk/1"}
    empty.send([pageview("ada", 400, **kiosk), pageview(None, 300, **kiosk), pageview("ada", 200, **kiosk)])
    empty.send([pageview("bob", 100, client="kiosk2", ip="192.0.2.7"), pageview("bob", 99, client="kiosk2", ip="::1")])
    empty.send([pageview("grace")])
    published = empty.service.settings.state / "identifications.jsonl"
    eventually(lambda: published.read_text().count("\n") == 4)
    for record in read_lines(published):
        assert record.items() < empty.get(f"/v1/sessions/{record['session_id']}").items()

    def accounts(query):
        return {one["user"]: one["sessions"] for one in empty.get(f"/v1/sessions?{query}")["accounts"]}

    def candidates():
        return json.dumps([one["candidates"] for one in empty.get("/v1/sessions?ip=192.0.2.7")["sessions"]])

    assert (accounts("client=kiosk"), accounts("ip=192.0.2.7")) == ({"ada": 2, None: 1}, {"ada": 2, None: 1, "bob": 1})
    assert [one["user"] for one in empty.get("/v1/sessions?ip=192.0.2.7&offset=1&limit=2")["sessions"]] == ["ada", None]
    assert "ada" in candidates()
    empty.ask("DELETE", path_of("ada"))
    assert "ada" not in candidates()
    assert accounts("ip=192.0.2.7") == {None: 1, "bob": 1}
    empty.service.clock.leap(8 * DAY)
    eventually(lambda: not accounts("ip=192.0.2.7"))


def test_a_second_account_of_one_person_is_the_most_similar(busy):
    busy.service.clock.leap(8 * DAY)
    busy.send([record | {"user": "second"} for record in next_week_of("u5")])
    first, *others = busy.get(path_of("second", "/similar"))["similar"]
    assert first["user"] == "u5" and first["probability"] > 0.5 > sum(one["probability"] for one in others)
    busy.ask("DELETE", path_of("u5"))
    assert "u5" not in [one["user"] for one in busy.get(path_of("second", "/similar"))["similar"]]
    assert busy.ask("GET", path_of("nobody", "/similar")).status == 404


def test_an_account_with_no_history_is_similar_to_none(busy):
    assert busy.get(path_of("newcomer", "/similar")) == {"similar": []}


def test_a_campaign_is_found_by_any_of_its_accounts_whose_risk_names_no_other(empty):
    users = [f"u{number}" for number in range(30)]
    empty.send(stuffing(users))
    [listed] = empty.get("/v1/findings?user=u29")["findings"]
    assert (listed["kind"], listed["user"], listed["accounts"], len(listed["flagged"])) == ("campaign", None, users, 20)
    assert (
        len(empty.get(f"/v1/findings/{listed['id']}")["flagged"]) == empty.get("/v1/users?state=alerted")["total"] == 30
    )
    risk = empty.get(path_of("u29", "/risk"))
    assert (risk["state"], risk["finding"]["id"], risk["finding"]["accounts"]) == ("alerted", listed["id"], ["u29"])


def test_a_session_that_is_open_and_raised_no_alert_can_be_ruled_on(empty):
    empty.send([record := pageview(client="laptop")])
    session_id = empty.ask("POST", "/v1/assess", record).json["session_id"]
    assert rule(empty, "intruder", user="ada", session_id=session_id).status == 202
    assert empty.ask("POST", "/v1/assess", record).json["decision"] == "deny"
