import pytest

from clickprint.models.time import rfc3339
from tests.streams.inputs.reading import AT, NOW, body, event, one, refusal


@pytest.mark.parametrize(
    "stamp",
    [
        1772442900,
        1772442900.0,
        1772442900000,
        1772442900000000,
        1772442900000000000,
        "1772442900",
        " 1772442900000 ",
        "1772442900,0",
        "2026-03-02T09:15:00Z",
        "2026-03-02t09:15:00z",
        "2026-03-02T14:45:00+05:30",
        "2026-03-02 04:15:00-0500",
        "2026-03-02 10:15:00 +0100",
        "2026-03-02 09:15:00.000 UTC",
        "2026-03-02T10:15:00+01:00[Europe/Paris]",
        "20260302T091500Z",
        "2026-03-02 10:15",
        "2026/3/2 10:15:00",
        "02.03.2026 10:15",
        "2 Mar 2026 10:15",
        "Mon Mar  2 10:15:00 2026",
        "Mon Mar 02 09:15:00 UTC 2026",
        "Mon Mar 02 10:15:00 CET 2026",
        "March 2, 2026 10:15 AM",
        "Mar 2, 2026 @ 10:15:00.000",
        "Mon, 02 Mar 2026 09:15:00 GMT",
        "02/Mar/2026:09:15:00 +0000",
        "02/Mar/2026:09:15 +0000",
    ],
)
def test_spellings(stamp):
    assert one(event(timestamp=stamp), timezone="Europe/Paris").time == AT


@pytest.mark.parametrize("stamp", [1772442900.123456, "2026-03-02T09:15:00.123456789Z", "2026-03-02T09:15:00,123456"])
def test_fractions(stamp):
    assert one(event(timestamp=stamp)).time == AT + 123_456


def test_milliseconds_that_would_pass_for_a_date():
    assert one(event(timestamp="1701011200123")).time == 1_701_011_200_123_000


@pytest.mark.parametrize(
    "stamp", ["soon", "2026-03-02", "2026-02-30T09:15:00", "2026-03-02 09:15 CST", "1.77244E+09", 46083.4, 0, -1, 1e300]
)
def test_what_is_no_time(stamp):
    assert refusal(event(timestamp=stamp)).reason == "bad_time"


@pytest.mark.parametrize("stamp", ["02/03/2026 09:15", "14/03/2026 09:15", "02-03-26 09:15"])
def test_day_and_month_are_never_guessed(stamp):
    rejected = refusal(event(timestamp=stamp))
    assert rejected.reason == "ambiguous_date"
    assert "--date-order" in rejected.detail and stamp in rejected.detail


def test_date_order():
    assert one(event(timestamp="02/03/26 09:15"), date_order="dmy").time == AT
    assert rfc3339(one(event(timestamp="2/3/2026 12:15 AM"), date_order="mdy").time) == "2026-02-03T00:15:00Z"


@pytest.mark.parametrize(
    ("day", "local", "utc"),
    [
        ("2026-03-29", "01:59 03:00", "00:59 01:00"),
        ("2026-10-25", "01:50 02:10 02:50 02:49 02:05 02:55 03:05", "23:50 00:10 00:50 00:49 01:05 01:55 02:05"),
    ],
)
def test_daylight_saving(day, local, utc):
    rows = "".join(f"u,{day} {time},example.com\n" for time in local.split())
    parsed = body("user,timestamp,host\n" + rows, timezone="Europe/Paris")
    assert [rfc3339(pageview.time)[11:16] for pageview in parsed.pageviews] == utc.split()


def test_the_future_starts_after_ten_minutes():
    assert one(event(timestamp=NOW // 1000 + 600_000)).time == NOW + 600_000_000
    assert refusal(event(timestamp=NOW // 1000 + 600_001)).reason == "future"


@pytest.mark.parametrize(
    ("pattern", "stamp"),
    [
        ("%Y%m%d%H%M%S", "20260302101500"),
        ("%Y%m%d%H%M%S", 20260302101500),
        ("%Y%m%d%H%M%S", 1772442900),
        ("%Y-%d-%m %H:%M", "2026-02-03 10:15"),
        ("%d/%m/%y %Hh%M %z", "02/03/26 04h15 -0500"),
        ("%F %T %Z", "2026-03-02 09:15:00 UTC"),
        ("%s", "1772442900"),
    ],
)
@pytest.mark.parametrize("field_map", [(), ("url=url",)])
def test_time_format(pattern, stamp, field_map):
    assert one(event(timestamp=stamp), time_format=pattern, timezone="Europe/Paris", field_map=field_map).time == AT


def test_a_time_that_does_not_fit_its_pattern():
    assert "--time-format" in refusal(event(timestamp="2026-03-14 10:15"), time_format="%Y-%d-%m %H:%M").detail


@pytest.mark.parametrize("field_map", [("timestamp=Day+Hour",), ("date=Day", "time=Hour"), ("timestamp=At (UTC+1)",)])
def test_a_date_and_a_time_are_joined(field_map):
    rows = "Day;Hour;At (UTC+1);user;url\n02.03.2026;10:15;2026-03-02 10:15;u17;a.example"
    assert [view.time for view in body(rows, field_map=field_map, timezone="Europe/Paris").pageviews] == [AT]
