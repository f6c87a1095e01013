"""Segment, RudderStack and Snowplow."""

import json

import pytest

from tests.streams.inputs.reading import AT, body, one, records, refusal
from tests.streams.inputs.samples import TIME, segment

LATER = "2026-03-20T12:00:00Z"
ZEROS = "00000000-0000-0000-0000-000000000000"
ON_PAGE = {"page": {"url": "https://shop.example/pay"}}


def snowplow(**fields):
    usual = {"event": "page_view", "user_id": "u17", "page_url": "https://a.example/", "collector_tstamp": TIME}
    return json.dumps(usual | fields)


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"originalTimestamp": TIME},
        {"sentAt": LATER},
        {"originalTimestamp": LATER, "sentAt": LATER},
        {"timestamp": None, "originalTimestamp": TIME},
    ],
)
def test_an_import_keeps_its_times(fields):
    assert one(segment(receivedAt=LATER, **fields), format="segment").time == AT


@pytest.mark.parametrize("wrong", ["2031-01-01T00:00:00Z", "1970-01-01T00:00:09Z", "Invalid Date"])
def test_an_impossible_time_gives_way_to_the_arrival(wrong):
    assert one(segment(timestamp=wrong), format="segment").time == AT
    assert one(snowplow(true_tstamp=wrong), format="snowplow").time == AT


@pytest.mark.parametrize("field", ["true_tstamp", "derived_tstamp"])
def test_snowplows_true_time(field):
    late = dict.fromkeys(("collector_tstamp", "dvce_created_tstamp", "dvce_sent_tstamp"), LATER)
    assert one(snowplow(**late, **{field: TIME}), format="snowplow").time == AT


@pytest.mark.parametrize(
    ("message", "row", "page"),
    [
        (
            {"type": "track", "event": "Order Completed", "context": ON_PAGE, "properties": {"url": "b.example/x"}},
            {"event": "order_completed", "event_text": "Order Completed", "context_page_url": "shop.example/pay"}
            | {"url": "b.example/x", "type": "premium"},
            "shop.example/event/order-completed",
        ),
        ({"type": "screen", "name": "Home", "properties": {}}, {"name": "Home"}, "site.invalid/screen/home"),
        (
            {"context": ON_PAGE, "name": "Cart", "properties": {"url": "https://shop.example/cart"}},
            {"context_page_url": "https://shop.example/pay", "name": "Cart", "url": "https://shop.example/cart"},
            "shop.example/cart",
        ),
        (
            {"context": ON_PAGE, "properties": {"url": "/cart"}},
            {"context_page_url": "https://shop.example/pay", "url": "/cart"},
            "shop.example/cart",
        ),
        (
            {"context": {"page": {"url": "https://a.example/#/bills"}}, "properties": {"url": "https://a.example/"}},
            {"context_page_url": "https://a.example/#/bills", "url": "https://a.example/"},
            "a.example/bills",
        ),
    ],
)
def test_the_warehouse_and_the_stream_give_the_same_pageview(message, row, page):
    row = {"user_id": "u17", "anonymous_id": "pc", "timestamp": TIME, "received_at": TIME} | row
    streamed = one(segment(**message), format="segment")
    [from_csv] = body(",".join(row).upper() + "\n" + ",".join(row.values()), format="segment").pageviews
    from_csv.offset = 0
    assert streamed == from_csv == one(json.dumps(row), format="segment") and streamed.page == page


@pytest.mark.parametrize(
    ("fields", "skipped"),
    [
        ({"channel": "server"}, 1),
        ({"context": {"library": {"name": "analytics-ruby"}}}, 1),
        ({"context": {"library": {"name": "@segment/analytics-node"}, "userAgent": "node"}}, 1),
        ({"context": {"active": False}}, 1),
        ({"event": "Segment Consent Preference Updated", "context": ON_PAGE}, 1),
        ({"event": "Application Backgrounded"}, 1),
        ({"channel": "server", "context": ON_PAGE}, 0),
        ({"channel": "server", "context": {"library": {"name": "analytics-ios"}, "device": {"id": "p"}}}, 0),
        ({"channel": "server", "type": "page"}, 0),
        ({"context": {"library": {"name": "RudderLabs JavaScript SDK"}}}, 0),
    ],
)
def test_only_what_a_person_did_counts(fields, skipped):
    parsed = records(segment(**{"type": "track", "event": "Order Shipped"} | fields), format="segment")
    assert (len(parsed.pageviews), parsed.skipped) == (1 - skipped, skipped)


@pytest.mark.parametrize(
    "fields",
    [
        *({"event_name": name} for name in ("consent_preferences", "cmp_visible", "consent_granted", "ping_event")),
        {"event_name": "order_shipped", "platform": "srv"},
    ],
)
def test_snowplows_noise(fields):
    assert records(snowplow(event="unstruct", **fields), format="snowplow").skipped == 1


def test_rudderstacks_address():
    assert one(segment(request_ip="192.0.2.7"), format="rudderstack").ip == "192.0.2.7"
    assert one(segment(request_ip="10.0.0.1", context={"ip": "192.0.2.8"}), format="segment").ip == "192.0.2.8"


def test_a_placeholder_is_no_client():
    assert one(snowplow(network_userid=ZEROS), format="snowplow").client is None
    assert one(snowplow(domain_userid=ZEROS, network_userid="pc"), format="snowplow").client == "pc"
    assert refusal(snowplow(user_id=None, network_userid=ZEROS), format="snowplow").reason == "no_identity"
    assert one(segment(anonymousId=None, context={"device": {"id": ZEROS}}), format="segment").client is None


def test_snowplows_screens_as_tsv_and_json():
    def described(schema, data):
        return {"schema": f"iglu:com.snowplowanalytics.{schema}/jsonschema/1-0-0", "data": data}

    screen = described("snowplow/unstruct_event", described("mobile/screen_view", {"name": "My Basket"}))
    contexts = described("snowplow/contexts", [described("snowplow/client_session", {"userId": "phone"})])
    cells = {3: TIME, 5: "unstruct", 17: "new", 52: json.dumps(contexts), 58: json.dumps(screen), 126: "screen_view"}
    from_tsv = one("\t".join(cells.get(position, "") for position in range(131)), format="snowplow")
    flattened = {
        "unstruct_event_com_snowplowanalytics_mobile_screen_view_1": {"name": "My Basket"},
        "contexts_com_snowplowanalytics_snowplow_client_session_1": [{"userId": "phone"}],
    }
    record = snowplow(event="unstruct", event_name="screen_view", page_url=None, user_id=None, **flattened)
    assert from_tsv == one(record, format="snowplow")
    assert (from_tsv.page, from_tsv.client) == ("site.invalid/screen/my-basket", "phone")
