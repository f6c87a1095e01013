"""What a format-1 account's spans become."""

from clickprint.models.pipeline.accounts.account import FEWEST_SUMMARIES, Account, SessionSummary
from clickprint.models.pipeline.accounts.format_1 import counted_from_spans
from clickprint.models.sessions.open_session import LONGEST
from clickprint.models.time import DAY, HOUR, MINUTE

GAP = 30 * MINUTE


def summaries(days):
    return [SessionSummary(str(day), "c", day * DAY, day * DAY + HOUR, 5, "match", 0.0, {}) for day in days]


def spans(counted):
    return [(client, one.start, one.end) for client, one in counted.unpack()]


def test_a_whole_list_of_sessions_replaces_the_spans():
    account = Account(
        "ann", enrolled=[(0, 2 * DAY + HOUR)], served=(5 * DAY, 5 * DAY + HOUR), latest=summaries([0, 2, 5])
    )
    assert spans(counted_from_spans(account, GAP)) == [("c", day * DAY, day * DAY + HOUR) for day in (0, 2, 5)]
    assert (account.enrolled, account.served) == ([], None)


def test_a_span_stays_as_far_as_sessions_have_left_the_list():
    days = range(100, 100 + FEWEST_SUMMARIES)
    account = Account("ann", enrolled=[(0, 120 * DAY)], served=(121 * DAY, days[-1] * DAY), latest=summaries(days))
    counted_from_spans(account, GAP)
    assert (account.enrolled, account.served) == ([(0, 100 * DAY + HOUR)], None)


def test_spans_stay_whole_if_an_older_log_came_last():
    enrolled = [(200 * DAY, 300 * DAY + HOUR), (0, 40 * DAY + HOUR)]
    account = Account("ann", enrolled=enrolled.copy(), latest=summaries([*range(290, 301), *range(41)]))
    counted_from_spans(account, GAP)
    assert account.enrolled == enrolled


def test_an_anonymous_client_keeps_its_spans_and_its_closed_sessions():
    closed = [("c", DAY - GAP, DAY + HOUR + GAP), ("c", 2 * DAY - GAP, 2 * DAY + LONGEST)]
    account = Account(enrolled=[(0, HOUR)], served=(DAY, 3 * DAY), closed=closed)
    assert spans(counted_from_spans(account, GAP)) == [("c", DAY, DAY + HOUR), ("c", 2 * DAY, 2 * DAY + LONGEST)]
    assert (account.enrolled, account.served) == ([(0, HOUR)], (DAY, 3 * DAY))
