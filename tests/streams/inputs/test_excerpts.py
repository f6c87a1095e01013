"""A rejected record shows no query, credential or sensitive site, however it is broken."""

import json

import pytest

from tests.streams.inputs.reading import body, event, one, parser, refusal

URL = "https://ann:hunter@example.com/reset/hunter?q=hunter hunter#hunter"
HEADER = "timestamp,password,url,user,tags\n"
LEAKY = [
    event(timestamp="soon", url=URL),
    event(timestamp="soon", url=URL).replace(b"/", b"\\/").replace(b"?", b"\\u003f"),
    event(timestamp="soon", url="https://hunter.x:12/hunter@example.com/"),
    event(timestamp="soon", url="example.com/a;sid=hunter/hunter%40example.org/hunter123"),
    event(timestamp="soon", password="hunter", headers={"Authorization": "Bearer hunter", "Cookie": ["hunter"]}),
    event(timestamp="soon", cookies={"user": "hunter", "hunter": 1}),
    event(timestamp="soon", properties={"search": "hunter", "referrer": URL, "note": json.dumps({"user": "hunter"})}),
    event(timestamp="token=hunter", user="ann:hunter"),
    event(timestamp="soon", url="https://www.lakeside.example/hunter"),
    event(timestamp="soon", url="https://archive.example/lakeside.example/"),
    b'{"tags": ["health"], "url": "hunter.example/"}',
    b"{'url': '" + URL.encode() + b"', 'password': 'hunter'}",
    b'  "hunter",',
    f"1772442900.000 1 192.0.2.1 TCP_MISS/200 5 GET {URL} u17 HIER_NONE/- -".encode(),
    b"1772442900.000 1 192.0.2.1 TCP_TUNNEL/200 5 CONNECT lakeside.example:443 u17 HIER_NONE/- -",
    b'192.0.2.1 - - [02/Mar/2026:09:15:00 +0000] "GET /?hunter HTTP/1.1" 200 5 "http://lakeside.example/" "-"',
    b"Authorization: Basic hunter",
    b"login failed, password hunter",
    b"1772442900.0\tCa1\t192.0.2.1\tlakeside.example\tann\thunter\tq=hunter",
    f"soon,hunter,{URL},u17,".encode(),
    b"soon,hunter,hunter.example,,health",
]


@pytest.mark.parametrize("record", LEAKY, ids=range(len(LEAKY)))
@pytest.mark.parametrize("header", ["", HEADER])
def test_nothing_leaks_wherever_the_record_is_cut(record, header):
    assert body(header.encode() + record).rejected
    for end in range(1, len(record) + 1):
        if b"health" in record and b"health" not in record[:end]:
            continue  # Nothing says any more that the site is sensitive.
        for rejected in body(header.encode() + record[:end]).rejected:
            shown = rejected.detail + rejected.input
            assert "hunt" not in shown and "lakeside.example" not in shown, record[:end]


def test_a_row_that_lost_a_column_shows_no_password():
    [rejected] = body(HEADER + "hunter2,example.com,u17").rejected
    assert "hunt" not in rejected.detail + rejected.input


def test_enough_is_shown_to_find_the_fault():
    rejected = refusal(event(timestamp="soon", url="https://example.com/a?b", who="x"))
    assert rejected.input == '{"timestamp": "soon", "url": "example.com/a", "user": "u17", "who": "…"}'
    assert body(HEADER + "soon,x,example.com/a?b,u17,").rejected[0].input == "soon,…,example.com/a,u17,"
    assert refusal(b"this is not json").input == "this is not json"


@pytest.mark.parametrize(
    ("fields", "url"), [({}, "example.com/a"), ({"url": "lakeside.example/a"}, "…"), ({"tags": ["health"]}, "…")]
)
def test_excerpt_of_a_pageview(fields, url):
    excerpt = json.loads(parser().excerpt(one(event(**fields))))
    assert excerpt == {"timestamp": "2026-03-02T09:15:00Z", "user": "u17", "client": None, "url": url}
