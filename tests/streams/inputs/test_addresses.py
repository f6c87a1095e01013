import json

import pytest

from clickprint.models.time import rfc3339
from clickprint.streams.assess import QuestionParser
from clickprint.streams.inputs.options import InputOptions
from tests.streams.inputs.reading import AT, NOW, TAGGER, body, event, one

SPELLINGS = {
    "192.0.2.7": "192.0.2.7",
    "192.0.2.7:51234": "192.0.2.7",
    "::ffff:192.0.2.7": "192.0.2.7",
    "::ffff:192.0.2.7:443": "192.0.2.7",
    "0:0:0:0:0:FFFF:C000:0207": "192.0.2.7",
    "[::ffff:192.0.2.7]:443": "192.0.2.7",
    "2001:0DB8:0:0:0:0:0:0007": "2001:db8::7",
    "[2001:db8::7]": "2001:db8::7",
    "[2001:db8::7]:443": "2001:db8::7",
    "2001:db8::7:51234": "2001:db8::7",
    "2001:db8::7:443": "2001:db8::7:443",
    "fe80::7%eth0": "fe80::7",
    "[fe80::7%25eth0]:443": "fe80::7",
}
TIME, LOCAL_TIME, URL = rfc3339(AT), "02/Mar/2026:09:15:00 +0000", "https://a.example/b"
# Each way in.
LOGS = [
    ({}, f"timestamp,url,client,ip\n{TIME},{URL},ADDRESS,ADDRESS"),
    ({}, event(client="ADDRESS", ip="ADDRESS").decode()),
    ({"field_map": ("client=src", "ip=src")}, event(src="ADDRESS").decode()),
    ({"format": "nginx"}, f'ADDRESS - ann [{LOCAL_TIME}] "GET /b HTTP/1.1" 200 5'),
    ({"format": "nginx"}, f'10.0.0.1 - ann [{LOCAL_TIME}] "GET /b HTTP/1.1" 200 5 "-" "Lynx" "ADDRESS"'),
    ({"log_format": '$remote_addr [$time_local] "$request"'}, f'ADDRESS [{LOCAL_TIME}] "GET /b HTTP/1.1"'),
    ({"format": "squid"}, f"1772442900.000 5 ADDRESS TCP_MISS/200 5 GET {URL} ann DIRECT/192.0.2.1 text/html"),
    ({"format": "w3c"}, "#Fields: date time c-ip cs-uri-stem\n2026-03-02 09:15:00 ADDRESS /b"),
    ({"format": "cef"}, f"CEF:0|A|B|1|2|Allowed|3|rt=1772442900000 src=ADDRESS request={URL}"),
    ({"format": "aws-elb"}, f'{TIME} lb ADDRESS:80 10.0.0.1:80 0.1 0.1 0.1 200 200 0 5 "GET {URL} HTTP/1.1" "Lynx"'),
    ({"format": "cloudflare"}, json.dumps({"Datetime": TIME, "URL": URL, "SourceIP": "ADDRESS"})),
    ({"format": "zscaler"}, json.dumps({"datetime": TIME, "url": URL, "cip": "ADDRESS"})),
    ({"format": "paloalto"}, f"Generate Time,URL,Source address\n{TIME},{URL},ADDRESS"),
    ({"format": "zeek"}, json.dumps({"ts": TIME, "host": "a.example", "id.orig_h": "ADDRESS"})),
    ({"format": "ecs"}, json.dumps({"@timestamp": TIME, "url.full": URL, "source.ip": "ADDRESS"})),
    ({"format": "segment"}, event(type="page", user=..., anonymousId="ADDRESS", context={"ip": "ADDRESS"}).decode()),
    (
        {"format": "snowplow"},
        json.dumps({"derived_tstamp": TIME, "page_url": URL, "domain_userid": "ADDRESS", "user_ipaddress": "ADDRESS"}),
    ),
]


@pytest.mark.parametrize(("options", "log"), LOGS)
def test_every_format_gives_one_spelling(options, log):
    for given, address in SPELLINGS.items():
        if options.get("format") == "aws-elb" and given not in ("::ffff:192.0.2.7", "[2001:db8::7]"):
            continue  # It adds the port itself.
        parsed = body(log.replace("ADDRESS", given), **options)
        assert [(pageview.client, pageview.ip) for pageview in parsed.pageviews] == [(address, address)], given


@pytest.mark.parametrize(("given", "address"), SPELLINGS.items())
def test_assess_reads_an_address_as_events_do(given, address):
    record = event(user=given, client=given, ip=given)
    for pageview in one(record), QuestionParser(InputOptions(), TAGGER).read(record, NOW):
        assert (pageview.user, pageview.client, pageview.ip) == (address, address, address)


@pytest.mark.parametrize("text", ["laptop:4", "12:34567", "AA:BB:CC:00:11:22", "GA1.2.7:80", "[x]", "a:b:c%d", "1.2.3"])
def test_other_text_is_left_alone(text):
    pageview = one(event(user=text, client=text, ip=text))
    assert (pageview.user, pageview.client, pageview.ip) == (text, text, text)


def test_a_dash_is_no_address():
    assert one(event(ip="-")).ip is None
