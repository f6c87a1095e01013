import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from clickprint.models.identification.ensemble import engram
from clickprint.models.identification.ensemble.views import MAX_VIEWS, PLACES

NONE = np.zeros(0, np.uint32)

# Few distinct keys, so that sessions share them, with the first and last bucket among them.
keys = st.sampled_from([0, 8, 9, 1 << 22, (1 << 22) + 16, 2**32 - 8, 2**32 - 1]) | st.integers(0, 2**32 - 1)
sessions = st.lists(st.sets(keys, min_size=1, max_size=12), max_size=10)


def trace(features, minute=0):
    return np.array([minute, *(key << 32 | 1 for key in sorted(features))], np.uint64)


def build(numbered):
    known = engram.EMPTY
    for number, features in numbered:
        known = engram.add(engram.without(known, NONE, len(features)), number, trace(features, number))
    return known


@settings(derandomize=True, deadline=None)
@given(sessions)
def test_it_counts_the_sessions_that_have_each_key(learned):
    known, asked = build(enumerate(learned)), sorted({1, *(key for one in learned for key in one)})
    assert engram.is_whole(known)
    counts = engram.has(known, np.array(asked, np.uint32)).tolist()
    assert counts == [sum(key in one for one in learned) for key in asked]


@settings(derandomize=True, deadline=None)
@given(sessions, st.sets(st.integers(0, 9)))
def test_removing_sessions_leaves_what_never_learning_them_would(learned, dropped):
    left = engram.without(build(enumerate(learned)), np.array(sorted(dropped), np.uint32), 0)
    never = build((number, one) for number, one in enumerate(learned) if number not in dropped)
    assert left.tobytes() == never.tobytes()


def test_it_counts_the_places_of_one_session_only():
    a, b, c, d = (number * 1000 * MAX_VIEWS + PLACES for number in range(1, 5))
    assert build(enumerate([{a, b, c, a + 1}, {a, b}, {a, d}]))[engram.ONCE] == 2


def test_the_oldest_sessions_make_room():
    small = build((number, {number}) for number in range(300))
    assert small[engram.IDS : engram.MINUTES].tolist() == list(range(300 - engram.SLOTS, 300))
    large = build((number, set(range(number, 2**32, 17_000_001))) for number in range(60))
    assert 30 < large[0] < 60 and large[engram.IDS + large[0] - 1] == 59
    assert engram.is_whole(large) and large.nbytes < 41_000


def test_damage_that_would_mislead_compiled_code_is_seen():
    known = build(enumerate([{8, 16, 1 << 30}, {8}]))
    for word, value in (0, 1000), (0, 1), (engram.DIRECTORY + 5, 9999), (engram.ENTRIES + 1, known[engram.ENTRIES]):
        damaged = known.copy()
        damaged[word] = value
        assert not engram.is_whole(damaged)
    assert not engram.is_whole(known[:-1].copy()) and not engram.is_whole(NONE)
