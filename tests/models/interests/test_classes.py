from itertools import combinations
from random import Random

import pytest

from tests.models.interests.curves import class_of, on_weekdays

LENGTHS = (28, 33, 45, 70, 101, 182, 250)

# Eight weeks from a Monday, with # on each day that the tag is seen. Model-labelled from docs/interests.md.
CURVES = """
C1 #...... ....... ....... ....... ....... ....... ....... .......
C1 ....... ....... ....... ....... ....... ....... ....... ......#
C2 ####### ####### ####### ####### ####### ####### ####### #######
C2 ####.## ####### #.##### ####### #####.# ####### ##.#### #######
C3 ######. ######. ######. ######. ######. ######. ######. ######.
C3 ##.##.. ##.##.. ##.##.. ##.##.. ##.##.. ##.##.. ##.##.. ##.##..
C4 ...#... ...#... ...#... ...#... ...#... ...#... ...#... ...#...
C4 ....##. ....##. ....##. ....##. ....##. ....##. ....##. ....##.
C4 .#..... ...#... .....#. ....... #...... ..#.... ....#.. ......#
C5 .#..#.. ....... ....... ..#.... ......# ....... ....... .#.....
C5 ....... ..#.... ....... ....... ....... ....... #...... .......
C6 .###... ##..... ....... ....... ...#### ....... ....... ..##...
C6 ....... ####### ....... ....... ....... ....... .#####. .......
C7 ....... ....... ...#### ####### ##..... ....... ....... .......
C7 ....... ....... ....... ....... .##.... ....... ....... .......
"""


@pytest.mark.parametrize("line", CURVES.strip().splitlines())
def test_typical_curves(line):
    pattern, *weeks = line.split()
    marks = "".join(weeks)
    assert class_of([day for day, mark in enumerate(marks) if mark == "#"], len(marks)) == pattern


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize(
    ("count", "pattern"), [(1, "C4"), (2, "C4"), (3, "C4"), (4, "C3"), (5, "C3"), (6, "C3"), (7, "C2")]
)
def test_every_choice_of_weekdays(count, pattern, length):
    assert {class_of(on_weekdays(days, length), length) for days in combinations(range(7), count)} == {pattern}


@pytest.mark.parametrize("cycle", [2, 3, 5, 10, 14, 21, 30])
def test_any_even_cycle_is_repetitive(cycle):
    assert {class_of(range(start, 100, cycle), 100) for start in range(cycle)} == {"C4"}


@pytest.mark.parametrize(
    ("days", "pattern"),
    [
        pytest.param(range(30, 70), "C2", id="daily since the middle"),
        pytest.param(range(65), "C2", id="daily until last week"),
        pytest.param(range(30), "C7", id="daily, then given up"),
        pytest.param(range(60, 70), "C7", id="a burst that is still going"),
        pytest.param(on_weekdays(range(5)) - set(range(21, 35)), "C3", id="working days and a holiday"),
        pytest.param([day for day in range(70) if day % 9 < 6], "C3", id="six days on, three off"),
        pytest.param(on_weekdays(range(5), 30), "C6", id="working days, then given up"),
        pytest.param([4, 18, 46, 60], "C4", id="fortnightly, one missed"),
        pytest.param([3, 34, 64], "C4", id="monthly"),
        pytest.param([2, 9, 16, 23], "C5", id="weekly, then given up"),
        pytest.param([10, 50], "C5", id="twice"),
        pytest.param([2, 5, 21, 22, 47, 66], "C5", id="single days and one pair"),
        pytest.param([3, 4, 5, 20, 41, 42, 43, 44], "C6", id="bursts and one single day"),
        pytest.param([3, 4, 50, 51], "C6", id="two bursts"),
    ],
)
def test_variations(days, pattern):
    assert class_of(days) == pattern


def test_a_new_user_has_a_constant_interest_after_a_week():
    assert [class_of(range(length), length) for length in (1, 2, 6, 7)] == ["C1", "C7", "C7", "C2"]


def noisy(days, random, length):
    """A tenth of the days are missed, and one is added."""
    return set(random.sample(sorted(days), len(days) - len(days) // 10)) | {random.randrange(length)}


def scattered(random, length, peak):
    """Peaks whose gaps are short or long, with at least one of each."""
    gaps = [random.randint(2, 5), random.randint(14, 25)]
    while sum(gaps) + 4 * len(gaps) < length - 30:
        gaps.append(random.choice([random.randint(2, 6), random.randint(7, 25)]))
    random.shuffle(gaps)
    days = []
    for gap in [1, *gaps]:
        start = days[-1] + gap if days else random.randrange(4)
        days += range(start, start + random.randint(*peak))
    return days


FAMILIES = {
    "daily": ("C2", lambda random, length: noisy(range(length), random, length)),
    "working days": ("C3", lambda random, length: noisy(on_weekdays(range(5), length), random, length)),
    "four days": ("C3", lambda random, length: noisy(on_weekdays(random.sample(range(7), 4), length), random, length)),
    "weekends": ("C4", lambda random, length: noisy(on_weekdays((5, 6), length), random, length)),
    "weekly": ("C4", lambda random, length: noisy(range(random.randrange(7), length, 7), random, length)),
    "weekly, give or take": ("C4", lambda random, length: [d + random.randint(-1, 1) for d in range(3, length, 7)]),
    "single days": ("C5", lambda random, length: scattered(random, length, (1, 1))),
    "bursts": ("C6", lambda random, length: scattered(random, length, (2, 4))),
}


@pytest.mark.parametrize("length", [56, 70, 140])
@pytest.mark.parametrize("family", FAMILIES)
def test_noise_seldom_changes_a_class(family, length):
    pattern, draw = FAMILIES[family]
    random = Random(0)
    assert [class_of(set(draw(random, length)), length) for _ in range(100)].count(pattern) >= 95
