"""Polling, laid over generated browsing."""

from collections import Counter
from random import Random

import pytest

from clickprint.models.ids import owner_key
from clickprint.models.pipeline import PipelineConfig, Replay
from clickprint.models.records import Pageview
from clickprint.models.simulation.traffic import Traffic
from clickprint.models.time import DAY, HOUR, MINUTE, SECOND
from clickprint.streams.stores.polling import polled_pages
from tests.models.pipeline.stage import T0, Stage

BROWSING = list(Traffic(users=12, days=6, seed=3, session_pageviews=8).pageviews())
START, END = BROWSING[0].time, BROWSING[-1].time
LANES = sorted({(one.user, one.client) for one in BROWSING}, key=repr)


def polling(lanes, period, page="sync.example", start=START, end=END, hours=24):
    draw = Random(period)
    for user, client in lanes:
        time = start
        while (time := time + int(period * draw.uniform(0.5, 1.5))) < end:
            if (time - start) % DAY < hours * HOUR:
                yield Pageview(time, page, user, client)


def replay(*logs, **config):
    run, sessions, counts = Replay(PipelineConfig(**config), Stage().scorer, 1), [], Counter()
    events = sorted((one for log in logs for one in log), key=lambda one: one.time)
    for out in run.run([events]):
        sessions += [session for session, _ in out.identifications]
        counts.update(out.counts)
    assert sum(one.pageviews for one in sessions) + counts["background"] + counts["skipped:background"] == len(events)
    return sessions, run.pipeline


def later(sessions):
    return {(one.id, one.pageviews) for one in sessions if one.start > START + 3 * DAY}


@pytest.mark.parametrize(
    ("lanes", "period", "hours"),
    [(LANES, 5 * MINUTE, 24), (LANES, HOUR, 24), (LANES[:1], 10 * MINUTE, 24), (LANES, 10 * MINUTE, 8)],
    ids=["often", "hourly", "one client", "working hours"],
)
def test_after_three_days_sessions_are_those_of_the_clean_log(lanes, period, hours):
    sessions, pipeline = replay(BROWSING, polling(lanes, period, hours=hours))
    assert later(sessions) == later(replay(BROWSING)[0])
    assert pipeline.background.pages() == ["sync.example"]


@pytest.mark.parametrize("period", [10 * SECOND, 5 * MINUTE, HOUR])
def test_an_account_does_not_enrol_on_it(period):
    _, pipeline = replay(polling([("new", "laptop")], period, end=START + 3 * DAY))
    account = pipeline.accounts.get(owner_key("new"))
    assert (account.risk_state.learned, account.summaries) == (0, [])


def test_a_new_account_is_spared_from_its_first_request():
    sessions, _ = replay(BROWSING, polling(LANES, 5 * MINUTE), polling([("new", "x")], MINUTE, start=START + 3 * DAY))
    assert "new" not in {one.user for one in sessions}


@pytest.mark.parametrize(
    ("lanes", "page", "named"),
    [
        (LANES, "a.example/ping", ["a.example/ping"]),
        (LANES[:1], "a.example/ann", ["a.example"]),
        (LANES, "clinic.example", []),
    ],
)
def test_nothing_personal_is_named(lanes, page, named):
    assert replay(polling(lanes, 10 * MINUTE, page, end=START + 3 * DAY))[1].background.pages() == named


def test_a_page_that_a_few_reload_still_counts_for_its_readers():
    readers = [
        Pageview(START + day * DAY + number * HOUR, "news.example", f"reader{number}")
        for day in range(6)
        for number in range(20)
    ]
    sessions, _ = replay(readers, polling(LANES[:8], 5 * MINUTE, "news.example"))
    assert {one.user for one in sessions if one.start > START + 3 * DAY} == {one.user for one in readers}
    assert sum(one.user.startswith("reader") for one in sessions) == len(readers)


@pytest.mark.parametrize(
    ("lanes", "period", "options", "config"),
    [
        (LANES[:2], 5 * MINUTE, {"hours": 16}, {}),
        (LANES[:6], 9 * MINUTE, {"page": "shop.example/checkout"}, {}),
        (LANES[:6], 9 * MINUTE, {}, {"keep_background": True}),
    ],
    ids=["left on overnight", "guarded", "kept"],
)
def test_what_is_not_skipped(lanes, period, options, config):
    log = list(polling(lanes, period, **options))
    sessions, pipeline = replay(log, **config)
    assert (sum(one.pageviews for one in sessions), pipeline.background.pages()) == (len(log), [])


def test_it_is_stored_and_lapses_once_it_has_stopped():
    stage = Stage()
    for event in polling([("ann", "c1")], 10 * MINUTE, start=T0, end=T0 + 2 * DAY):
        stage.step(event)
    stage.restart()
    for day, skipped, named in (3, 1, ["sync.example"]), (20, 0, []):
        stage.step(Pageview(T0 + day * DAY, "sync.example", "ann", "c1"))
        assert stage.out.counts["skipped:background"] == skipped
        stage.step(seconds=(day + 1) * 86_400)
        assert polled_pages(stage.store, 1) == named
