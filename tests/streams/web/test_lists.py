"""Sorting, filtering and paging findings and users."""

from clickprint.models.time import DAY
from clickprint.streams.stores.indexes import users
from tests.streams.web.planted import WORST
from tests.streams.web.running import pageview
from tests.streams.web.story import MARKED_VICTIM, VICTIM
from tests.workers import eventually


def users_of(client, query, path="findings"):
    return [one["user"] for one in client.get(f"/v1/{path}?{query}")[path]]


def test_the_pages_by_risk_hold_every_finding_once_and_the_worst_first(crowded):
    pages = [crowded.get(f"/v1/findings?sort=risk&limit=300&offset={offset}") for offset in range(0, 1500, 300)]
    findings = [finding for page in pages for finding in page["findings"]]
    assert {page["total"] for page in pages} == {len(findings)} == {len({one["id"] for one in findings})} == {1000}
    assert findings[0]["user"] == WORST and findings == sorted(findings, key=lambda one: -one["risk"])


def test_each_filter_narrows_the_findings(crowded):
    assert users_of(crowded, "q=zoe+ORST") == users_of(crowded, "min_risk=0.9998") == [WORST]
    assert users_of(crowded, "user=p7") == ["p7"]
    assert users_of(crowded, "client=client7&ip=203.0.113.7&sort=created") == ["p807", "p607", "p407", "p207", "p7"]
    assert users_of(crowded, "q=203.0.113.199&sort=user&limit=2") == ["p199", "p399"]
    assert {one["severity"] for one in crowded.get("/v1/findings?severity=critical")["findings"]} == {"critical"}
    assert users_of(crowded, "kind=watchlist") == users_of(crowded, "user=") == []


def test_a_bulk_ruling_tells_what_became_of_each_and_the_lists_follow(crowded):
    findings = crowded.get("/v1/findings?limit=199")["findings"]
    rulings = [{"ruling": "user", "finding_id": one["id"], "revision": one["revision"]} for one in findings]
    crowded.ask("POST", "/v1/feedback", rulings[1] | {"ruling": "intruder"})
    answer = crowded.ask("POST", "/v1/feedback/bulk", {"rulings": [*rulings, {"ruling": "user", "finding_id": "x"}]})
    assert [one["status"] for one in answer.json["results"]] == [202, 409, *[202] * 197, 404]
    totals = [crowded.get(f"/v1/findings?status={one}")["total"] for one in ("open", "resolved", "user", "intruder")]
    assert totals == [801, 199, 198, 1]


def test_users_by_risk_and_state_follow_rulings_mutes_and_erasure(busy):
    listed = busy.get("/v1/users?sort=risk")["users"]
    *judged, newcomer = listed
    assert judged == sorted(judged, key=lambda one: -round(one["risk"], 5)) and len(judged) == 12
    assert (newcomer["user"], newcomer["risk"]) == ("newcomer", None)
    assert users_of(busy, "sort=risk&offset=3&limit=4", "users") == [one["user"] for one in listed[3:7]]
    assert {VICTIM, MARKED_VICTIM} <= set(users_of(busy, "state=alerted", "users"))
    finding = busy.get(f"/v1/users/{VICTIM}/risk")["finding"]
    busy.ask("POST", "/v1/feedback", {"ruling": "intruder", "finding_id": finding["id"]})
    busy.ask("PUT", "/v1/users/u5/mute", {"duration": "1h"})
    assert (users_of(busy, "state=compromised", "users"), users_of(busy, "muted=true", "users")) == ([VICTIM], ["u5"])
    busy.ask("DELETE", f"/v1/users/{VICTIM}")
    assert busy.get("/v1/users?state=compromised") == {"total": 0, "users": []}
    busy.service.clock.leap(8 * DAY)
    busy.send([pageview("newcomer", -8 * 24 * 60 + 1)])
    eventually(lambda: busy.get("/v1/users?state=alerted")["total"] == 0)  # Their findings have expired.


def test_a_list_decodes_only_the_accounts_that_changed(empty, monkeypatch):
    empty.send([pageview(f"José {number}", 100) for number in range(300)])
    empty.send([pageview("grace")])
    assert eventually(lambda: empty.get("/v1/users?sort=risk&q=jose")["total"]) == 300
    decoded, decode = [], users.decode_standing
    monkeypatch.setattr(users, "decode_standing", lambda value: decoded.append(value) or decode(value))
    empty.ask("PUT", "/v1/users/Jos%C3%A9%207/mute", {"duration": "1h"})
    assert users_of(empty, "muted=true", "users") == ["José 7"] and len(decoded) < 5


def test_users_who_come_later_take_their_places_by_name(empty):
    names = [f"{stem}{number}" for stem in ("a", "Éa", "u") for number in (2, 10, 11, 100)]
    for some in names[1::3], names[::3], names[2::3]:
        empty.send([pageview(name) for name in some])
        listed = users_of(empty, "sort=name", "users")
        assert listed == [name for name in names if name in listed] and set(some) <= set(listed)
    assert users_of(empty, "q=ea1&offset=1", "users") == ["Éa11", "Éa100"]
