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


def cef(pairs, name="Web request"):
    return f"CEF:0|Acme\\|Co|Gateway|1.0|200|{name}|3|src=192.0.2.10 {pairs}"


def _palo_alto(kind, action, url):
    start = f"1,2026/03/02 09:15:09,01,{kind},1,2026/03/02 09:15:00,192.0.2.10,198.51.100.4,,,web,corp\\u17"
    return f"{start}{',' * 18}{action},{url},(9999),news,informational"


def _zscaler(**fields):
    usual = {"datetime": "2026-03-02 09:15:00", "ClientIP": "192.0.2.10", "location": "Head%20Office"}
    return json.dumps({"sourcetype": "zscalernss-web", "event": usual | {"action": "Allowed"} | fields})


_EDGE = {
    "EdgeStartTimestamp": 1772442900000000000,
    "ClientIP": "192.0.2.10",
    "ClientRequestHost": "example.com",
    "ClientRequestURI": "/a?b",
    "ClientRequestSource": "eyeball",
}
_GATEWAY = {
    "Datetime": TIME,
    "Email": "u17@corp.example",
    "DeviceID": "pc",
    "SourceIP": "192.0.2.10",
    "HTTPHost": "example.com",
    "URL": "https://example.com/b",
    "Action": "allow",
}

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
        [("example.com/a", None, "192.0.2.10"), ("198.51.100.4/b", None, "192.0.2.10")],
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
    "iis": (
        "w3c",
        [
            "#Software: Microsoft Internet Information Services 10.0",
            "#Fields: date time cs-method cs-uri-stem cs-uri-query cs-username c-ip cs(User-Agent) "
            "sc-status time-taken",
            "2026-03-02 09:15:00 GET /a id=7 CORP\\tom 192.0.2.10 Mozilla/5.0+(X11) 200 15",
            "2026-03-02 09:15:00 GET /a - - 192.0.2.10 - 401 15  ",
            "#Date: 2026-03-02 09:15:00",
            "#Fields: time c-ip cs-host cs-uri-stem X-Forwarded-For time-taken",
            "10:15:00 10.0.0.1 example.com /socket 203.0.113.9,+192.0.2.10:51234 3600000",
        ],
        [("site.invalid/a", "CORP\\tom", "192.0.2.10"), ("example.com/socket", None, "192.0.2.10")],
        1,
    ),
    "cloudfront": (
        "w3c",
        [
            "#Version: 1.0",
            "#Fields: date time c-ip cs-method cs(Host) cs-uri-stem cs(User-Agent) "
            "x-host-header time-taken sc-content-type",
            "2026-03-02\t09:15:00\t192.0.2.10\tGET\td1.cdn.example\t/a\tA%20B\texample.com\t0.002\ttext/html",
            "2026-03-02\t09:15:00\t192.0.2.10\tGET\td1.cdn.example\t/b\tA%20B\texample.com\t0.002\timage/png",
        ],
        [("example.com/a", None, "192.0.2.10")],
        1,
    ),
    "cef": (
        "cef",
        [
            cef(r"rt=1772442900000 suser=CORP\\nick request=https://example.com/a?b\=c d\=e act=allowed"),
            cef("rt=Mar 02 2026 10:15:00.000 GMT+01:00 suser=Ann Lee dhost=example.com request=/b?suser=x"),
            cef("start=Mar 02 09:15:00 dhost=example.com app=HTTPS"),
            cef("rt=1772442900000 request=example.com act=block-url"),
            cef("rt=1772442900000 request=example.com", name="Request denied"),
            cef("rt=1772442900000 suser=u17 dhost=db1.example.com", name="Login"),
        ],
        [
            ("example.com/a", "CORP\\nick", "192.0.2.10"),
            ("example.com/b", "Ann Lee", "192.0.2.10"),
            ("example.com", None, "192.0.2.10"),
        ],
        3,
    ),
    "aws": (
        "aws-elb",
        [
            "h2 2026-03-02T11:00:00.000000Z app/web/1 2001:db8::1:2817 10.0.0.1:80 0.000 0.001 0.000 200 200 34 366 "
            '"GET https://example.com:443/a HTTP/2.0" "Lynx" AES TLSv1.3 arn:x "Root=1" "example.com" "-" 0 '
            '2026-03-02T09:15:00.000000Z "forward" "-" "-"',
            f'{TIME} web 192.0.2.10:2817 - -1 -1 -1 403 - 0 0 "GET http://example.com:80/b HTTP/1.1" "Lynx" - -',
            f'{TIME} web 192.0.2.10:2817 10.0.0.1:80 0.1 0.1 0.1 - - 57 502 "- - - " "-" - -',
            f'{TIME} web 192.0.2.10:2817 10.0.0.1:80 0.1 0.1 0.1 200 200 0 9 "GET http://example.com:80/b HTTP/1.1"',
        ],
        [("example.com/a", None, "2001:db8::1"), ("example.com/b", None, "192.0.2.10")],
        2,
    ),
    "palo alto": (
        "paloalto",
        [
            "1,2026/03/02 09:15:00,01,SYSTEM,general,1,2026/03/02 09:15:00,,general",
            _palo_alto("TRAFFIC,end", "allow", "6200"),
            _palo_alto("THREAT,virus", "alert", '"setup.exe"'),
            _palo_alto("THREAT,url", "block-url", '"example.com/b"'),
            _palo_alto("THREAT,url", "alert", '"example.com/a?b,c"'),
        ],
        [("example.com/a", "corp\\u17", "192.0.2.10")],
        4,
    ),
    "palo alto export": (
        "paloalto",
        [
            "Domain,Receive Time,Type,Threat/Content Type,Generate Time,Source address,Source User,Action,URL/Filename",
            '1,2026/03/02 09:15:09,THREAT,url,2026/03/02 09:15:00,192.0.2.10,u17,alert,"example.com/a"',
        ],
        [("example.com/a", "u17", "192.0.2.10")],
        0,
    ),
    "zscaler": (
        "zscaler",
        [
            _zscaler(user="CORP%5Cu17", url="example.com/a"),
            _zscaler(user="Head%20Office", url="example.com:443"),
            _zscaler(user="u17", url="example.com/b", action="Blocked"),
            _zscaler(user="u17"),
        ],
        [("example.com/a", "CORP\\u17", "192.0.2.10"), ("example.com", None, "192.0.2.10")],
        2,
    ),
    "cloudflare": (
        "cloudflare",
        [
            json.dumps(_EDGE),
            json.dumps(_EDGE | {"ClientRequestSource": "edgeWorkerFetch"}),
            json.dumps(_GATEWAY),
            json.dumps(_GATEWAY | {"Email": "non_identity@corp.cloudflareaccess.com", "DeviceID": ""}),
            json.dumps(_GATEWAY | {"Action": "block"}),
        ],
        [
            ("example.com/a", None, "192.0.2.10"),
            ("example.com/b", "u17@corp.example", "pc"),
            ("example.com/b", None, "192.0.2.10"),
        ],
        2,
    ),
}
