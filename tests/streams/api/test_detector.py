from datetime import timedelta
from random import Random

import pytest

from clickprint import ClickprintError, Detector
from clickprint.streams.api.keywords import ACCEPTED, Keywords, settings_from
from clickprint.streams.config import Settings
from tests.streams.api.sample import ROWS, nearly, run, run_replay, view
from tests.workers import final_interests


@pytest.fixture(scope="module")
def whole():
    return run(Detector(), ROWS)


def test_the_records_are_those_of_replay(whole, tmp_path):
    replayed = run_replay(ROWS, tmp_path)
    assert whole.to_dicts("identifications") == nearly(replayed["identifications"])
    assert whole.alerts and whole.to_dicts("alerts") == nearly(replayed["alerts"])
    assert final_interests(whole.to_dicts("interests")) == final_interests(replayed["interests"])


def test_records_have_their_fields_as_attributes(whole):
    for stream in ("identifications", "alerts", "interests"):
        assert all(hasattr(getattr(whole, stream)[0], name) for name in whole.to_dicts(stream)[0])
    alert, document = whole.alerts[0], whole.to_dicts("alerts")[0]
    assert alert.unmapped.evidence[0].values == document["unmapped"]["evidence"][0]["values"]
    assert run(Detector(alert_format="ecs"), ROWS).alerts[0]["@timestamp"].startswith("20")


@pytest.mark.parametrize("size", [1, 7, 500])
def test_cutting_the_input_changes_nothing(whole, size):
    cut = run(Detector(), *(ROWS[at : at + size] for at in range(0, len(ROWS), size)))
    for stream in "identifications", "alerts":
        assert cut.to_dicts(stream) == nearly(whole.to_dicts(stream))
    assert final_interests(cut.to_dicts("interests")) == final_interests(whole.to_dicts("interests"))


def test_a_session_is_returned_by_the_call_that_passes_its_close():
    detector = Detector()
    calls = [view("09:00:00"), view("09:32:00", "bob"), view("09:32:01", "bob"), view("09:33:00", "bob")]
    assert [[one.user for one in detector.process(call).identifications] for call in calls] == [[], [], ["ann"], []]


def test_a_call_may_be_in_any_order(whole):
    assert run(Detector(), Random(0).sample(ROWS, len(ROWS))).identifications == whole.identifications


def test_calls_out_of_order_lose_nothing_silently():
    rows = Random(0).sample(ROWS, len(ROWS))
    results = run(Detector(), *(rows[at : at + 50] for at in range(0, len(rows), 50)))
    latest = {one.session_id: one.pageviews for one in results.identifications}
    assert sum(latest.values()) + len(results.rejected) + results.skipped.total() == len(rows)


def test_the_detector_goes_on_after_a_flush():
    detector = Detector()
    assert len(run(detector, [view("09:00")]).identifications) == 1
    after = run(detector, [view("09:01"), view("09:02")])
    assert (after.rejected, [one.pageviews for one in after.identifications]) == ([], [2])
    assert not detector.flush().identifications


def test_skipped_events_are_counted():
    rows = [view("09:00", id="a"), view("09:00", id="a"), view("09:01", "robot")]
    assert run(Detector(ignore_users="robot"), rows).skipped == {"repeat": 1, "input": 1}


def test_input_that_breaks_off_is_not_taken():
    def broken():
        yield from ROWS * 3
        raise OSError

    detector = Detector()
    with pytest.raises(OSError):
        detector.process(broken())
    assert not detector.flush().identifications


def test_every_setting_has_a_type():
    assert Keywords.__annotations__.keys() == ACCEPTED.keys()


def test_settings_are_parsed_as_flags_are():
    given = {"gap": timedelta(seconds=90), "budget": "2%", "method": "HAMMING", "watchlist": ["a, b", 7], "hold": None}
    expected = Settings(gap=90_000_000, budget=0.02, method="hamming", watchlist=("a", "b", "7"))
    assert settings_from(given) == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"gap": "soon"}, "gap: it is not a duration"),
        ({"gap": "13h"}, "gap: it must be from"),
        ({"budget": 2}, "budget: it must be a share"),
        ({"method": "magic"}, "method: 'magic' is not one of"),
        ({"tags": "absent.tsv"}, "does not exist"),
        ({"timezone": "Mars"}, "no time zone"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(ClickprintError, match=message):
        Detector(**settings)


def test_an_unknown_setting_is_a_type_error():
    with pytest.raises(TypeError, match="no setting 'gaps'"):
        Detector(gaps="30m")
