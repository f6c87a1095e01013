import pytest

from clickprint.models.records import Pageview
from clickprint.models.sessions.progress import Progress
from clickprint.models.time import DAY, MINUTE

START, WALL = 10 * DAY, 1000 * DAY


def read(progress, *events, wall=WALL):
    """Each event is a user and a minute. Return the progress in minutes."""
    progress.read([Pageview(START + minute * MINUTE, "a.example", user) for user, minute in events], wall)
    return (progress.time - START) // MINUTE


@pytest.fixture
def progress():
    return Progress(START)


def test_a_jump_that_nothing_contradicts_is_believed(progress):
    assert read(progress, ("ann", 1), ("bob", 600)) == 600


def test_a_stray_event_moves_nothing(progress):
    assert read(progress, ("ann", 1), ("ann", 1440), ("bob", 2), ("ann", 3)) == 3


def test_a_stray_event_among_one_users_own_moves_nothing(progress):
    assert read(progress, ("ann", 1), ("ann", 1440), ("ann", 2), ("ann", 3)) == 3


def test_a_fast_clock_is_known_again_at_the_end_of_a_batch(progress):
    assert read(progress, ("fast", 60), ("ann", 1), ("bob", 2)) == 2
    assert read(progress, ("ann", 3), ("fast", 63)) == 3
    assert read(progress, ("fast", 1440)) == 1440


def test_a_late_source_does_not_hold_back_a_live_one(progress):
    assert read(progress, ("live", 10), *[(f"late-{number}", -50) for number in range(20)]) == 10


def test_a_jump_is_believed_if_many_share_it_or_the_wall_clock_does(progress):
    assert read(progress, ("ann", 60), ("late", 1), ("bob", 60), ("cy", 61), ("later", 1)) == 61
    assert read(progress, ("ann", 200), ("bob", 62), wall=START + 200 * MINUTE) == 200
