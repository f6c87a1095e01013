"""Late and repeated events, on the real model and a real store."""

from collections import defaultdict
from copy import copy

import pytest

from clickprint.models.findings.records import Feedback
from clickprint.models.ids import owner_key
from clickprint.models.pipeline.accounts import ledger
from clickprint.models.pipeline.accounts.revision import REVISABLE_FOR
from clickprint.models.pipeline.commands import Forget
from clickprint.models.sessions.open_session import KEPT
from clickprint.models.sessions.progress import Progress
from clickprint.models.simulation.traffic import Traffic
from clickprint.models.time import DAY, HOUR, MINUTE, SECOND
from clickprint.streams.worker.packs import Batch, SourceRange
from tests.models.sessions.test_sessionizer import LANES
from tests.streams.worker.rig import T0, browsing

GAP, GRACE = 30 * MINUTE, 2 * MINUTE


def last_revisions(rig):
    """The last record with each id."""
    return list({record["session_id"]: record for record in rig.out["identifications"]}.values())


def shape(rig):
    return [(record["pageviews"], record["revision"]) for record in rig.out["identifications"]]


def judged(account):
    return account.risk_state.learned + account.risk_state.held_count + account.risk_state.refused


def tag_visits(account):
    return sum(days.visits for days in account.interests.tags.values())


@pytest.mark.parametrize(("user", "client"), LANES[::3])
@pytest.mark.parametrize("time", [-GAP, 0, GAP])
def test_a_late_event_is_added_to_its_session(rig, time, user, client):
    rig.see(0, user=user, client=client)
    rig.reach(HOUR)
    rig.restart()
    rig.see(time, "b.example", user, client=client)
    rig.reach(DAY)
    assert shape(rig) == [(1, 0), (2, 1)]
    assert (len(last_revisions(rig)), rig.out["rejected"], rig.totals["revised"]) == (1, [], 1)


@pytest.mark.parametrize("time", [-GAP, 0, GAP])
def test_a_much_later_one_continues_it_under_another_id(rig, time):
    rig.see(0)
    rig.reach(HOUR)
    rig.reach(HOUR + REVISABLE_FOR + MINUTE)
    assert rig.store.count(0, "closed") == 0
    rig.see(time, "b.example")
    rig.reach(10 * HOUR)
    rig.see(time, "c.example")
    rig.reach(DAY)
    first, fragment = last_revisions(rig)
    assert (first["continues"], fragment["continues"]) == (None, first["session_id"])
    assert shape(rig) == [(1, 0), (1, 0), (2, 1)]


@pytest.mark.parametrize(("time", "client"), [(-GAP - 1, None), (GAP + 1, None), (0, "phone")])
def test_an_old_event_of_no_session_starts_its_own(rig, time, client):
    rig.see(0)
    rig.reach(2 * HOUR)
    rig.see(time, client=client)
    rig.reach(DAY)
    assert [(record["revision"], record["continues"]) for record in last_revisions(rig)] == [(0, None)] * 2


def test_an_event_between_two_closed_sessions_counts_in_one(rig):
    rig.see(0)
    rig.see(50 * MINUTE)
    rig.reach(2 * HOUR)
    for time in 25 * MINUTE, -MINUTE, 51 * MINUTE, 26 * MINUTE:
        rig.see(time)
    rig.reach(DAY)
    assert (len(last_revisions(rig)), sum(record["pageviews"] for record in last_revisions(rig))) == (2, 6)


def test_a_revision_is_learned_once_and_counts_once_in_interests(enrolled):
    rig, events = enrolled, browsing(0, "ann", "ann")
    before = rig.queries.account("ann")
    for number, part in enumerate([events[:8], events[8:9], events[9:]]):
        rig.feed(part)
        rig.reach((1 + 3 * number) * HOUR)
    rig.reach(DAY)
    after = rig.queries.account("ann")
    assert (shape(rig), rig.alerts) == ([(8, 0), (9, 1), (20, 2)], [])
    assert (judged(after), len(after.summaries)) == (judged(before) + 1, len(before.summaries) + 1)
    assert tag_visits(after) == tag_visits(before) + 20


def test_an_intruder_is_caught_though_the_start_of_the_session_was_learned(enrolled):
    assert enrolled.session(0, like="ann", pageviews=2)["verdict"] == "match"
    enrolled.browse(MINUTE, like="eve", pageviews=60)
    enrolled.reach(DAY)
    [revised] = last_revisions(enrolled)
    assert (revised["verdict"], revised["candidates"][0]["user"], enrolled.statuses) == ("mismatch", "eve", ["open"])


def test_an_alert_on_part_of_a_session_is_withdrawn_if_the_whole_matches(enrolled):
    assert enrolled.session(0, like="eve", pageviews=6)["verdict"] == "mismatch"
    enrolled.browse(MINUTE, like="ann", pageviews=300)
    enrolled.reach(DAY)
    assert (last_revisions(enrolled)[0]["verdict"], enrolled.statuses[-1]) == ("match", "cleared")
    assert enrolled.queries.account("ann").risk_state.held_count == 0


def test_a_ruling_holds_for_the_next_revision(enrolled):
    rig, before = enrolled, enrolled.queries.account("ann")
    rig.session(0, like="eve")
    rig.execute(Feedback("intruder", rig.queries.account("ann").finding))
    alerts = rig.alerts
    rig.browse(-5 * MINUTE, like="eve")
    rig.reach(DAY)
    after = rig.queries.account("ann")
    assert (shape(rig), rig.alerts, after.summaries[-1].ruling) == ([(20, 0), (40, 1)], alerts, "intruder")
    assert (after.risk_state.learned, judged(after)) == (before.risk_state.learned, judged(before) + 1)
    assert tag_visits(after) == tag_visits(before)


def test_what_was_counted_is_a_repeat_by_its_id_or_its_time_and_page(rig):
    long_one = browsing(0, "ann", "ann", pageviews=KEPT + 500)
    rig.feed([copy(event) for event in long_one])
    rig.see(DAY, id="first")
    rig.reach(90 * DAY)
    rig.restart()
    rig.feed(long_one)
    rig.see(DAY + 5 * SECOND, id="first")
    rig.see(DAY, id="other")
    rig.reach(91 * DAY)
    assert (shape(rig), rig.totals["skipped:repeat"]) == ([(KEPT + 500, 0), (1, 0)], KEPT + 502)


def test_another_item_at_the_same_moment_is_no_repeat(rig):
    for item, until in (7, HOUR), (7, 2 * HOUR), (8, DAY):
        rig.see(0, "a.example/*", item=item)
        rig.reach(until)
    assert (shape(rig), rig.totals["skipped:repeat"]) == ([(1, 0), (2, 1)], 1)


def test_after_a_month_only_the_span_of_a_session_is_remembered(rig):
    rig.browse(0, like="ann", pageviews=1000)
    rig.reach(DAY)
    rig.wall += (ledger.FINGERPRINT_DAYS + 1) * DAY
    rig.browse(40 * DAY, like="ann", pageviews=1000)
    rig.reach(41 * DAY)
    assert sorted(len(row) > 5000 for _, row in rig.store.scan(0, "counted")) == [False, True]
    rig.browse(0, like="ann", pageviews=1001)
    rig.reach(42 * DAY)
    assert (rig.totals["skipped:enrolled"], last_revisions(rig)[-1]["pageviews"]) == (1000, 1)


def test_an_erasure_leaves_nothing_to_tell_repeats_by(rig):
    rig.browse(0, like="ann", pageviews=1000)
    rig.reach(2 * HOUR)
    assert [rig.store.count(0, table) for table in ("closed", "counted")] == [1, 1]
    rig.execute(Forget(owner_key("ann"), rig.wall))
    assert [rig.store.count(0, table) for table in ("closed", "counted")] == [0, 0]


TRAFFIC = list(Traffic(users=16, days=4, seed=5, session_pageviews=40).pageviews())
LATE_USERS = {f"u{number}" for number in range(8)}


def by_group(events):
    """The number of sessions that a group-by finds."""
    last, count = {}, 0
    for event in sorted(events, key=lambda event: event.time):
        count += event.time - last.get((event.user, event.client), 0) > GAP
        last[event.user, event.client] = event.time
    return count


@pytest.mark.parametrize(
    "arrival",
    [
        pytest.param(lambda time: time + -time % (15 * MINUTE), id="every 15 minutes"),
        pytest.param(lambda time: time + -time % HOUR, id="every hour"),
        pytest.param(lambda time: time + HOUR, id="an hour behind"),
        pytest.param(lambda time: time + 5 * HOUR, id="five hours behind"),
    ],
)
def test_a_late_source_keeps_its_sessions_and_delays_no_live_user(rig, arrival):
    tick, batches, closed_at = 5 * MINUTE, defaultdict(list), {}
    rig.wall = TRAFFIC[-1].time + 9 * DAY
    for event in TRAFFIC:
        late = event.user in LATE_USERS
        batches[(arrival(event.time) if late else event.time) // tick].append(copy(event))
    for number in range(min(batches), max(batches) + 50):
        rig.step(SourceRange("source", Batch(batches[number]), rig.wall, (number + 1) * tick))
        for record in rig.out["identifications"][len(closed_at) :]:
            closed_at[record["session_id"], record["revision"]] = (number + 1) * tick
    assert sum(record["pageviews"] for record in last_revisions(rig)) == len(TRAFFIC)
    assert len(last_revisions(rig)) == by_group(TRAFFIC)
    assert rig.totals.get("revised", 0) < 0.15 * len(last_revisions(rig))
    for user in {event.user for event in TRAFFIC} - LATE_USERS:
        assert all(closed_at[one.id, 0] <= one.end + GAP + GRACE + tick for one in rig.queries.account(user).summaries)


@pytest.mark.parametrize("size", [7, 300])
def test_fast_clocks_cut_nobody_elses_session(rig, size):
    events, progress = [copy(event) for event in TRAFFIC[:3000]], Progress()
    rig.wall = TRAFFIC[-1].time + 9 * DAY
    for event in events:
        event.time += HOUR * (event.user == "u3")
    events[2000].time += DAY
    for first in range(0, len(events), size):
        progress.read(batch := events[first : first + size], rig.wall)
        rig.step(SourceRange("source", Batch(batch), rig.wall, progress.time))
    rig.reach(rig.wall - T0)
    assert sum(record["pageviews"] for record in last_revisions(rig)) == len(events)
    assert len(last_revisions(rig)) == by_group(events)
