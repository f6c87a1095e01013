import json
from pathlib import Path

import pytest

from clickprint.streams.inputs.files import read_files
from clickprint.streams.inputs.formats.registry import FORMATS
from clickprint.streams.jobs.send.sender import encoded
from tests.streams.inputs.reading import AT, NOW, body, event, one, parser, records, refusal, seen
from tests.streams.inputs.samples import SAMPLES, TIME, ZEEK_COLUMNS, ZEEK_ROWS, segment, snowplow

SHARED = Path(__file__).parents[4] / "shared/data/formats"


@pytest.mark.parametrize("name", SAMPLES)
def test_files_bodies_and_records_agree(name, tmp_path):
    format, lines, expected, skipped = SAMPLES[name]
    (tmp_path / "log").write_text("\n".join(lines) + "\n")
    [from_file] = read_files([tmp_path / "log"], parser(format=format), NOW)
    from_body, from_records = body("\n".join(lines), format=format), records(*lines, format=format)
    assert seen(from_file) == seen(from_body) == seen(from_records) == [(TIME, *rest) for rest in expected]
    assert from_file.skipped == from_body.skipped == skipped
    assert from_records.skipped == len(lines) - len(expected)


@pytest.mark.parametrize("name", SAMPLES)
def test_the_wrong_format_is_named(name):
    format, lines, _, _ = SAMPLES[name]
    assert f"use --format {format}." in body("\n".join(lines)).rejected[-1].detail


@pytest.mark.parametrize("name", SAMPLES)
def test_a_body_may_state_its_format(name):
    format, lines, expected, _ = SAMPLES[name]
    assert len(parser(field_map=("user=a",)).body("\n".join(lines).encode(), NOW, format).pageviews) == len(expected)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("options", [{}, {"field_map": ("user=client", "url=a.b"), "columns": ("a", "b")}])
def test_what_send_writes_is_read_in_any_format(format, options):
    record = event(url="a.example/x.js/y.png/", timestamp=1772442900.123456, client="pc", tags=["t"], id="e", ip="::1")
    assert one(encoded([one(record)])[0], format=format, **options) == one(record)


@pytest.mark.parametrize("format", FORMATS)
def test_the_contract_is_read_in_any_format(format):
    assert one(event(), format=format) == one(event())


def test_rows_with_no_header_need_columns():
    assert "--columns" in refusal("u17;2026-03-02 09:15;example.com").detail
    assert one("u17;2026-03-02 09:15;example.com/a,b,c", columns=("user", "timestamp", "url")).time == AT
    assert one(ZEEK_ROWS[0], format="zeek", columns=ZEEK_COLUMNS).page == "example.com/a"


def test_a_header_belongs_to_its_source():
    reading = parser()
    assert reading.records([b"user,timestamp,host"], [0], "a", NOW).skipped == 1
    assert reading.records([b"u,1772442900,example.com\n"], [1], "a", NOW).pageviews[0].page == "example.com"
    assert reading.records([b"u,1772442900,example.com\n"], [1], "b", NOW).rejected[0].reason == "no_header"


def test_field_map():
    field_map = ("timestamp=meta.at", "url=hits.0.path", "host=http.host", "user=actor.mail|actor.id", "status=code")
    record = {"meta": {"at": AT // 1000}, "hits": [{"path": "/a"}], "http.host": "b.example", "actor": {"id": 7}}
    parsed = records(json.dumps(record | {"client": "pc"}), json.dumps(record | {"code": 403}), field_map=field_map)
    assert (seen(parsed), parsed.skipped) == ([(TIME, "b.example/a", "7", "pc")], 1)


def test_field_map_of_columns():
    parsed = body(f"When;Who;Site\n{TIME};u17;a.example\n", field_map=("timestamp=when", "user=who", "url=site"))
    assert seen(parsed) == [(TIME, "a.example", "u17", None)]


def test_field_map_changes_one_field_of_a_format():
    assert (
        one(
            segment(context={"traits": {"name": "ann"}}), format="segment", field_map=("user=context.traits.name",)
        ).user
        == "ann"
    )
    assert one(SAMPLES["squid"][1][0], format="squid", field_map=("user=client",)).user == "192.0.2.10"


def test_a_segment_batch():
    messages = [json.loads(segment()), 7, {"type": "identify"}, json.loads(segment(userId="u18"))]
    parsed = records(json.dumps({"batch": messages, "context": {"ip": "192.0.2.9"}}), format="segment")
    assert [(p.user, p.ip) for p in parsed.pageviews] == [("u17", "192.0.2.9"), ("u18", "192.0.2.9")]
    assert ([rejected.reason for rejected in parsed.rejected], parsed.skipped) == (["wrong_type"], 1)


@pytest.mark.parametrize(
    "wrong", ["2031-01-01T00:00:00Z", "2026-03-02T08:55:00Z", "1970-01-01T00:00:09Z", "Invalid Date"]
)
def test_a_wrong_client_clock_gives_way_to_the_servers(wrong):
    assert one(segment(timestamp=wrong, sentAt=wrong), format="segment").time == AT
    assert one(segment(timestamp=wrong, originalTimestamp=wrong, sentAt=wrong), format="segment").time == AT
    assert one(snowplow(derived=wrong, created=wrong), format="snowplow").time == AT


def test_an_event_that_waited_offline_keeps_its_age():
    record = segment(timestamp=None, originalTimestamp="2031-01-01T00:00:00Z", sentAt="2031-01-01T01:00:00Z")
    assert one(record, format="segment").time == AT - 3_600_000_000


@pytest.mark.parametrize(("stamp", "ingested"), [("2031-01-01T00:00:00Z", TIME), (TIME, "2026-04-01T00:00:00Z")])
def test_ecs_is_no_later_than_its_ingestion(stamp, ingested):
    record = {"@timestamp": stamp, "event": {"ingested": ingested}, "url.full": "a.example", "user.id": 1}
    assert one(json.dumps(record), format="ecs").time == AT


def test_trackers_write_utc_whatever_the_time_zone():
    assert one(snowplow(), format="snowplow", timezone="Asia/Tokyo").time == AT


@pytest.mark.parametrize(
    ("name", "format", "pageviews", "skipped"),
    [
        ("apache_combined.log", "combined", 557, 443),
        ("segment_page.json", "segment", 1, 0),
        ("segment_pages_warehouse.csv", "segment", 1, 0),
        ("snowplow_enriched.tsv", "snowplow", 1, 0),
        ("squid_access.log", "squid", 3, 3),
        ("zeek_http.tsv.log", "zeek", 0, 14),
        ("zeek_ssl.json.log", "zeek", 0, 2),
    ],
)
def test_real_samples(name, format, pageviews, skipped):
    if not (SHARED / name).exists():
        pytest.skip(f"../shared/data/formats/{name} is absent")
    parsed = body((SHARED / name).read_bytes(), format=format)
    assert (len(seen(parsed)), parsed.skipped) == (pageviews, skipped)
