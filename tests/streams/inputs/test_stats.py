import pytest

from clickprint.models.errors import ClickprintError
from clickprint.streams.inputs.stats import InputStats
from tests.streams.inputs.reading import event, records
from tests.streams.inputs.samples import SAMPLES

SQUID = SAMPLES["squid"][1][0]


def test_it_warns_at_once_and_again_only_after_a_recovery():
    warnings = []
    stats = InputStats(warnings.append)
    stats.add(records(None, *[SQUID] * 19))
    assert warnings == [stats.alarm] and "20 of 20" in stats.alarm and "--format squid" in stats.alarm
    stats.add(records(*[SQUID] * 50))
    stats.add(records(*[event()] * 50))
    assert (len(warnings), stats.alarm) == (1, None)
    for _ in range(20):
        stats.add(records(event(user=...)))
    assert len(warnings) == 2 and "no_identity" in warnings[1]
    assert [cause.split()[:2] for cause in stats.causes()] == [
        ["69", "bad_json"],
        ["20", "no_identity"],
        ["1", "empty"],
    ]


def test_the_end_is_an_error_only_if_most_were_rejected():
    stats = InputStats(pytest.fail)
    stats.check()
    stats.add(records(event(), SQUID))
    stats.check()
    stats.add(records(SQUID))
    with pytest.raises(ClickprintError, match=r"2 of 3 records were rejected.*--format squid"):
        stats.check()
