"""Campaigns in a replay, which has one partition and no store."""

import pytest

from clickprint.models.findings.campaigns import openings, tracker
from clickprint.models.pipeline.replay import Replay
from clickprint.models.simulation.shop import Shop
from clickprint.models.time import DAY, HOUR, MINUTE, SECOND
from clickprint.streams.config.build import make_config, make_scorer, make_tagger
from clickprint.streams.config.settings import Settings
from clickprint.streams.outputs.alert_formats.formats import encode_alert
from tests.models.findings.crowds import T0, USERS, crowd, history, ordered, shopping, stuffing


def start():
    settings = Settings()
    return Replay(make_config(settings), make_scorer(settings, make_tagger(settings)), T0)


def replayed(*logs, replay=None):
    """Every alert, and every session's verdict."""
    steps = list((replay or start()).run([ordered(logs)]))
    return [one for out in steps for one in out.findings], [one for out in steps for one in out.identifications]


def campaigns(*logs):
    return [finding for finding in replayed(*logs)[0] if finding.kind == "campaign"]


ATTACKS = {
    "one cookie and address": {},
    "one cookie from many networks": {"ip": "203.{}.113.9"},
    "one cookie and no address": {"ip": None, "user_agent": None},
    "a new cookie for each": {"client": "thief{}"},
    "a new cookie, address and browser for each": {"client": "t{}", "ip": "203.0.113.{}", "user_agent": "Agent{}"},
    "one IPv6 network": {"client": "thief{}", "ip": "2001:db8:1:{}::1"},
    "an address for a client": {"client": "203.0.113.9", "ip": None},
    "no client": {"client": None},
    "all at once": {"client": "thief{}", "pause": 0},
    "an account every half hour": {"client": "thief{}", "pause": 30 * MINUTE},
}


@pytest.mark.parametrize("attack", ATTACKS.values(), ids=ATTACKS)
def test_stuffing_of_young_accounts_is_one_finding_by_the_tenth(attack):
    found = campaigns(history(), stuffing(**attack))
    assert len({one.id for one in found}) == 1 and [one.revision for one in found] == list(range(len(found)))
    assert found[0].accounts == USERS[:9] and found[0].created <= T0 + 8 * attack.get("pause", 20 * SECOND) + 2 * SECOND
    assert found[-1].accounts == USERS[:28]


@pytest.mark.parametrize("client", ["thief", "thief{}"])
def test_stuffing_of_accounts_that_were_never_seen_is_a_campaign(client):
    first, *_, last = campaigns(stuffing(client=client))
    assert (first.accounts, last.accounts) == (USERS[:9], USERS[:28])


def test_a_campaigns_sessions_are_mismatches_that_raise_no_finding_of_their_own():
    alerts, sessions = replayed(history(days=6), stuffing())
    assert {one.kind for one in alerts} == {"campaign"} and len(alerts) <= 3
    stuffed = [assessment for session, assessment in sessions if session.client == "thief"]
    assert [(one.verdict, one.evidence[0].values) for one in stuffed] == [("mismatch", (alerts[0].id,))] * 28


INNOCENT = {
    "an office's first day": [crowd()],
    "a rush on an office's first day": [crowd(within=2 * MINUTE)],
    "an office with new computers": [history(), crowd()],
    "a rush in an office with new computers": [history(), crowd(within=10 * MINUTE)],
    "an office with laptops": [history(), crowd(client=None, within=5 * MINUTE)],
    "a proxy as the only client": [crowd(client="192.0.2.1", ip="192.0.2.1", within=5 * MINUTE)],
    "a new proxy as the only client": [history(), crowd(client="192.0.2.1", ip="192.0.2.1", within=5 * MINUTE)],
    "a family's tablet": [history(), stuffing(USERS[:6], "tablet"), stuffing(USERS[:6], "tablet", start=HOUR)],
    "a carrier, some of whose users have new phones": [
        history(),
        stuffing(USERS[::4], "phone{}", "100.64.0.{}", pause=2 * MINUTE),
        crowd([user for user in USERS if user not in USERS[::4]], None, "100.64.0.{}", 20 * MINUTE),
    ],
    "a load balancer, and cookies that were cleared": [
        *(shopping(-DAY, user, ip="192.0.2.1") for user in USERS),
        stuffing(client="fresh{}", ip="192.0.2.1"),
    ],
}


@pytest.mark.parametrize("logs", INNOCENT.values(), ids=INNOCENT)
def test_an_innocent_crowd_is_no_campaign(logs):
    assert campaigns(*logs) == []


def test_a_neighbour_on_the_attackers_network_is_not_listed():
    neighbours = shopping(5 * MINUTE, "u30", ip="203.0.113.50"), shopping(3 * HOUR, "u31", "phone", "203.0.113.51")
    assert campaigns(history(), stuffing(client="thief{}"), *neighbours)[-1].accounts == USERS[:28]


def test_the_generated_shops_attacks_are_found_and_nothing_else():
    shop, attacked = Shop(customers=300, days=12, seed=77, attacks=5), {}
    for visit in shop.visits():
        if visit.attack == "stuffing":
            attacked.setdefault(visit.person, []).append(visit.account)
    last = {one.id: one.accounts for one in campaigns(list(shop.pageviews()))}
    assert sorted(last.values()) == sorted(attacked.values()) and len(attacked) == 4


def test_a_huge_campaign_goes_on_in_findings_of_bounded_size(monkeypatch):
    monkeypatch.setattr(tracker, "MOST_LISTED", 100)
    monkeypatch.setattr(openings, "MOST_OPENINGS", 50)
    users, replay = [f"u{number}" for number in range(250)], start()
    alerts, _ = replayed(stuffing(users, ip="10.{}.0.1", pause=SECOND), replay=replay)
    assert list({one.id: one.accounts for one in alerts}.values()) == [users[:100], users[100:200], users[200:]]
    assert len(alerts) <= 6 and len(replay.pipeline.across.recognition.campaigns.openings._openings) == 50


def test_an_alert_fits_a_kafka_record_however_long_the_names():
    users = [f"{number}{'😀' * 250}" for number in range(300)]
    found = campaigns(stuffing(users, pause=SECOND))
    assert {user for one in found for user in one.accounts} == set(users)
    assert max(len(encode_alert(one, format)) for one in found for format in ("ocsf", "ecs")) < 900_000
