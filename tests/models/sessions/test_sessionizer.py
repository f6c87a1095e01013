"""The sessionizer against a brute-force reference."""

from collections import defaultdict
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickprint.models.records import Pageview
from clickprint.models.sessions import open_session
from clickprint.models.sessions import sessionizer as sessions
from clickprint.models.sessions.open_session import KEPT, LONGEST
from clickprint.models.sessions.sessionizer import LONGEST_WAIT, Sessionizer
from clickprint.models.time import HOUR, MINUTE

GAP, GRACE = 30 * MINUTE, 45 * MINUTE
END = 1 << 60
LANES = [("ann", None), ("ann", "phone"), ("bob", None), (None, "phone")]

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
pauses = st.sampled_from([0, 1, MINUTE, 20 * MINUTE, GAP - 1, GAP, GAP, GAP, GAP + 1, 2 * HOUR])
never_pausing = st.sampled_from([1, 10 * MINUTE, 20 * MINUTE, GAP, GAP])


@st.composite
def streams(draw, delay):
    """Events in the order in which they arrive, each at most `delay` after its time."""
    events = []
    for user, client in draw(st.lists(st.sampled_from(LANES), min_size=1, unique=True)):
        time = HOUR
        for pause in draw(st.lists(pauses, min_size=1) | st.lists(never_pausing, min_size=40, max_size=100)):
            time += pause
            events.append((time + draw(st.integers(0, delay)), Pageview(time, f"{time}.example", user, client)))
    return [event for _, event in sorted(events, key=lambda pair: pair[0])]


def reference(events):
    found, times = [], defaultdict(list)
    for event in events:
        times[event.user, event.client].append(event.time)
    for lane, moments in times.items():
        groups = []
        for moment in sorted(moments):
            if not groups or moment - groups[-1][-1] > GAP or moment - groups[-1][0] > LONGEST:
                groups.append([])
            groups[-1].append(moment)
        found += [(*lane, group) for group in groups]
    return sorted(found, key=repr)


def sessionize(events, size, advancing):
    sessionizer, closed, now = Sessionizer(GAP, GRACE, (5 * MINUTE,)), [], 0
    for first in range(0, len(events), size):
        batch = events[first : first + size]
        for lane in LANES:
            if run := sorted((event for event in batch if (event.user, event.client) == lane), key=lambda e: e.time):
                sessionizer.add(run, now)
        if advancing:
            now = max(now, *(event.time for event in batch))
            closed += [session for session, checkpoint in sessionizer.due(now) if checkpoint is None]
            assert all(session.end + GAP + GRACE < now for session in closed)
            assert all(sessionizer.closes_at(session) >= now for session in sessionizer.open.values())
    closed += [session for session, checkpoint in sessionizer.due(END) if checkpoint is None]
    assert not sessionizer.open
    for session in closed:
        assert session.pages == [f"{time}.example" for time in session.times]
        assert (session.start, session.end) == (session.times[0], session.times[-1])
        assert session.pageviews == len(session.times)
    return sorted(((session.user, session.client, session.times) for session in closed), key=repr)


@seeded
@given(streams(GRACE), st.integers(1, 200))
def test_any_order_within_the_grace_and_any_batch_size(events, size):
    assert sessionize(events, size, advancing=True) == reference(events)


@seeded
@given(streams(100 * HOUR), st.integers(1, 200))
def test_any_order_at_all_while_time_stands_still(events, size):
    assert sessionize(events, size, advancing=False) == reference(events)


def views(*times, **fields):
    return [Pageview(time, "a.example", **({"user": "ann"} | fields)) for time in times]


def closing(sessionizer, now, **limits):
    return [(one.start, one.end, one.pageviews) for one, checkpoint in sessionizer.due(now, **limits) if not checkpoint]


def test_a_session_closes_strictly_after_the_gap_and_the_grace():
    sessionizer = Sessionizer(30, 5)
    sessionizer.add(views(100, 100), 0)
    assert closing(sessionizer, 135) == []
    assert closing(sessionizer, 136) == [(100, 100, 2)]
    assert closing(sessionizer, END) == []


def test_an_upload_stays_open_while_its_events_keep_arriving():
    sessionizer, later = Sessionizer(30, 5), 2 * LONGEST_WAIT
    for time, now in (100, later), (110, later + 5), (120, later + 10):
        assert closing(sessionizer, now) == []
        sessionizer.add(views(time), now)
    assert closing(sessionizer, later + 15) == []
    assert closing(sessionizer, later + 16) == [(100, 120, 3)]


def test_a_late_session_waits_by_its_lateness_and_a_live_one_does_not():
    sessionizer = Sessionizer(30, 5)
    sessionizer.add(views(100), 1000)
    sessionizer.add(views(996, user="bob"), 1000, lateness=900)
    assert closing(sessionizer, 1035) == [(996, 996, 1)]
    assert closing(sessionizer, 1036) == [(100, 100, 1)]


def test_a_late_session_passes_its_checkpoints_as_late():
    sessionizer = Sessionizer(30, 5, checkpoints=(10,))
    sessionizer.add(views(100), 1000)
    assert list(sessionizer.due(1010)) == []
    assert [check.moment for _, check in sessionizer.due(1011)] == [1010]


def test_a_busy_session_is_cut_exactly_though_it_keeps_only_its_first_events():
    sessionizer, step = Sessionizer(GAP, 0), LONGEST // (2 * KEPT)
    times = range(0, LONGEST + 100 * step + 1, step)
    for first in range(0, len(times), 7):
        sessionizer.add(views(*times[first : first + 7]), 0)
    assert [len(session.times) for session in sessionizer.open.values()] == [KEPT, 100]
    assert closing(sessionizer, END) == [(0, LONGEST, 2 * KEPT + 1), (LONGEST + step, times[-1], 100)]


def test_a_repeated_id_counts_once_within_a_session_only():
    sessionizer = Sessionizer(30, 5)
    assert len(sessionizer.add(views(0, 1, 100, id="x"), 0)) == 2
    assert sessionizer.add(views(2, id="x"), 0) == []
    assert closing(sessionizer, END) == [(0, 0, 1), (100, 100, 1)]


@pytest.mark.parametrize("user", [None, "crawler"])
def test_a_flood_of_clients_keeps_no_user_waiting_and_is_bounded(monkeypatch, user):
    monkeypatch.setattr(sessions, "MOST_LOW_PRIORITY", 8)
    sessionizer = Sessionizer(30, 5)
    for number in range(sessions.MANY_CLIENTS):
        sessionizer.add(views(200, user=user or "bob", client=f"own-{number}"), 0)
    for number in range(10):
        sessionizer.add(views(number, user=user, client=str(number)), 0)
    sessionizer.add(views(20), 0)
    assert closing(sessionizer, 21) == [(0, 0, 1), (1, 1, 1)]
    assert closing(sessionizer, 100, most=1) == [(2, 2, 1), (20, 20, 1)]


@seeded
@given(streams(100 * HOUR))
def test_sessions_that_keep_few_pageviews_are_still_cut_exactly(events):
    sessionizer = Sessionizer(GAP, GRACE)
    with patch.object(open_session, "KEPT", 3):
        for event in events:
            sessionizer.add([event], 0)
    expected = [(times[0], times[-1], len(times)) for *_, times in reference(events)]
    assert sorted(closing(sessionizer, END)) == sorted(expected)


def test_a_repeat_bridges_no_pause():
    sessionizer = Sessionizer(30, 5)
    sessionizer.add(views(0, 25, id="x") + views(50, id="y"), 0)
    assert closing(sessionizer, END) == [(0, 0, 1), (50, 50, 1)]
