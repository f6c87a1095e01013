"""Campaigns and known intruders, in SQLite's one partition and in four of Redis's."""

import pytest

from clickprint.models.findings.records import Feedback
from clickprint.models.ids import owner_key, partition_of
from clickprint.models.pipeline.commands import Forget, Mute
from clickprint.models.state import Table
from clickprint.models.time import DAY, HOUR, MINUTE, SECOND
from clickprint.streams.assess.decision import decide
from clickprint.streams.backup import back_up, restore
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.base import PartitionReader, StoreUnavailable
from clickprint.streams.stores.export import export_user
from clickprint.streams.worker.packs import Batch, SourceRange
from tests.models.findings.crowds import USERS, history, shopping, stuffing, visit
from tests.streams.worker.rig import PartitionedRig, Rig, browsing

STUFFED = USERS[:28]
THIEF = {"client": "thief", "ip": "203.0.113.9", "user_agent": "Thief/1.0"}


@pytest.fixture
def open_rig():
    rigs = []

    def open_rig(settings):
        rigs.append((PartitionedRig if settings.redis else Rig)(settings))
        return rigs[-1]

    yield open_rig
    for rig in rigs:
        rig.engine.release()
        rig.store.close()


@pytest.fixture(params=["sqlite", "redis"])
def rig(request, open_rig, tmp_path):
    if request.param == "sqlite":
        return open_rig(Settings(state=tmp_path / "state"))
    return open_rig(Settings(redis=request.getfixturevalue("redis_url"), partitions=4))


@pytest.fixture
def partitioned(open_rig, redis_url):
    return with_history(open_rig(Settings(redis=redis_url, partitions=4)))


def with_history(rig):
    rig.feed(history(days=2))
    rig.reach(-DAY)
    rig.reach(-HOUR)
    assert not rig.alerts
    return rig


def attack(rig, **options):
    """Feed an attack, and return its finding."""
    rig.feed(stuffing(**options))
    [campaign] = [one for one in rig.queries.findings("findings", 100) if one.kind == "campaign"]
    return campaign


def open_findings(rig):
    return {one.user or "campaign": one for one in rig.queries.findings("findings", 100)}


def decision(rig, pageview):
    def state_of(key):
        return PartitionReader(rig.store, partition_of(key, len(rig.queries.partitions)))

    found = decide(pageview, state_of, rig.engine.config, rig.engine.scorer())
    return found.decision, [one.kind for one in found.evidence][:1]


def stored(rig):
    tables = [table for table in Table.__args__ if table != "changes"]
    return b"".join(value for at in rig.queries.partitions for one in tables for _, value in rig.store.scan(at, one))


def test_a_burst_is_one_finding_that_its_accounts_point_to(rig):
    campaign = attack(with_history(rig), pause=SECOND)
    assert sorted(campaign.accounts) == sorted(STUFFED)
    part = rig.queries.latest_finding(rig.queries.account("u20"))
    assert (part.id, part.accounts) == (campaign.id, ["u20"])
    [next_one] = visit(MINUTE, "u30", ["/account"], 0, "thief", "192.0.2.1")
    assert decision(rig, next_one) == ("challenge", ["campaign"])
    rig.wall += 5 * SECOND
    rig.reach(2 * HOUR)
    assert {finding for finding, _ in rig.alerts} == {campaign.id}
    assert sorted(rig.out["alerts"][-1]["unmapped"]["accounts"]) == sorted(STUFFED)
    assert [one["verdict"] for one in rig.out["identifications"] if one["client"] == "thief"] == ["mismatch"] * 28
    rig.reach(9 * DAY)
    assert rig.alerts[-1] == (campaign.id, "expired")


def test_findings_that_came_before_it_was_known_are_merged_into_it(rig):
    rig.enrol()
    rig.browse(0, "ann", like="thief", **THIEF)
    rig.reach(HOUR)
    rig.wall += 5 * SECOND
    rig.reach(HOUR)
    [(own, _)] = rig.alerts
    campaign = attack(rig, users=USERS[:12], start=2 * HOUR)
    assert campaign.accounts[0] == "ann" and list(open_findings(rig)) == ["campaign"]
    assert (own, "merged") in rig.alerts and rig.queries.finding(own).campaign == campaign.id


def test_ruled_an_intruders_it_is_unlearned_everywhere_and_its_cookie_is_denied(rig):
    campaign = attack(with_history(rig))
    rig.reach(HOUR)
    rig.execute(Feedback("user", user="u3", session_id=campaign.flagged[campaign.accounts.index("u3")].id))
    rig.execute(Feedback("intruder", campaign.id))
    states = {user: rig.queries.account(user).risk_state for user in STUFFED}
    assert {user for user, state in states.items() if not state.compromised} == {"u3"}
    assert {(state.learned, state.held_count) for state in states.values()} == {(2, 0), (3, 0)}
    assert rig.alerts[-1] == (campaign.id, "intruder")
    assert sorted(one["user"] for one in rig.out["audit"]) == sorted(STUFFED)
    assert decision(rig, visit(2 * HOUR, "u30", ["/"], 0, "thief", None)[0]) == ("deny", ["intruder_client"])
    assert attack(rig, users=USERS[30:33], start=3 * HOUR).id != campaign.id


def test_ruled_the_users_it_is_learned_and_its_source_is_trusted(rig):
    campaign = attack(with_history(rig), client="desk{}")
    rig.execute(Feedback("user", campaign.id))
    rig.reach(HOUR)
    assert {rig.queries.account(user).risk_state.learned for user in STUFFED} == {3}
    rig.feed(stuffing(USERS[28:], "other{}", start=20 * DAY))
    assert "campaign" not in open_findings(rig)


def test_it_is_published_once_it_has_an_account_that_is_not_muted(rig):
    with_history(rig)
    rig.step(SourceRange("source", Batch(commands=[(0, Mute(user, rig.wall + DAY)) for user in USERS[:12]]), rig.wall))
    attack(rig, users=USERS[:12])
    assert rig.alerts == []
    campaign = attack(rig, users=["u12"], start=10 * MINUTE)
    assert (campaign.id, "open") in rig.alerts and len(campaign.accounts) == 13


def test_an_erased_user_leaves_the_campaign_and_every_table(rig):
    campaign = attack(rig, users=[*STUFFED, "somebody-erased"])
    exported = export_user(rig.queries, "somebody-erased", rig.wall)
    assert [one["id"] for one in exported["findings"]] == [campaign.id] and "u27" not in str(exported)
    assert b"somebody-erased" in stored(rig)
    rig.execute(Forget(owner_key("somebody-erased"), rig.wall))
    assert sorted(rig.queries.finding(campaign.id).accounts) == sorted(STUFFED)
    assert b"somebody-erased" not in stored(rig)


@pytest.mark.parametrize("rounds", range(3))
def test_an_erasure_overtakes_letters_that_are_on_their_way(partitioned, rounds):
    rig, pageviews = partitioned, stuffing([*STUFFED, "somebody-erased"])
    assert partition_of(owner_key("somebody-erased"), 4)
    rig.step_once(SourceRange("source", Batch(pageviews), rig.wall, pageviews[-1].time))
    rig.settle(rounds)
    rig.execute(Forget(owner_key("somebody-erased"), rig.wall))
    assert b"somebody-erased" not in stored(rig) and len(open_findings(rig)["campaign"].accounts) == 28


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("failing", range(12))
def test_a_crash_at_any_commit_loses_and_doubles_nothing(open_rig, redis_url, monkeypatch, failing, saved):
    rig, pageviews = open_rig(Settings(redis=redis_url, partitions=4)), stuffing()
    rig.step_once(SourceRange("source", Batch(pageviews), rig.wall, pageviews[-1].time))
    commit, calls = rig.store.commit, iter(range(1000))

    def crashing(*arguments):
        if next(calls) != failing:
            return commit(*arguments)
        if saved:
            commit(*arguments)
        raise StoreUnavailable("The worker has died.")

    monkeypatch.setattr(rig.store, "commit", crashing)
    with pytest.raises(StoreUnavailable):
        for _ in range(4):
            rig.step_once(SourceRange("source", Batch(), rig.wall, pageviews[-1].time))
    rig.restart()
    rig.settle()
    rig.reach(HOUR)
    [campaign] = open_findings(rig).values()
    assert sorted(one.user for one in campaign.flagged) == sorted(STUFFED)
    distinct = {str(alert): alert for alert in rig.out["alerts"]}.values()  # The outbox may send one again, as it was.
    assert [one["metadata"]["sequence"] for one in distinct] == list(range(campaign.revision + 1))
    assert {rig.queries.account(user).finding for user in STUFFED} == {campaign.id}
    assert not any(rig.store.count(at, table) for at in range(4) for table in ("inbound", "outbound"))


def test_a_backup_keeps_an_attack_that_is_under_way_for_any_number_of_partitions(partitioned, open_rig, tmp_path):
    rig, pageviews = partitioned, stuffing(USERS[5:12], start=5 * MINUTE)
    rig.feed(stuffing(USERS[:5]))
    rig.step_once(SourceRange("source", Batch(pageviews), rig.wall, pageviews[-1].time))  # Its letters are unsent.
    back_up(rig.settings, tmp_path / "first")
    restore(settings := Settings(state=tmp_path / "state"), tmp_path / "first")
    campaign = attack(open_rig(settings), users=["u12"], start=10 * MINUTE)
    assert sorted(campaign.accounts) == sorted(USERS[:13])
    back_up(settings, tmp_path / "second")
    rig.engine.release()
    rig.store._redis.flushall()
    restore(settings := Settings(redis=rig.settings.redis, partitions=3), tmp_path / "second")
    grown = attack(open_rig(settings), users=["u13"], start=15 * MINUTE)
    assert (grown.id, len(grown.accounts)) == (campaign.id, 14)


def confirm_intruder(rig, time=0, **device):
    session = rig.session(time, "ann", like="thief", **device)
    rig.execute(Feedback("intruder", user="ann", session_id=session["session_id"]))


def test_an_intruders_cookie_raises_other_accounts_findings_before_and_after_the_ruling(rig):
    rig.enrol().browse(-30 * MINUTE, "eve", like="eve", **THIEF)
    rig.reach(30 * MINUTE)
    confirm_intruder(rig, HOUR, **THIEF)
    rig.restart()
    rig.browse(3 * HOUR, "bob", like="bob", pageviews=1, **THIEF)
    found = open_findings(rig)
    assert {user: one.evidence[0].kind for user, one in found.items()} == dict.fromkeys(
        ("eve", "bob"), "intruder_client"
    )
    assert (found["eve"].provisional, found["bob"].provisional) == (False, True)
    assert decision(rig, browsing(3 * HOUR, "cy", "cy", **THIEF)[0]) == ("deny", ["intruder_client"])
    rig.reach(5 * HOUR)
    assert rig.out["identifications"][-1]["verdict"] == "mismatch" and not open_findings(rig)["bob"].provisional
    rig.execute(Forget(owner_key("ann"), rig.wall))
    assert decision(rig, browsing(6 * HOUR, "cy", "cy", **THIEF)[0])[0] != "deny"


def test_the_intruders_browser_and_network_condemn_nobody(rig):
    confirm_intruder(rig.enrol(), **THIEF)
    neighbour = THIEF | {"client": "bobs"}
    assert decision(rig, browsing(2 * HOUR, "bob", "bob", **neighbour)[0])[0] != "deny"
    assert rig.session(2 * HOUR, "bob", like="bob", **neighbour)["verdict"] == "match"


def test_nor_does_an_owners_own_machine(rig):
    with_history(rig)
    for time, client in (0, "laptop-u1"), (2 * HOUR, "laptop-u2"):  # On u1's own laptop, and then on u2's.
        rig.feed(visit(time, "u1", ["/odd", "/pages"], SECOND, client, "10.1.0.7"))
        rig.reach(time + HOUR)
        rig.execute(Feedback("intruder", user="u1", session_id=rig.out["identifications"][-1]["session_id"]))
    assert decision(rig, shopping(4 * HOUR, "u3", "laptop-u1")[0])[0] != "deny"
    assert decision(rig, shopping(4 * HOUR, "u3", "laptop-u2")[0])[0] == "deny"
    assert decision(rig, shopping(4 * HOUR, "u2")[0])[0] == "allow"
    rig.feed(shopping(4 * HOUR, "u2"))
    rig.reach(6 * HOUR)
    assert rig.out["identifications"][-1]["verdict"] == "match" and "u2" not in open_findings(rig)


def test_an_intruder_is_recognised_by_behaviour_on_any_device(rig):
    confirm_intruder(rig.enrol())
    returned, another = rig.session(DAY, "bob", like="thief"), rig.session(2 * DAY, "cy", like="somebody")
    assert returned["evidence"][0]["kind"] == open_findings(rig)["bob"].evidence[0].kind == "intruder_behaviour"
    assert "intruder_behaviour" not in [one["kind"] for one in another["evidence"]]
