import pytest

from clickprint.models.sessions.watermark import STALL, Watermark
from clickprint.models.time import DAY, SECOND

WALL, THEN = 1000 * DAY, 10 * DAY


@pytest.fixture
def clock():
    clock = Watermark()
    clock.expect(["a", "b"])
    return clock


def tick(clock, seconds, drained="", **progress):
    wall = WALL + int(seconds * SECOND)
    for name in clock.sources:
        clock.report(name, progress.get(name, 0), wall, wall if name in drained else 0)
    return clock.advance(wall)


def test_a_backlog_holds_time_back_however_long_it_takes(clock):
    assert tick(clock, 0, a=THEN + DAY) == 0
    assert tick(clock, 1, "a", b=THEN) == THEN
    assert {tick(clock, seconds, "a") for seconds in range(2, 100)} == {THEN}


def test_a_source_at_its_end_follows_the_others_two_seconds_behind(clock):
    times = [tick(clock, seconds, "b", a=THEN + seconds * DAY) for seconds in range(4)]
    assert times == [0, 0, THEN, THEN + DAY]


def test_time_moves_by_the_wall_clock_when_all_is_read(clock):
    times = [tick(clock, seconds, "ab", a=THEN, b=THEN) for seconds in range(3)]
    assert times == [THEN, THEN + SECOND, THEN + 2 * SECOND]


def test_a_stall_does_not_count(clock):
    tick(clock, 0, "ab", a=THEN, b=THEN)
    later = STALL / SECOND + 1
    assert [tick(clock, later + seconds, "ab") for seconds in range(2)] == [THEN, THEN + SECOND]


def test_no_event_moves_time_past_the_wall_clock(clock):
    assert tick(clock, 0, a=WALL + DAY, b=WALL + DAY) == WALL
    assert tick(clock, 60) == WALL


def test_a_new_source_is_waited_for(clock):
    tick(clock, 0, a=THEN, b=THEN)
    clock.expect("abc")
    assert tick(clock, 1, a=THEN + DAY, b=THEN + DAY) == THEN


def test_an_optional_source_holds_time_back_only_while_it_is_in_use(clock):
    clock.expect("a", optional="c")
    assert tick(clock, 0, "c", a=THEN) == THEN
    assert tick(clock, 1, a=THEN + DAY, c=THEN + SECOND) == THEN + SECOND
