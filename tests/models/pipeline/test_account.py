"""An account's summaries, most of which are kept packed."""

from random import Random

import pytest
from msgspec import msgpack

from clickprint.models.pipeline.accounts.account import (
    FEWEST_SUMMARIES,
    MOST_SUMMARIES,
    RULING_DAYS,
    Account,
    PackedSummaries,
    SessionSummary,
)
from clickprint.models.time import DAY, HOUR, MINUTE, Calendar


def recorded(ends):
    account = Account("ann")
    for end in ends:
        account.record(summary := SessionSummary(str(end), None, end, end, 1, "enrolling", None, {}), Calendar())
        summary.verdict = "match"
    return msgpack.decode(msgpack.encode(account), type=Account)


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(("step", "count"), [(HOUR, 30), (DAY, 200), (HOUR, 600), (MINUTE, 2200)])
def test_the_latest_are_kept_in_order_and_within_bounds(step, count, shuffled):
    ends = [number * step for number in range(count)]
    account = recorded(Random(1).sample(ends, count) if shuffled else ends)
    assert (
        [one.end for one in account.last(13)] == [one.end for one in account.ending_from(ends[-13], 16)] == ends[-13:]
    )
    kept = [(one.end, one.verdict) for one in account.summaries]
    assert kept == [(end, "match") for end in ends[-len(kept) :]]
    needed = min(count, max(FEWEST_SUMMARIES, RULING_DAYS * DAY // step), MOST_SUMMARIES - 30)
    assert needed <= len(account.summaries) <= min(needed + 50, MOST_SUMMARIES)


@pytest.mark.parametrize("first", [0, 9, 10, 975, 990])
def test_a_few_are_read_without_unpacking_the_rest(first, monkeypatch):
    account, unpacked, unpack = recorded(range(1000)), [], PackedSummaries.unpack
    monkeypatch.setattr(PackedSummaries, "unpack", lambda *given: unpacked.append(given) or unpack(*given))
    assert [one.end for one in account.ending_from(first, 16)] == list(range(first, 1000))[:16]
    assert len(unpacked) <= 3


def test_a_change_to_an_old_one_is_kept():
    account = recorded(range(30))
    account.summaries[3].ruling = "intruder"
    account.record(SessionSummary("new", None, 99, 99, 1, "match", None, {}), Calendar())
    assert account.earlier
    assert account.take_summary("3").ruling == "intruder"
