"""Browsing before a login, in one partition."""

import pytest

from clickprint.models.ids import owner_key
from clickprint.models.pipeline import PipelineConfig, Replay
from clickprint.models.pipeline.commands import Forget
from tests.models.pipeline.stage import T0, Stage, paths, view


def anonymous(seconds, path, **fields):
    return view(seconds, path, user=None, **fields)


VISIT = [anonymous(0, "shoes", item=7), anonymous(40, "login"), view(60, "cart"), view(90, "thanks")]
LOGOUT = [view(100, "logout"), anonymous(101, "goodbye"), anonymous(130, "sale")]
HANDOVER = [*VISIT, *LOGOUT, anonymous(400, "hats"), anonymous(420, "login"), view(440, "orders", "bob")]


def one_by_one(events):
    stage = Stage()
    for event in events:
        stage.step(event)
        stage.restart()
    stage.step(seconds=99_999)
    return stage.closed


def backwards(events):
    stage = Stage()
    for event in reversed(events):
        stage.step(event, seconds=0)
    stage.step(seconds=99_999)
    return stage.closed


def replayed(events):
    outputs = Replay(PipelineConfig(), Stage().scorer, 1).run([events])
    return [session for out in outputs for session, _ in out.identifications]


every_way = pytest.mark.parametrize("run", [one_by_one, backwards, replayed])


def claimed(sessions):
    return [(one.user, paths(one)) for one in sorted(sessions, key=lambda one: one.start) if one.user]


@every_way
def test_the_claimed_session_stays_its_own_and_has_the_pages(run):
    before, session = run(VISIT)
    assert (before.user, before.pageviews, before.preceded_by) == (None, 2, None)
    assert (session.preceded_by, session.pageviews, session.start) == (before.id, 2, VISIT[2].time)
    assert (paths(session), session.items, session.pre_login) == (["shoes", "login", "cart", "thanks"], [7, 0, 0, 0], 2)


@every_way
@pytest.mark.parametrize(("pause", "joined"), [(1800, True), (1801, False)])
def test_only_within_the_gap(run, pause, joined):
    assert (run([anonymous(0, "shoes"), view(pause)])[1].preceded_by is not None) == joined


@pytest.mark.parametrize("clients", [("c1", "c2"), ("192.0.2.7",) * 2, ("2001:db8::7",) * 2, ("192.0.2.7|Chrome",) * 2])
def test_never_by_an_address(clients):
    events = [anonymous(0, "shoes", client=clients[0], ip="192.0.2.7"), view(9, client=clients[1], ip="192.0.2.7")]
    assert [one.preceded_by for one in replayed(events)] == [None, None]


@every_way
def test_two_people_on_one_device_get_their_own_pages(run):
    assert claimed(run(HANDOVER)) == [
        ("ann", ["shoes", "login", "cart", "thanks", "logout"]),
        ("bob", ["hats", "login", "orders"]),
    ]


@every_way
def test_a_second_name_gets_none_of_the_pages_before_the_first(run):
    assert claimed(run([*VISIT, view(200, "orders", "bob")]))[1] == ("bob", ["orders"])


@every_way
def test_no_page_is_learned_twice(run):
    events = [*VISIT, anonymous(1500, "hats"), anonymous(2900, "login"), view(3000, "orders")]
    assert claimed(run(events))[1] == ("ann", ["hats", "login", "orders"])


def test_a_long_session_keeps_them_and_so_does_its_revision():
    stage = Stage()
    for event in [*VISIT, *(view(seconds) for seconds in range(1000, 9000, 1000))]:
        stage.step(event)
    stage.step(seconds=12_000)
    stage.step(view(8001), seconds=12_001)
    stage.step(seconds=99_999)
    assert [(one.revision, one.pre_login) for one in stage.closed if one.user] == [(0, 2), (1, 2)]
    assert "shop.example/shoes" in stage.pipeline.accounts.get(owner_key("ann")).interests.tags


def test_a_preview_has_them_at_the_login_and_after_it():
    stage = Stage()
    for events in VISIT[:2], VISIT[2:3]:
        stage.step(*events)
        assert paths(stage.preview(view(70, "checkout")).session)[:2] == ["shoes", "login"]
    assert paths(stage.preview(view(70, "checkout", "bob")).session) == ["checkout"]


@pytest.mark.parametrize("seconds", [100, 1900, 5000])
def test_an_erasure_reaches_them(seconds):
    stage = Stage()
    stage.step(*VISIT, anonymous(95, "other", client="c2"))
    stage.step(seconds=seconds)
    stage.pipeline.apply(Forget(owner_key("ann"), T0), lambda key: True)
    stage.commit()
    stage.step(seconds=5001)
    assert stage.store.count(0, "sessions") == 0
    assert [key.startswith(owner_key(None, "c2")) for key, _ in stage.state.scan("closed")] == [True]
