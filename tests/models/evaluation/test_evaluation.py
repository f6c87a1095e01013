"""The figures are right where the answer is known, and never come from the data that they are tested on."""

from collections import Counter

import pytest
from msgspec.structs import replace

from clickprint.models.alerting.policy import Policy
from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.errors import ClickprintError
from clickprint.models.evaluation.incidents import KnownIncident
from clickprint.models.evaluation.replays import replay_sessions
from clickprint.models.evaluation.report import evaluate
from clickprint.models.identification.ensemble.model import Ensemble
from clickprint.models.interests.tagging.genres import GENRES
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.pipeline.config import PipelineConfig
from clickprint.models.pipeline.replay import Replay
from clickprint.models.records import Pageview
from clickprint.models.simulation.shop import Shop
from clickprint.models.simulation.traffic import START, Traffic
from clickprint.models.time import DAY, HOUR, MINUTE, Calendar


def new_scorer():
    return RiskScorer(Ensemble(Calendar()), Policy(), Tagger(), Calendar())


def run(pageviews, **more):
    return evaluate([sorted(pageviews, key=lambda view: view.time)], PipelineConfig(), new_scorer, **more)


def daily(users, days, taste=lambda user, day: user):
    """A session a day for each user, at one hour, on the sites and genre of a taste."""
    return [
        Pageview(START + day * DAY + 9 * HOUR + n * MINUTE, f"{n}.site{own}.example", f"u{user}", tags=(GENRES[own],))
        for user in range(users)
        for day in range(days)
        for own in [taste(user, day)]
        for n in range(4)
    ]


def test_users_with_nothing_in_common_are_always_named_and_intruders_caught():
    result = run(daily(6, 40))
    assert (result.pageviews, result.claimed_sessions, result.users_compared) == (960, 240, 6)
    assert {(one.top1, one.top2) for one in result.naming} == {(1, 1)}
    assert {one.sessions: one.probes for one in result.naming} == {1: 120, 3: 36, 10: 12, None: 6}
    assert result.takeovers.takeovers >= 20 and result.takeovers.at(0.05).caught_in_3 > 0.9
    assert result.takeovers_with_devices is None
    assert (result.operation.judged_later, result.operation.agreement) == (1, 1)


def test_users_who_are_all_alike_get_chance():
    result = run(daily(5, 40, lambda user, day: 0))
    assert all(one.top1 == pytest.approx(1 / 5) for one in result.naming)
    assert result.takeovers.at(0.01).caught_in_3 < 0.15


def test_the_later_half_is_never_learned():
    """Users swap tastes at half time, which only a method that had seen the later half could follow."""
    result = run(daily(6, 40, lambda user, day: (user + day // 20) % 6))
    assert {one.top1 for one in result.naming} == {0}


def test_a_device_does_not_name_a_user():
    alike = daily(5, 40, lambda user, day: 0)
    result = run([replace(view, client=f"laptop-{view.user}", user_agent=view.user) for view in alike])
    assert all(one.top1 == pytest.approx(1 / 5) for one in result.naming)
    assert result.takeovers.at(0.01).caught_in_3 < 0.15
    assert result.takeovers_with_devices.takeovers == result.takeovers.takeovers


def test_the_days_are_those_of_a_replay_and_a_second_run_agrees():
    traffic = Traffic(users=6, days=14, session_pageviews=6, anonymous=0.1)
    result, outputs = run(traffic.pageviews()), list(Replay(PipelineConfig(), new_scorer(), 0).run(traffic.batches()))
    verdicts = Counter(assessment.verdict for out in outputs for _, assessment in out.identifications)
    days = result.operation.days
    assert sum(day.judged for day in days) == verdicts["match"] + verdicts["mismatch"] > 0
    assert sum(day.alerts for day in days) == len({finding.id for out in outputs for finding in out.findings})
    assert result.anonymous_sessions == sum(visit.user is None for visit in traffic.visits())
    assert result.claimed_sessions + result.anonymous_sessions == verdicts.total()
    assert run(traffic.pageviews()) == result


def test_the_ages_and_the_rule_are_counted_where_the_answer_is_known():
    """Each user is on a new client on their fourth and their thirteenth day."""
    views = [replace(one, time=one.time + int(one.user[1]) * 2 * HOUR) for one in daily(6, 20)]
    result = run([replace(one, client=f"{one.user}-{((one.time - START) // DAY + 6) // 9}") for one in views])
    assert [(band.fewest, band.most, band.sessions, band.rule_false_alerts) for band in result.ages] == [
        (0, 0, 6, 0),
        (1, 1, 6, 0),
        (2, 4, 18, pytest.approx(1 / 3)),
        (5, 9, 30, 0),
        (10, None, 60, pytest.approx(1 / 10)),
    ]
    assert result.ages[0].takeovers == 0 and all(band.takeovers and band.rule_caught == 1 for band in result.ages[1:])
    assert {band.rule_caught for band in run(views).ages} == {None}


def test_a_known_incident_is_scored_and_is_no_false_alert():
    views, when = daily(6, 40), START + 35 * DAY + 15 * HOUR
    intruder = [Pageview(when + n * MINUTE, f"{n}.strange.example", "u2", "other") for n in range(12)]
    incidents = [
        KnownIncident(2, "u2", when, when + MINUTE),
        KnownIncident(3, "u3", START + 30 * DAY, START + 32 * DAY),
        KnownIncident(4, "u4", when, when + HOUR),
    ]
    unaware, aware = run(views + intruder), run(views + intruder, incidents=incidents)
    assert [(one.line, one.sessions, one.earlier, one.caught, one.rule_caught) for one in aware.incidents] == [
        (2, 1, 36, True, True),
        (3, 2, 30, False, None),
        (4, 0, 0, False, None),
    ]
    alerts = [sum(day.alerts for day in result.operation.days) for result in (unaware, aware)]
    assert alerts[0] - alerts[1] == 1
    assert sum(band.sessions for band in aware.ages) == aware.claimed_sessions - 3 == unaware.claimed_sessions - 3


def test_replayed_sessions_keep_their_pages_from_before_the_login_and_their_devices():
    def shown(session):
        return session.id, session.pages, session.pre_login, [(one.ip, one.user_agent) for one in session.devices]

    outputs = Replay(PipelineConfig(), new_scorer(), 0).run(
        [list(Shop(customers=40, attacks=0, campaigns=0).pageviews())]
    )
    sessions = [session for out in outputs for session, _ in out.identifications if session.user]
    assert any(session.pre_login for session in sessions) and any(len(session.devices) > 1 for session in sessions)
    again = [session for session, _ in replay_sessions(sessions, PipelineConfig(), new_scorer())]
    assert sorted(map(shown, again)) == sorted(map(shown, sessions))


def test_polling_is_named_even_if_it_stopped_weeks_before_the_end():
    polls = [Pageview(START + n * 5 * MINUTE, "sync.example/poll", "u1", "laptop") for n in range(3 * 288)]
    assert run(daily(3, 25) + polls).polling == ["sync.example"]  # One client's page may hold its user's name.


def test_the_least_that_is_asked_for_is_enough():
    result = run([*daily(3, 20), Pageview(START, "a.example", "newcomer")])
    assert (result.users, result.users_compared) == (4, 3) and result.takeovers.takeovers > 0


def test_users_who_never_overlap_leave_no_place_for_a_takeover():
    shifts = {"u0": 0, "u1": 30 * DAY, "u2": 60 * DAY}
    views = [view for view in daily(3, 60) if view.user == "u2" or view.time < START + 20 * DAY]
    assert run([replace(view, time=view.time + shifts[view.user]) for view in views]).takeovers is None


@pytest.mark.parametrize(
    ("pageviews", "found"),
    [
        (daily(4, 19), "Users in this log: 4. Sessions of the busiest: 19, 19, 19."),
        (daily(2, 50), "Users in this log: 2. Sessions of the busiest: 50, 50."),
        ([Pageview(START, "a.example", client="cookie")], "No event in this log has a user"),
        ([], "no pageviews"),
    ],
)
def test_too_little_data_says_how_much_is_needed(pageviews, found):
    with pytest.raises(ClickprintError, match=f"needs at least 3 users with 20 sessions each.*{found}"):
        run(pageviews)
