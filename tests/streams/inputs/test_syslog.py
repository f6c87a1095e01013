import pytest

from clickprint.models.time import rfc3339
from tests.streams.inputs.reading import AT, body, event, one, parser, records, seen
from tests.streams.inputs.samples import SAMPLES, TIME, cef

HEADERS = [
    "<190>Mar  2 09:15:00 web1 nginx: ",
    "<190>Mar 12 09:15:00 squid[77]: ",
    "<14>Mar 02 2026 09:15:00 10.0.0.5 (squid-1)[77]: ",
    "<14>2026-03-02T09:15:00Z web1 docker/3f2b[9]: ",
    "<14>",
    "<14>1 2026-03-02T10:15:00.003+01:00 web1 nginx 77 - - ",
    '<14>1 - web1 nginx - ID7 [origin ip="10.0.0.5" note="a \\"b\\] c"][meta x="1"] \ufeff',
    "412 <14>1 - - - - - - ",
    "Mar  2 09:15:00 web1 nginx: ",
    "Mar  2 09:15:00 web1 ",
    "2026-03-02T09:15:00.123456+00:00 web1 nginx[77]: ",
]


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize("name", SAMPLES)
def test_any_format_in_any_header(name, header):
    format, lines, expected, _ = SAMPLES[name]
    wrapped = [header + line for line in lines]
    assert seen(records(*wrapped, format=format)) == seen(body("\n".join(wrapped), format=format))
    assert seen(records(*wrapped, format=format)) == [(TIME, *rest) for rest in expected]


@pytest.mark.parametrize("header", HEADERS)
def test_pageviews_and_rows_in_any_header(header):
    assert one(header + event().decode()) == one(event())
    parsed = records(*[f"{header}u17,{TIME},a.example"] * 2, columns=("user", "timestamp", "url"))
    assert seen(parsed) == [(TIME, "a.example", "u17", None)] * 2


@pytest.mark.parametrize("start", ["Mar  2 09:15:00 2026", "Mar 2 2026 09:15:00 AM", TIME])
@pytest.mark.parametrize("separator", [",", " , ", "\t"])
def test_a_row_that_starts_with_a_time_is_no_syslog(start, separator):
    assert one(separator.join([start, "u17", "a.example"]), columns=("timestamp", "user", "url")).time == AT


def test_a_record_with_no_time_has_the_headers():
    record = cef("request=a.example")
    assert one("<14>1 2026-03-02T10:15:00+01:00 gw - - - - " + record, format="cef").time == AT
    assert one("Mar  2 10:15:00 gw " + record, format="cef", timezone="Europe/Paris").time == AT


@pytest.mark.parametrize(
    ("day", "date"), [("Dec 31", "2025-12-31"), ("Mar  2", "2026-03-02"), ("Feb 29", "2024-02-29")]
)
def test_a_missing_year_is_the_last_that_had_that_day(day, date):
    [pageview] = parser(format="cef").body(f"{day} 09:00:00 gw {cef('request=a.example')}".encode(), AT).pageviews
    assert rfc3339(pageview.time).startswith(date)
