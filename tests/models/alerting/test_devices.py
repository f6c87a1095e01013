"""Devices, young accounts and decisions on a request, on the real model."""

from functools import cache
from pickle import dumps, loads

import pytest
from msgspec.structs import replace

from clickprint.models.alerting.judge import Case
from clickprint.models.identification.ensemble.model import Ensemble
from clickprint.models.identification.records import Place
from clickprint.models.records import Device
from clickprint.models.simulation.traffic import START
from clickprint.models.time import DAY, HOUR, MINUTE, SECOND, Calendar
from tests.models.alerting.play import Site, regulars, session

NOW = START + 10 * DAY + 9 * HOUR
CHROME = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{}.0.0.0 Safari/537.36"
)
FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
FOREIGN = {"client": "new", "ip": "10.9.9.9", "user_agent": FIREFOX}
PLACES = {
    "0": Place("AS1", "FR", (49, 2, 20)),
    "1": Place("AS2", "FR", (45, 5, 20)),
    "3": Place("AS4", "CH", (46, 6, 20)),
    "2": Place("AS3", "AU", (-34, 151, 20)),
}
PAGES = [f"common{number}.example" for number in range(4)]


def locate(address):
    return PLACES.get(address.split(".")[1])


def own(user):
    return {"client": f"laptop-{user}", "ip": f"10.0.{user[1:]}.1", "user_agent": CHROME.format(120)}


def shop(roaming=()):
    """Everybody browses alike, so that only devices can tell. `u99` has had one session."""
    site = Site(Ensemble(Calendar(), locate=locate))
    site.scorer.locate, site.model.submit = locate, lambda job: None
    sessions = [*regulars(30, 10, seed=1, shared=1.0, pageviews=(3, 6)), session("u99", NOW - DAY // 4, PAGES)]
    for number, one in enumerate(sorted(sessions, key=lambda one: one.end)):
        moved = {"ip": f"10.0.{100 + number}.1"} if one.user in roaming else {}
        site.judge(replace(one, **own(one.user) | moved))
    return site


settled = cache(shop)


def decide(site, user, start=NOW, before=None, **change):
    """`before` is a device that the session began on."""
    shown = own(user) | change
    one = session(user, start, PAGES, **shown)
    latest = Device(shown["ip"], shown["user_agent"], one.times[2] if before else start, one.end)
    devices = (Device(before["ip"], before["user_agent"], start, one.times[1]), latest) if before else (latest,)
    account = site.account(user)
    return site.scorer.decide(Case(replace(one, devices=devices), account.risk_state, account.interests, closed=False))


def kinds(decision):
    return {item.kind for item in decision.evidence}


@pytest.mark.parametrize("user", ["u0", "u99"], ids=["established", "second session"])
def test_a_strange_device_is_challenged_on_the_owners_pages(user):
    assert decide(settled(), user).decision == "allow"
    decision = decide(settled(), user, **FOREIGN)
    assert decision.decision == "challenge" and decision.risk > 0.5
    assert kinds(decision) >= {"client", "network", "user_agent"}


@pytest.mark.parametrize("change", [{"client": "new"}, {"ip": "10.0.200.1"}, {"user_agent": CHROME.format(121)}])
def test_one_everyday_change_is_allowed(change):
    assert decide(settled(), "u0", **change).decision == "allow"


def test_a_cookie_on_another_browser_is_challenged():
    decision = decide(settled(), "u0", **FOREIGN | {"client": "laptop-u0"})
    assert decision.decision == "challenge" and "client" not in kinds(decision)


def test_a_change_within_a_session_counts_for_more():
    stolen = {"ip": "10.0.200.1"}
    within = decide(settled(), "u0", before=own("u0"), **stolen)
    assert within.risk > decide(settled(), "u0", **stolen).risk
    assert "device_change" in kinds(decide(settled(), "u0", before=own("u0"), user_agent=FIREFOX, **stolen))


def test_a_new_network_says_less_of_a_user_or_a_population_that_roams():
    everybody = tuple(f"u{number}" for number in range(1, 30))
    for user, roaming in ("u0", ("u0",)), ("u99", everybody):
        risks = [decide(site, user, **FOREIGN).risk for site in (settled(), settled(roaming))]
        assert risks[0] > risks[1]


def test_provider_country_and_travel_each_count_for_more():
    site = settled()
    soon = site.account("u0").risk_state.latest + HOUR
    decisions = [decide(site, "u0", soon, ip=f"10.{place}.200.1", client="new") for place in (0, 1, 3, 2)]
    assert decisions[0].risk < decisions[2].risk < decisions[3].risk
    assert [kinds(one) & {"provider", "country", "travel"} for one in decisions] == [
        set(),
        {"provider"},
        {"country"},
        {"travel"},
    ]


def test_a_decision_changes_nothing():
    site = settled()
    site.model.drain()
    before = site.scorer.calibration(), loads(dumps(site.account("u0").risk_state))
    decide(site, "u0", **FOREIGN)
    assert (site.scorer.calibration(), site.account("u0").risk_state) == before and site.model.drain() == {}


def test_a_first_session_is_allowed_with_the_reason():
    decision = decide(settled(), "u77")
    assert (decision.decision, decision.risk, kinds(decision)) == ("allow", None, {"no_history"})


@pytest.mark.parametrize("theirs", [FOREIGN, own("u0")], ids=["on their own device", "at the owner's machine"])
def test_a_confirmed_intruder_is_denied_and_the_owner_never(theirs):
    site = shop()
    site.judge(session("u0", NOW, [f"strange{number}.example" for number in range(12)], **theirs))
    assert decide(site, "u0", NOW + HOUR, **FOREIGN).decision == "challenge"
    site.rule("intruder", "u0", site.id)
    assert (decide(site, "u0", NOW + HOUR, **FOREIGN).decision == "deny") == (theirs is FOREIGN)
    assert decide(site, "u0", NOW + HOUR).decision == "allow"


def test_a_young_account_is_judged_at_its_close_too():
    site = shop()
    strange = [f"strange{number}.example" for number in range(4)]
    assert site.judge(session("u99", NOW, strange, **FOREIGN)).verdict == "mismatch"
    assert site.judge(session("u99", NOW + HOUR, PAGES, **own("u99"))).verdict == "match"


@pytest.mark.parametrize("mixing", ["places", "browsers"])
def test_an_address_that_mixes_several_people_is_not_identified_as_one(mixing):
    site, history = Site(), regulars(6, 10, seed=1, sites=(3, 6))
    for one in history:
        site.judge(one)
    pages = {user: [page for one in history if one.user == user for page in one.pages][:12] for user in ("u0", "u1")}
    alone = session(None, NOW, pages["u0"], "192.0.2.1", user_agent=FIREFOX)
    assert site.judge(alone).verdict == "identified"
    site.open(replace(alone, client="192.0.2.2"))
    other = pages["u1"][:2] if mixing == "places" else pages["u0"]
    agent = FIREFOX if mixing == "places" else CHROME.format(120)
    judged = site.judge(session(None, NOW + MINUTE + SECOND, other, "192.0.2.2", user_agent=agent))
    assert (judged.verdict, judged.candidates[0].user) == ("unknown", "u0") and judged.candidates[0].probability > 0.9
