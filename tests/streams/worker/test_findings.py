"""The life of a finding, and what analysts can do to an account, on the real model."""

import re
from dataclasses import replace

import pytest

from clickprint.models.findings.records import Feedback
from clickprint.models.ids import owner_key
from clickprint.models.pipeline.accounts.standing import Standing
from clickprint.models.pipeline.commands import Forget, Mute
from clickprint.models.time import DAY, HOUR, MINUTE
from tests.streams.stores.stored_state import known_users
from tests.streams.worker.rig import T0, USERS
from tests.workers import final_interests

STILL_OPEN = 10 * MINUTE  # A session that began at 0 has had an early check by then.


def takeover(rig, time, user="ann", by="eve", **options):
    identification = rig.session(time, user, like=by, **options)
    assert identification["verdict"] == "mismatch"
    return identification["session_id"]


def early_alert(rig, **options):
    rig.browse(0, like="eve", **options)
    rig.reach(STILL_OPEN)
    assert (rig.statuses, rig.out["identifications"]) == (["open"], [])


def chance_of(rig, user, time, like):
    """The probability that an anonymous session in someone's style is the user's."""
    candidates = rig.session(time, None, like=like, client=f"visitor-{time}")["candidates"]
    return sum(one["probability"] for one in candidates if one["user"] == user)


def test_the_owner_raises_no_finding(enrolled):
    assert (enrolled.session(0, like="ann")["verdict"], enrolled.alerts) == ("match", [])


def test_one_incident_is_one_finding_until_it_expires(enrolled):
    rig = enrolled
    takeover(rig, 0)
    rig.restart()
    takeover(rig, DAY)
    takeover(rig, 30 * DAY, by="bob")
    first, second = rig.alerts[0][0], rig.alerts[-1][0]
    assert first != second
    assert rig.alerts == [(first, "open"), (first, "open"), (first, "expired"), (second, "open")]


def test_an_early_alert_is_updated_by_the_closing_verdict(enrolled):
    rig = enrolled
    early_alert(rig)
    rig.browse(-MINUTE, like="eve")  # The session's start, and so its id, moves.
    rig.reach(HOUR)
    [finding] = rig.queries.findings("findings", 10)
    assert rig.alerts == [(finding.id, "open")] * 2
    assert (finding.provisional, finding.sessions) == (False, [rig.out["identifications"][0]["session_id"]])


def test_an_early_alert_is_cleared_if_the_session_ends_well(enrolled):
    rig = enrolled
    early_alert(rig, pageviews=4)
    rig.browse(15 * MINUTE, like="ann", pageviews=300)
    rig.reach(2 * HOUR)
    assert (rig.out["identifications"][0]["verdict"], rig.statuses) == ("match", ["open", "cleared"])


def test_what_was_ruled_the_users_is_learned(enrolled):
    rig = enrolled
    sessions = [takeover(rig, 2 * number * HOUR, by="newcomer") for number in range(3)]
    assert chance_of(rig, "ann", 6 * HOUR, like="newcomer") < 0.5
    rig.execute(Feedback("user", user="ann", session_ids=tuple(sessions)))
    assert (rig.statuses, rig.queries.findings("findings", 10)) == (["open"] * 3 + ["user"], [])
    rig.restart()
    assert chance_of(rig, "ann", 8 * HOUR, like="newcomer") > 0.5


def test_an_intruder_is_taken_out_of_the_history_and_interests_two_weeks_later(enrolled):
    rig = enrolled  # Zed is new, so all these sessions are learned.
    rig.session(0, "zed", like="zed", tags=("news",))
    intruders = [rig.session(hour * HOUR, "zed", like="thief", tags=("news", "cars")) for hour in (3, 6)]
    rig.session(14 * DAY, "zed", like="zed", tags=("news",))
    assert chance_of(rig, "zed", 14 * DAY + 2 * HOUR, like="thief") > 0.5
    rig.restart()
    for intruder in intruders:
        rig.execute(Feedback("intruder", user="zed", session_id=intruder["session_id"]))
    assert chance_of(rig, "zed", 14 * DAY + 4 * HOUR, like="thief") < 0.5
    assert chance_of(rig, "zed", 14 * DAY + 6 * HOUR, like="zed") > 0.5
    assert final_interests(rig.out["interests"])["zed", "cars"] is None
    news = rig.queries.account("zed").interests.tags["news"]
    assert (len(news.days()), news.visits) == (2, 40)


def test_a_ruling_on_an_open_session_holds_when_it_closes(enrolled):
    rig = enrolled
    before = set(rig.queries.account("ann").interests.tags)
    early_alert(rig, tags=("cars",))
    assert "cars" in rig.queries.account("ann").interests.tags
    rig.execute(Feedback("intruder", rig.alerts[0][0]))
    rig.restart()
    rig.reach(HOUR)
    assert rig.statuses == ["open", "intruder"]
    assert set(rig.queries.account("ann").interests.tags) == before


def test_a_muted_user_raises_no_alert_until_the_time_is_up(enrolled):
    rig = enrolled
    rig.execute(Mute("ann", rig.wall + HOUR))
    takeover(rig, 0)
    assert (rig.alerts, len(rig.queries.findings("findings", 10))) == ([], 1)
    rig.wall += HOUR
    takeover(rig, DAY)
    assert len(rig.alerts) == 1


def test_shadow_mode_publishes_and_delivers_nothing(make_rig):
    rig = make_rig(shadow=True, webhook="http://127.0.0.1:9").enrol()
    takeover(rig, 0)
    rig.reach(30 * DAY)
    assert (rig.alerts, rig.store.count(0, "deliveries")) == ([], 0)


def test_the_watchlist(make_rig):
    rig = make_rig(watchlist=("CORP\\Eve",), fold_users=True).enrol()
    for person in "eve", "bob":
        rig.browse(0, None, like=person, client=f"{person}-laptop")
    rig.reach(HOUR)
    assert [one["verdict"] for one in rig.out["identifications"]] == ["identified"] * 2
    assert [(one.kind, one.user) for one in rig.queries.findings("findings", 10)] == [("watchlist", "eve")]
    assert len(rig.alerts) == 1


def test_a_forgotten_user_leaves_no_name_behind_and_does_not_come_back(make_rig):
    rig = make_rig(webhook="http://127.0.0.1:9").enrol()
    takeover(rig, HOUR, "eve", by="bob")
    takeover(rig, 3 * HOUR, "ann", by="eve")
    assert rig.queries.latest_finding(rig.queries.account("ann")).candidates[0].user == "eve"
    rig.see(DAY, user="eve")
    rig.execute(Forget(owner_key("eve"), T0 + DAY))
    files = b"".join(path.read_bytes() for path in rig.settings.state.iterdir())
    assert b"\xa3ann" in files
    assert b"\xa3eve" not in files
    [finding] = rig.queries.findings("findings", 10)
    assert not re.search(r"\beve\b", repr(finding))
    rig.restart()
    rig.see(0, user="eve")
    rig.reach(2 * DAY)
    assert (rig.queries.account("eve"), len(rig.out["identifications"])) == (None, 2)
    assert set(known_users(rig.engine)) == set(USERS) - {"eve"}
    assert (rig.totals["erased"], rig.totals["skipped:erased"]) == (1, 1)
    tags = sum(len(account.interests.tags) for account in rig.queries.accounts())
    assert sum(count for name, count in rig.totals.items() if name.startswith("pattern:")) == tags
    assert chance_of(rig, "eve", 3 * DAY, like="eve") == 0


def test_what_is_unseen_for_long_enough_expires(rig):
    rig.see(0)
    rig.see(0, user=None, client="visitor")
    rig.reach(DAY)
    rig.settings = replace(rig.settings, retention=30 * DAY)  # It holds for what was stored before, too.
    rig.restart()
    for days, clients, users in (6, 1, ["ann"]), (2, 0, ["ann"]), (23, 0, []):
        rig.wall += days * DAY
        rig.reach(DAY)
        assert (rig.store.count(0, "clients"), known_users(rig.engine)) == (clients, users)
        assert rig.store.count(0, "users") == len(users)


def test_an_event_from_a_fast_clock_is_forgotten_too(rig):
    ahead = rig.wall - T0 + 5 * MINUTE
    rig.see(ahead)
    rig.execute(Forget(owner_key("ann"), rig.wall))
    rig.see(ahead)
    assert rig.queries.account("ann") is None


def test_a_ruling_of_user_can_be_corrected_and_one_of_intruder_is_final(enrolled):
    rig = enrolled
    takeover(rig, 0)
    for ruling in "user", "user", "intruder", "user":
        rig.execute(Feedback(ruling, rig.alerts[0][0]))
    assert rig.statuses == ["open", "user", "intruder"]


def test_revisions_go_on_when_a_finding_expires_before_its_session_closes(make_rig):
    rig = make_rig(hold=MINUTE).enrol()
    rig.browse(0, like="eve")
    for time in STILL_OPEN, 25 * MINUTE, HOUR:
        rig.reach(time)
    assert rig.statuses == ["open", "expired", "open", "expired"]
    assert len({alert["metadata"]["uid"] for alert in rig.out["alerts"]}) == 4


def test_a_ruling_on_one_session_leaves_the_others_unlearned(enrolled):
    rig = enrolled
    owners = [takeover(rig, 2 * number * HOUR, by="new hobby", client="home") for number in range(3)]
    takeover(rig, 6 * HOUR, by="thief", client="strange")
    finding_id = rig.alerts[0][0]
    rig.execute(Feedback("user", finding_id, session_ids=tuple(owners[1:])))
    rig.execute(Feedback("user", user="ann", session_id=owners[0]))
    finding = rig.queries.finding(finding_id)
    assert (finding.status, finding.client) == ("open", "strange")
    assert chance_of(rig, "ann", 8 * HOUR, like="new hobby") > 0.5 > chance_of(rig, "ann", 10 * HOUR, like="thief")
    rig.execute(Feedback("intruder", finding_id))
    rulings = [summary.ruling for summary in rig.queries.account("ann").summaries[-4:]]
    assert (rig.statuses[-1], rulings) == ("intruder", ["user", "user", "user", "intruder"])
    assert chance_of(rig, "ann", 12 * HOUR, like="new hobby") > 0.5


@pytest.mark.parametrize("owners_minutes", [(0, 9), (9,), (0,)])
def test_with_a_stolen_cookie_the_alert_gives_the_intruders_address_whoever_clicked_last(enrolled, owners_minutes):
    rig, home = enrolled, {"client": "cookie", "ip": "192.0.2.1", "user_agent": "Home/1"}
    for day in range(6):
        rig.session(day * DAY, like="ann", **home)
    rig.browse(6 * DAY + MINUTE, like="eve", pageviews=60, client="cookie", ip="203.0.113.9", user_agent="Thief/1")
    for minute in owners_minutes:
        rig.browse(6 * DAY + minute * MINUTE, like="ann", pageviews=1, **home)
    rig.reach(7 * DAY)
    alert = rig.out["alerts"][-1]
    assert (alert["device"]["ip"], alert["unmapped"]["user_agent"]) == ("203.0.113.9", "Thief/1")
    [session] = alert["unmapped"]["sessions"]
    assert [(one["ip"], one["new"]) for one in session["devices"]] == [("203.0.113.9", True), ("192.0.2.1", False)]


def test_the_sessions_that_an_alert_cited_leave_the_interests_with_it(make_rig):
    rig = make_rig(hold=3 * HOUR).enrol()  # So the first has expired, and is in no finding with the second.
    takeover(rig, 0, client="strange", tags=("boats",))
    takeover(rig, 5 * HOUR, client="strange", tags=("cars",))
    assert "earlier" in [one["kind"] for one in rig.out["identifications"][-1]["evidence"]]
    rig.execute(Feedback("intruder", rig.alerts[-1][0]))
    interests = final_interests(rig.out["interests"])
    assert (interests["ann", "boats"], interests["ann", "cars"]) == (None, None)


def test_a_cited_session_that_waits_in_the_finding_is_left_to_the_analyst(enrolled):
    rig = enrolled
    first, second = (takeover(rig, hour * HOUR, client="strange") for hour in (0, 2))
    rig.execute(Feedback("intruder", rig.alerts[0][0], session_id=second))
    assert [(one.id, one.ruling) for one in rig.queries.account("ann").summaries[-2:]] == [
        (first, None),
        (second, "intruder"),
    ]
    assert rig.statuses[-1] == "open"


def test_only_the_owner_ends_compromised(enrolled):
    def state():
        account = rig.queries.account("ann")
        finding = rig.queries.latest_finding(account)
        return Standing.of(account, finding).state(finding.status == "open")

    rig = enrolled
    takeover(rig, 0, client="strange")
    rig.execute(Feedback("intruder", rig.alerts[0][0]))
    takeover(rig, 2 * HOUR, client="strange")
    assert (rig.statuses[-1], state()) == ("open", "compromised")
    rig.session(4 * HOUR, like="ann")
    assert state() == "alerted"


def test_a_ruling_is_dated_on_the_wall_clock_and_counted_and_audited_once(enrolled):
    rig = enrolled
    session_id = takeover(rig, 0)
    for _ in range(2):
        rig.execute(Feedback("intruder", rig.alerts[0][0], actor="grace"))
        rig.execute(Feedback("intruder", user="ann", session_id=session_id, actor="grace"))
    assert (rig.out["alerts"][-1]["time"], rig.totals["feedback:intruder"]) == (rig.wall // 1000, 1)
    [record] = rig.out["audit"]
    assert (record["actor"], record["action"], record["user"]) == ("grace", "rule", "ann")
    assert record["session_ids"] == [session_id]


def test_a_ruling_that_was_made_before_a_colleagues_is_dropped(enrolled):
    rig = enrolled
    session_id = takeover(rig, 0)
    rig.execute(Feedback("user", rig.alerts[0][0], revision=0))
    rig.execute(Feedback("intruder", rig.alerts[0][0], revision=0))
    rig.execute(Feedback("intruder", user="ann", session_id=session_id, overrule=False))
    assert rig.statuses == ["open", "user"]


def test_a_session_that_the_profile_still_lists_leaves_the_interests_however_old(enrolled):
    rig = enrolled
    intruder = rig.session(0, like="ann", tags=("cars",))["session_id"]
    rig.session(40 * DAY, like="ann")
    rig.execute(Feedback("intruder", user="ann", session_id=intruder))
    assert final_interests(rig.out["interests"])["ann", "cars"] is None
