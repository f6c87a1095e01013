"""The life of a finding, and what analysts can do to an account."""

from dataclasses import replace

from clickprint.models.alerting.risk_scorer import CHECKPOINTS
from clickprint.models.findings.records import Feedback
from clickprint.models.ids import owner_key
from clickprint.models.pipeline.commands import Forget, Mute
from clickprint.models.time import DAY, HOUR, MINUTE
from tests.streams.worker.scripted import T0
from tests.workers import final_interests

WRONG = "wrong.example"


def bad_session(rig, time, user="ann", **fields):
    rig.see(time, WRONG, user, **fields)
    rig.reach(time + HOUR)
    return rig.out["identifications"][-1]["session_id"]


def test_one_incident_is_one_finding_until_it_expires(rig):
    bad_session(rig, 0)
    rig.restart()
    bad_session(rig, DAY)
    bad_session(rig, 30 * DAY)
    first, second = rig.alerts[0][0], rig.alerts[-1][0]
    assert first != second
    assert rig.alerts == [(first, "open"), (first, "open"), (first, "expired"), (second, "open")]


def test_an_early_alert_is_updated_by_the_closing_verdict(rig):
    rig.see(0, WRONG)
    rig.reach(CHECKPOINTS[0] + 1)
    assert (len(rig.alerts), rig.out["identifications"]) == (1, [])
    rig.see(-MINUTE)  # The session's start, and so its id, moves.
    rig.reach(HOUR)
    [finding] = rig.reader.findings("findings", 10)
    assert rig.alerts == [(finding.id, "open")] * 2
    assert (finding.provisional, finding.sessions) == (False, [rig.out["identifications"][0]["session_id"]])


def test_an_early_alert_is_cleared_if_the_session_ends_well(rig):
    rig.see(0, WRONG)
    rig.reach(CHECKPOINTS[0] + 1)
    rig.see(25 * MINUTE)
    rig.reach(2 * HOUR)
    assert [status for _, status in rig.alerts] == ["open", "cleared"]


def test_it_was_the_user(rig):
    session = bad_session(rig, 0)
    rig.control(Feedback("user", user="ann", session_id=session))
    assert [status for _, status in rig.alerts] == ["open", "user"]
    assert (rig.scorer.memories["ann"], rig.reader.findings("findings", 10)) == ([session], [])


def test_an_intruder_is_taken_out_of_memory_and_interests_two_weeks_later(rig):
    rig.see(0, tags=("news",))
    rig.see(3 * HOUR, tags=("news", "cars"))
    rig.see(14 * DAY, tags=("news",))
    rig.reach(15 * DAY)
    own, intruders, later = (record["session_id"] for record in rig.out["identifications"])
    rig.restart()
    rig.control(Feedback("intruder", user="ann", session_id=intruders))
    assert rig.scorer.memories["ann"] == [own, later]
    assert final_interests(rig.out["interests"])["ann", "cars"] is None
    news = rig.reader.account("ann").interests.tags["news"]
    assert (len(news.days()), news.visits) == (2, 2)


def test_a_ruling_on_an_open_session_holds_when_it_closes(rig):
    rig.see(0, WRONG, tags=("cars",))
    rig.reach(CHECKPOINTS[0] + 1)
    rig.control(Feedback("intruder", rig.alerts[0][0]))
    rig.restart()
    rig.reach(HOUR)
    assert [status for _, status in rig.alerts] == ["open", "intruder"]
    assert rig.reader.account("ann").interests.tags == {}


def test_a_muted_user_raises_no_alert_until_the_time_is_up(rig):
    rig.control(Mute("ann", rig.wall + HOUR))
    bad_session(rig, 0)
    assert (rig.alerts, len(rig.reader.findings("findings", 10))) == ([], 1)
    rig.wall += HOUR
    bad_session(rig, DAY)
    assert len(rig.alerts) == 1


def test_shadow_mode_publishes_and_delivers_nothing(make_rig):
    rig = make_rig(shadow=True, webhook="http://127.0.0.1:9")
    bad_session(rig, 0)
    rig.reach(30 * DAY)
    assert (rig.alerts, rig.store.count(0, "deliveries")) == ([], 0)
    assert rig.out["identifications"][0]["verdict"] == "mismatch"


def test_the_watchlist(make_rig):
    rig = make_rig(watchlist=("CORP\\Eve",), fold_users=True)
    for client in "eve", "bob":
        rig.see(0, user=None, client=client)
    rig.reach(HOUR)
    assert [(one.kind, one.user) for one in rig.reader.findings("findings", 10)] == [("watchlist", "eve")]
    assert len(rig.alerts) == 1


def test_a_forgotten_user_leaves_no_name_behind_and_does_not_come_back(make_rig):
    rig = make_rig(webhook="http://127.0.0.1:9")
    rig.see(0, user="eve")
    bad_session(rig, HOUR, "eve")
    bad_session(rig, 3 * HOUR, "ann")
    rig.see(DAY, user="eve")
    rig.control(Forget(owner_key("eve"), T0 + DAY))
    files = b"".join(path.read_bytes() for path in rig.settings.state.iterdir())
    assert b"\xa3ann" in files
    assert b"\xa3eve" not in files
    assert b"resembles" not in files
    rig.restart()
    rig.see(0, user="eve")
    rig.reach(2 * DAY)
    assert (rig.reader.account("eve"), rig.engine.known_users(), len(rig.out["identifications"])) == (None, [], 3)
    assert (rig.totals["erased"], rig.totals["skipped:erased"], rig.totals["pattern:C1"]) == (1, 1, 1)


def test_what_is_unseen_for_long_enough_expires(rig):
    rig.see(0)
    rig.see(0, user=None, client="visitor")
    rig.reach(DAY)
    rig.settings = replace(rig.settings, retention=30 * DAY)  # It holds for what was stored before, too.
    rig.restart()
    for days, clients, users in (6, 1, ["ann"]), (2, 0, ["ann"]), (23, 0, []):
        rig.wall += days * DAY
        rig.reach(DAY)
        assert (rig.store.count(0, "clients"), rig.engine.known_users()) == (clients, users)
        assert rig.store.count(0, "users") == len(users)


def test_an_event_from_a_fast_clock_is_forgotten_too(rig):
    ahead = rig.wall - T0 + 5 * MINUTE
    rig.see(ahead)
    rig.control(Forget(owner_key("ann"), rig.wall))
    rig.see(ahead)
    assert rig.reader.account("ann") is None


def test_a_ruling_of_intruder_is_final(rig):
    bad_session(rig, 0)
    for ruling in "intruder", "user":
        rig.control(Feedback(ruling, rig.alerts[0][0]))
    assert [status for _, status in rig.alerts] == ["open", "intruder"]


def test_revisions_go_on_when_a_finding_expires_before_its_session_closes(make_rig):
    rig = make_rig(hold=MINUTE)
    rig.see(0, WRONG)
    for time in CHECKPOINTS[0] + 1, 25 * MINUTE, HOUR:
        rig.reach(time)
    assert [status for _, status in rig.alerts] == ["open", "expired", "open", "expired"]
    assert len({alert["metadata"]["uid"] for alert in rig.out["alerts"]}) == 4
