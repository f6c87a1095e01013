"""The report's headlines and warnings, in the terminal and on the page alike."""

from html import unescape
from io import StringIO

import pytest
from rich.console import Console

from clickprint.models.evaluation.ages import AgeBand
from clickprint.models.evaluation.identification import IdentificationAccuracy
from clickprint.models.evaluation.operation import Day, Operation
from clickprint.models.evaluation.report import Evaluation
from clickprint.models.evaluation.takeovers import Detection, Point
from clickprint.streams.cli.reports.evaluation import print_tables
from clickprint.streams.cli.reports.evaluation_expectation import expectation
from clickprint.streams.cli.reports.evaluation_page import render_page
from clickprint.streams.cli.reports.evaluation_summary import headlines, warnings


def detection(caught, false_alerts=0.009):
    point = Point(false_alerts, caught / 2, caught)
    return Detection(120, 5000, point, [Point(0, 0, 0), point])


def evaluation(named, takeovers, with_devices=None, users=50, budget=0.01):
    """One session names its user far above one in fifty, as always guessing the busiest user would."""
    shares = {1: 0.3, 3: 0.3, 10: 0.3, None: named}
    naming = [IdentificationAccuracy("ensemble", size, users, share, share) for size, share in shares.items()]
    operation = Operation(0.8, 1, 0.3, 2, {"high": 1, "critical": 0}, 3, [Day("2026-03-02", 9, 8, 1)])
    return Evaluation(9000, 900, 0, users, users, budget, naming, takeovers, with_devices, operation)


def titles(result):
    return [title for title, _ in warnings(result)]


def test_a_good_log_has_no_warning_and_its_headline_says_within_three_sessions():
    result = evaluation(0.8, detection(0.6))
    assert warnings(result) == []
    assert headlines(result)[0] == (
        "60%",
        "of takeovers caught within three sessions by behaviour alone, at 0.9% false alerts",
    )


@pytest.mark.parametrize(
    "takeovers", [None, detection(0.04), detection(0.1, 0.005), detection(0, 0), detection(0.3, 0.1)]
)
def test_noise_is_called_noise_and_has_no_headline_of_accuracy(takeovers):
    result = evaluation(0.04, takeovers)
    assert "noise" in titles(result)[0]
    assert [figure for figure, _ in headlines(result)] == ["2.00", "100%"]


@pytest.mark.parametrize(
    "result", [evaluation(1, None, users=3), evaluation(0.04, detection(0.3)), evaluation(0.5, detection(0.03))]
)
def test_any_real_signal_is_not_noise(result):
    assert "noise" not in str(titles(result))


@pytest.mark.parametrize(("named", "noise"), [(0.1, True), (0.2, False)])
def test_the_papers_methods_must_do_better_to_count(named, noise):
    result = evaluation(0.02, None)
    result.naming.append(IdentificationAccuracy("hamming", None, 50, named, named))
    assert ("noise" in str(titles(result))) == noise


def test_devices_keep_their_headline_where_behaviour_is_noise():
    result = evaluation(0.02, detection(0.03), detection(0.7))
    assert len(titles(result)) == 2 and "noise" in titles(result)[0] and "behaviour alone" in titles(result)[1]
    assert headlines(result)[0][0] == "70%" and "device" in headlines(result)[0][1]


@pytest.mark.parametrize(("false_alerts", "advice"), [(0.011, "may be chance"), (0.02, "lower --budget")])
def test_false_alerts_over_budget_are_remarked_on(false_alerts, advice):
    [(title, explanation)] = warnings(evaluation(0.8, detection(0.6), detection(0.9, false_alerts)))
    assert title == "False alerts are over budget, with the intruder's device." and advice in explanation
    assert warnings(evaluation(0.8, detection(0.6, false_alerts), budget=None)) == []


def test_the_terminal_and_the_page_say_the_same():
    result, terminal = evaluation(0.02, detection(0.05, 0.02), detection(0.7)), StringIO()
    print_tables(result, Console(file=terminal))
    printed, page = " ".join(terminal.getvalue().split()), unescape(render_page(result, ["log"]))
    assert len(warnings(result)) == 3
    for first, rest in warnings(result) + headlines(result):
        assert f"{first} {rest}" in printed and f"<b>{first}</b> {rest}" in page


def test_the_last_sentence_claims_only_what_was_shown():
    result = evaluation(0.8, detection(0.6), detection(0.97))
    result.ages = [AgeBand(1, 1, 90, 0.01, 0.2, 10, 0.1, 1), AgeBand(2, 4, 90, 0.01, 0.2, 30, 0.5, 1)]
    assert expectation(result) == (
        "On traffic like this, expect about 2 false alerts a day, and to catch over 9 in 10 takeovers from another "
        "device within three sessions, about 6 in 10 from the owner's own device, and about 4 in 10 in their first "
        "session on accounts with under 5 sessions."
    )
    noise = evaluation(0.02, detection(0.03))
    noise.operation.alerts_per_day = 0.25
    assert "a false alert about every 4 days, and do not count on catching takeovers" in expectation(noise)


def test_polling_and_false_alerts_on_young_accounts_are_warned_of():
    result = evaluation(0.8, detection(0.6))
    result.polling, result.ages = ["sync.example"], [AgeBand(1, 1, 900, 0.04, None, 0, None, None)]
    assert titles(result) == [
        "Background polling was left out of the sessions.",
        "False alerts are over budget on young accounts.",
    ]
    assert "sync.example" in render_page(result, ["log"])
