"""When an open session is handed on, and what its snapshot shows."""

from clickprint.models.sessions.open_session import MOST_GUARDED
from tests.models.pipeline.stage import Stage, paths, view


def test_a_guarded_page_is_checked_in_the_step_that_brings_it():
    stage = Stage()
    assert stage.step(view(0)) == []
    [due] = stage.step(view(5, "account/email"))
    assert (due.guarded, due.closed, paths(due.session)) == (True, False, ["", "account/email"])
    stage.restart()
    assert stage.step(seconds=1500) == []


def test_a_slower_source_does_not_hold_the_check_up():
    stage = Stage()
    assert [due.guarded for due in stage.step(view(60, "checkout"), seconds=0)] == [True]
    assert stage.step(seconds=100) == []


def test_each_check_sees_the_session_up_to_its_page():
    checks = Stage().step(view(0, "checkout", ip="a"), view(9, "account/email", ip="b"), view(20, "cart", ip="c"))
    assert [(due.session.pageviews, due.session.ip, len(due.session.devices)) for due in checks] == [
        (1, "a", 1),
        (2, "b", 2),
    ]


def test_guarded_checks_are_bounded_and_only_for_claims():
    stage = Stage()
    for second in range(50):
        stage.step(view(second, "checkout"), view(second, "checkout", user=None, client="c2"))
    assert len(stage.due) == MOST_GUARDED


def test_a_checkpoint_is_passed_only_with_something_new():
    stage = Stage(guarded_pages=("none",))
    stage.step(view(0, "checkout"))
    assert [due.session.pageviews for due in stage.step(seconds=400)] == [1]
    assert stage.step(view(500)) == []
    assert [(due.session.pageviews, due.guarded) for due in stage.step(seconds=1201)] == [(2, False)]


def test_a_session_knows_the_devices_of_those_beside_it():
    stage = Stage()
    stage.step(view(0, ip="home"), view(0, user="bob", ip="other"))
    [due] = stage.step(view(60, "checkout", client="c2", ip="abroad"))
    assert [one.ip for one in due.session.alongside_devices] == ["home"]
    for second in 1500, 3000, 4000:
        stage.step(view(second, client="c2", ip="abroad"))
        stage.restart()
    stage.step(seconds=9000)
    beside = {one.ip: [device.ip for device in one.alongside_devices] for one in stage.closed}
    assert beside == {"home": [], "other": [], "abroad": ["home"]}


def test_a_preview_is_what_the_check_then_sees_and_changes_nothing():
    stage = Stage()
    stage.step(view(0, "shoes", client="c2", ip="a"), view(3, "hats", ip="b", item=7))
    stored = dict(stage.state.scan("sessions"))
    previewed = stage.preview(view(9, "checkout", ip="b"))
    assert dict(stage.state.scan("sessions")) == stored
    [due] = stage.step(view(9, "checkout", ip="b"))
    assert (previewed.session, previewed.guarded, previewed.account.user) == (due.session, True, "ann")
    assert paths(stage.preview(view(9000, "late")).session) == ["late"]
    assert paths(stage.preview(view(9, "new", user="bob")).session) == ["new"]


def test_a_preview_finds_its_session_among_very_many():
    stage = Stage()
    stage.step(*(view(0, f"p{number}", client=f"c{number}") for number in range(40)))
    for number in range(40):
        assert paths(stage.preview(view(9, "x", client=f"c{number}")).session) == [f"p{number}", "x"]
