from random import Random

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickprint.models.interests.profile import CARRIED_TAGS, MAX_TAGS, Interests
from tests.models.interests.curves import MONDAY, browse, on_weekdays
from tests.models.interests.reference import Reference


def stored(interests):
    return msgspec.msgpack.decode(msgspec.msgpack.encode(interests), type=Interests)


def classes(interests):
    return {tag: pattern for tag, _, pattern in interests.classified()}


def follow(published, changes):
    """Apply changes as a consumer would, checking that each continues from the one before."""
    for tag, pattern, previous in changes or ():
        assert published.pop(tag, None) == previous != pattern
        if pattern:
            published[tag] = pattern


def history(random, length):
    """Days with their tags: a user who is sometimes away, with interests of every rhythm that come and go."""
    start = random.randrange(length)
    away = range(start, start + random.choice([0, 10, 170, 200]))
    days = {day: [] for day in range(length) if day not in away and random.random() < 0.97}
    for tag in "abcdef":
        cycle, chance = random.choice([1, 1, 3, 7, 7, 14]), random.choice([0.1, 0.7, 0.95, 1])
        phases = random.sample(range(cycle), random.randint(1, min(cycle, 5)))
        first = random.choice([0, random.randrange(length)])
        for day in range(first, first + random.choice([9, 40, length])):
            if day in days and day % cycle in phases and random.random() < chance:
                days[day].append(tag)
    return [(MONDAY + day, tags) for day, tags in days.items()]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(), st.sampled_from([12, 40, 90, 260]), st.sampled_from([0, 3, 300]))
def test_every_step_agrees_with_the_reference(seed, length, disorder):
    random = Random(seed)
    interests, reference, published = Interests(), Reference(), {}
    for day, tags in sorted(history(random, length), key=lambda step: step[0] + random.uniform(0, disorder)):
        follow(published, interests.observe(day, tags))
        reference.observe(day, tags)
        if random.random() < 0.05:
            days = {day - random.randrange(20): random.sample("abcdefg", 3) for _ in range(4)}
            idle = [day - back for back in range(random.choice([0, 1, 15]))]
            follow(published, interests.retract(days, idle, {}))
            reference.retract(days, idle)
        interests = stored(interests)
        assert published == classes(interests) == reference.classes()
        if length <= 182:
            before = day + random.choice([0, 0, 1, -3])
            constant = [tag for tag, pattern in reference.classes(before).items() if pattern in ("C2", "C3")]
            assert interests.constant(before) == sorted(constant)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(), st.sampled_from([40, 200, 500]))
def test_order_and_batching_do_not_matter(seed, length):
    random = Random(seed)
    steps = history(random, length)
    whole, pieces = Interests(), Interests()
    for day, tags in steps:
        whole.observe(day, tags)
    singles = [(day, [tag]) for day, tags in steps for tag in tags] + [(day, []) for day, _ in steps]
    for day, tags in random.sample(singles * 2, len(singles) * 2):
        pieces.observe(day, tags)
    assert (pieces.active, pieces.tags, pieces.habits) == (whole.active, whole.tags, whole.habits)


def test_a_shorter_period_can_make_a_habit():
    interests = Interests()
    interests.observe(0, [])
    for day in range(172, 182):
        interests.observe(day, ["daily"])
    assert interests.observe(182, []) == [("daily", "C2", "C7")]


def test_nothing_new_is_told_from_no_change_of_class():
    interests = browse({"a": {1, 2}}, 5)
    assert interests.observe(MONDAY + 2, ["a"]) is None
    assert interests.observe(MONDAY - 500, ["b"]) is None
    assert interests.observe(MONDAY + 3, ["a"]) == []
    assert interests.observe(MONDAY + 5, []) == []


def test_days_that_leave_the_period_take_their_tags_and_visits():
    interests = browse({"gone": {0}, "halved": {0, 50}}, 182)
    interests.count({"halved": 10, "never seen": 1})
    assert interests.observe(MONDAY + 182, []) == [("gone", None, "C1"), ("halved", "C1", "C5")]
    assert {tag: day_set.visits for tag, day_set in interests.tags.items()} == {"halved": 5}


def test_retracting_an_intruder_restores_the_owner():
    interests = browse({"news": range(30)}, 30)
    interests.count({"news": 60})
    owner = stored(interests)
    interests.observe(MONDAY + 50, ["news", "casino"])
    interests.count({"news": 1, "casino": 9})
    changes = interests.retract({MONDAY + 50: ["news", "casino"]}, [MONDAY + 50], {"news": 1, "casino": 9})
    assert changes == [("news", "C2", "C6"), ("casino", None, "C1")]
    assert (interests.active, interests.tags, interests.habits) == (owner.active, owner.tags, owner.habits)


def test_constant_interests_ignore_the_day_being_judged():
    interests = browse({"news": range(70), "work": on_weekdays(range(5)), "match": on_weekdays([5])})
    interests.observe(MONDAY + 120, ["other"])
    assert interests.constant(MONDAY + 120) == ["news", "work"]
    assert interests.constant(MONDAY + 121) == Interests().constant(MONDAY) == []


@pytest.mark.parametrize("batch", [700, 20_000])
def test_a_crawl_is_bounded_and_displaces_no_interest(batch):
    crawl = [f"site{number}.example" for number in range(20_000)]
    kept = []
    for order in (crawl, crawl[::-1]):
        interests = browse({"news": range(30), "twice": {3, 9}}, 30)
        published = classes(interests)
        for start in range(0, len(order), batch):
            follow(published, interests.observe(MONDAY + 30, order[start : start + batch]))
        assert len(interests.tags) == MAX_TAGS
        follow(published, interests.observe(MONDAY + 31, ["new"]))
        assert len(interests.tags) == CARRIED_TAGS + 1
        assert published == classes(interests)
        assert (published["news"], published["twice"], published["new"]) == ("C2", "C5", "C1")
        kept.append(published)
    assert kept[0] == kept[1]


def test_a_tag_of_one_day_is_stored_in_seven_bytes_more_than_its_name():
    interests = browse({}, 1)
    empty = len(msgspec.msgpack.encode(interests))
    interests.observe(MONDAY, ["example.org"])
    interests.count({"example.org": 5})
    assert len(msgspec.msgpack.encode(interests)) - empty == len("example.org") + 7
