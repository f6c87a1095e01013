"""A few invented records of each format: its name, the lines, their pageviews, and how many are skipped."""

import json

TIME = "2026-03-02T09:15:00Z"
ZEEK_COLUMNS = ("ts", "uid", "id.orig_h", "id.resp_h", "method", "host", "uri", "status_code", "username", "password")
ZEEK_ROWS = [
    '1772442900.000000\tCa1\t192.0.2.10\t198.51.100.4\tGET\texample.com\t/a?q="\t200\tzo\\xc3\\xab\t-',
    "1772442900.000000\tCa2\t192.0.2.10\t198.51.100.4\tGET\t-\t/b\t-\t-\t-",
    "1772442900.000000\tCa3\t192.0.2.10\t198.51.100.4\tGET\texample.com\t/app.js\t200\t-\t-",
]


def segment(**fields):
    page = {"type": "page", "userId": "u17", "anonymousId": "pc", "properties": {"url": "https://example.com/a"}}
    return json.dumps(page | {"timestamp": TIME, "receivedAt": TIME} | fields)


def snowplow(kind="page_view", action="", name="", derived="2026-03-02 09:15:00.000", created=""):
    cells = {3: "2026-03-02 09:15:00.000", 4: created, 5: kind, 12: "u17", 15: "pc", 29: "https://example.com/a?b"}
    cells |= {0: "shop", 30: 'A 5" screen', 54: action, 124: derived, 126: name}
    return "\t".join(cells.get(position, "") for position in range(131))


def _squid(result, request, user="u17", kind="-"):
    return f"1772442900.000     12 192.0.2.10 {result} 512 {request} {user} HIER_DIRECT/198.51.100.4 {kind}"


def _combined(request, status=200, start="192.0.2.10 - u17", end=' "-" "A \\"quoted\\" agent"'):
    return f'{start} [02/Mar/2026:10:15:00 +0100] "{request}" {status} 512{end}'


def _ecs(**fields):
    return json.dumps({"@timestamp": TIME, "user": {"name": "u17"}, "source": {"ip": "192.0.2.10"}} | fields)


SAMPLES = {
    "squid": (
        "squid",
        [
            _squid("TCP_TUNNEL/200", "CONNECT mail.example.org:443"),
            _squid("TCP_MISS/200", "GET http://example.com/a?b", "CORP%5cu18", "text/html"),
            _squid("TCP_MISS/200", "GET http://example.com/", "-"),
            _squid("TCP_MISS/200", "GET http://example.com/pixel", kind="image/gif"),
            _squid("TCP_DENIED/302", "GET http://example.com/"),
            _squid("NONE_NONE/000", "- error:transaction-end-before-headers"),
        ],
        [
            ("mail.example.org", "u17", "192.0.2.10"),
            ("example.com/a", "CORP\\u18", "192.0.2.10"),
            ("example.com", None, "192.0.2.10"),
        ],
        3,
    ),
    "combined": (
        "combined",
        [
            _combined("GET /cart/12?x=1 HTTP/1.1"),
            _combined("POST /pay HTTP/2.0", 302, "shop.example:443 2001:db8::1 - CORP\\x5Cu18"),
            _combined("GET / HTTP/1.0", start="192.0.2.10 - -", end=""),
            _combined("GET /app.js HTTP/1.1"),
            _combined("GET /admin HTTP/1.1", 401),
            _combined("\\x16\\x03\\x01", 400),
        ],
        [
            ("site.invalid/cart/*", "u17", "192.0.2.10"),
            ("shop.example/pay", "CORP\\u18", "2001:db8::1"),
            ("site.invalid", None, "192.0.2.10"),
        ],
        3,
    ),
    "zeek http": (
        "zeek",
        ["#separator \\x09", "#path\thttp", "\t".join(("#fields", *ZEEK_COLUMNS)), *ZEEK_ROWS, "#close\t2026-03-02"],
        [("example.com/a", "zoë", "192.0.2.10"), ("198.51.100.4/b", None, "192.0.2.10")],
        1,
    ),
    "zeek ssl": (
        "zeek",
        ["#fields\tts\tid.orig_h\tserver_name", "1772442900.0\t192.0.2.10\texample.com", "1772442900.0\t192.0.2.10\t-"],
        [("example.com", None, "192.0.2.10")],
        1,
    ),
    "zeek json": (
        "zeek",
        [
            '{"ts": 1772442900.0, "id.orig_h": "192.0.2.10", "server_name": "example.com"}',
            f'{{"ts": "{TIME}", "id.orig_h": "192.0.2.10", "host": "example.com", "uri": "/a"}}',
            '{"ts": 1772442900.0, "id.orig_h": "192.0.2.10", "uri": "/", "resp_mime_types": ["image/png"]}',
        ],
        [("example.com", None, "192.0.2.10"), ("example.com/a", None, "192.0.2.10")],
        1,
    ),
    "segment": (
        "segment",
        [
            segment(),
            segment(type="track", event="Order Completed", context={"page": {"url": "https://shop.example/pay"}}),
            segment(type="screen", name="Home", properties={}, userId=None),
            segment(type="identify"),
        ],
        [
            ("example.com/a", "u17", "pc"),
            ("shop.example/event/order-completed", "u17", "pc"),
            ("site.invalid/screen/home", None, "pc"),
        ],
        1,
    ),
    "segment warehouse": (
        "segment",
        [
            "id,anonymous_id,user_id,received_at,timestamp,url,event,context_user_agent",
            'e1,pc,u17,2026-03-02 09:15:00,2026-03-02 09:15:00,https://example.com/a,,"A, B"',
            "e2,pc,,2026-03-02 09:15:00,,https://example.com/a,signed_up,",
        ],
        [("example.com/a", "u17", "pc"), ("example.com/event/signed_up", None, "pc")],
        0,
    ),
    "snowplow": (
        "snowplow",
        [
            snowplow(),
            snowplow("struct", "add-to-basket"),
            snowplow("unstruct", name="link_click"),
            snowplow("page_ping"),
        ],
        [("example.com" + path, "u17", "pc") for path in ("/a", "/event/add-to-basket", "/event/link_click")],
        1,
    ),
    "ecs": (
        "ecs",
        [
            _ecs(url={"full": "https://example.com/a"}),
            _ecs(**{"url.original": "/b?c", "url.domain": "example.com"}),
            _ecs(tls={"client": {"server_name": "example.com"}}),
            _ecs(url={"full": "https://example.com/"}, event={"type": ["access", "denied"]}),
            _ecs(process={"name": "sshd"}),
        ],
        [("example.com" + path, "u17", "192.0.2.10") for path in ("/a", "/b", "")],
        2,
    ),
}
