"""Lines of web servers and proxies: whose request it was, and when."""

import json

import pytest

from tests.streams.inputs.reading import AT, one, records, refusal, seen
from tests.streams.inputs.samples import TIME, ZEEK_COLUMNS, ZEEK_ROWS


def line(start, end=""):
    return f'{start} [02/Mar/2026:09:15:00 +0000] "GET /a HTTP/1.1" 200 512 "-" "Lynx"{end}'


@pytest.mark.parametrize(
    ("start", "end", "user", "client"),
    [
        ("192.0.2.7 - ann", "", "ann", "192.0.2.7"),
        ("pc7.example.net ident ann", "", "ann", "pc7.example.net"),
        ("192.0.2.7:51234 - -", "", None, "192.0.2.7"),
        ("[2001:db8::7]:51234 - -", "", None, "2001:db8::7"),
        ("::1 - ann", "", "ann", "::1"),
        ("- - ann", "", "ann", None),
        ('192.0.2.7 - ""', "", None, "192.0.2.7"),
        ("192.0.2.7 - Zo\\xC3\\xAB O'Neil", "", "Zoë O'Neil", "192.0.2.7"),
        ("192.0.2.7 - CORP\\\\tom", "", "CORP\\tom", "192.0.2.7"),
        ("192.0.2.7 - CORP\\tom", "", "CORP\\tom", "192.0.2.7"),
        ("203.0.113.9, 192.0.2.7, 10.0.0.1 - ann", "", "ann", "192.0.2.7"),
        ("2001:db8::7,fd00::1 - ann", "", "ann", "2001:db8::7"),
        ("unknown, 192.0.2.7 - ann", "", "ann", "192.0.2.7"),
        ('"192.0.2.7, 127.0.0.1" - ann', "", "ann", "192.0.2.7"),
        ("10.1.2.3, 10.0.0.1 - ann", "", "ann", "10.1.2.3"),
        ("10.0.0.1 192.0.2.7 - ann", "", "ann", "192.0.2.7"),
        ("192.0.2.7, 10.0.0.2 10.0.0.1 - ann", "", "ann", "192.0.2.7"),
        ("10.0.0.1 (192.0.2.7) - ann", "", "ann", "192.0.2.7"),
        ("192.0.2.7 - - -", "", None, "192.0.2.7"),
        ("- 192.0.2.7 - ann", "", "ann", "192.0.2.7"),
        ("10.0.0.1 - -", ' "203.0.113.9, 192.0.2.7, 172.16.0.4"', None, "192.0.2.7"),
        ("unix: - -", ' 0.003 "192.0.2.7:4711"', None, "192.0.2.7"),
        ("10.0.0.1 - -", ' "::ffff:192.0.2.7"', None, "192.0.2.7"),
        ("10.0.0.1 - -", ' "-" "10.0.0.9:8080"', None, "10.0.0.1"),
        ("192.0.2.7 - -", ' "203.0.113.9"', None, "192.0.2.7"),  # No balancer vouches for it.
    ],
)
def test_who_asked(start, end, user, client):
    pageview = one(line(start, end), format="nginx")
    assert (pageview.page, pageview.user, pageview.client, pageview.ip) == ("site.invalid/a", user, client, client)


@pytest.mark.parametrize(
    ("start", "host", "client"),
    [
        ("shop.example 192.0.2.7", "shop.example", "192.0.2.7"),
        ("shop.example:443 pc7.example.net", "shop.example", "pc7.example.net"),
        ("shop.example:443 192.0.2.7, 10.0.0.1", "shop.example", "192.0.2.7"),
        ("198.51.100.1:80 192.0.2.7", "198.51.100.1", "192.0.2.7"),
        ("_ 192.0.2.7", "site.invalid", "192.0.2.7"),
    ],
)
def test_a_virtual_host_comes_first(start, host, client):
    assert seen(records(line(start + " - ann"), format="apache")) == [(TIME, host + "/a", "ann", client)]


@pytest.mark.parametrize(
    "start",
    [
        "192.0.2.7 - ann shop.example",
        "192.0.2.7 - ann 0.003",
        "192.0.2.7 - ann -",
        "192.0.2.7 - - 0.003",
        "192.0.2.7 - - 1234",
        "192.0.2.7 - - shop.example:443",
        "192.0.2.7 shop.example - ann",
        "10.0.0.1 - 192.0.2.7",
        "10.0.0.1 - - 192.0.2.7",
        "10.0.0.1 - 192.0.2.7,10.0.0.2",
        "10.0.0.1 10.1.2.3 - ann",
        "203.0.113.9 192.0.2.7 - ann",
        "access.log:192.0.2.7 - ann",
        "web1 | 192.0.2.7 - ann",
        "2026-03-02 09:15:00 192.0.2.7 - ann",
    ],
)
def test_an_extra_field_never_becomes_a_user_or_a_client(start):
    rejected = refusal(line(start), format="nginx")
    assert rejected.reason == "bad_line" and "--log-format" in rejected.detail


def test_trusted_proxies():
    lines = line("203.0.113.9 - -", ' "192.0.2.7, 203.0.113.8"'), line("203.0.113.9 192.0.2.7 - -")
    parsed = records(*lines, format="nginx", trusted_proxies=("203.0.113.0/24",), field_map=("user=client",))
    assert seen(parsed) == [(TIME, "site.invalid/a", "192.0.2.7", "192.0.2.7")] * 2


def squid(end, elapsed, user="ann", hierarchy="HIER_DIRECT/198.51.100.4"):
    return f"{end} {elapsed:6} 192.0.2.7 TCP_TUNNEL/200 5 CONNECT a.example:443 {user} {hierarchy} -"


def test_a_tunnel_is_dated_at_its_start():
    assert one(squid("1772460900.250", 18_000_250), format="squid").time == AT
    document = {"@timestamp": 1772460900, "event": {"duration": 18_000 * 10**9}, "url.original": "a.example:443"}
    assert one(json.dumps(document | {"squid.result_code": "TCP_TUNNEL", "user.id": 1}), format="ecs").time == AT


@pytest.mark.parametrize("user", ["CORP\\\\ann", "CORP%5cann", "CORP\\ann"])
@pytest.mark.parametrize("hierarchy", ["DEFAULT_PARENT/", "-/-"])
def test_squids_users_and_its_imitators(user, hierarchy):
    assert one(squid("1772442900.000", 0, user, hierarchy), format="squid").user == "CORP\\ann"


def test_zeeks_username_is_a_user_only_if_mapped():
    assert one(ZEEK_ROWS[0], format="zeek", columns=ZEEK_COLUMNS).user is None
    assert one(ZEEK_ROWS[0], format="zeek", columns=ZEEK_COLUMNS, field_map=("user=username",)).user == "zoë"


def ecs(**fields):
    return json.dumps({"@timestamp": TIME, "source": {"ip": "192.0.2.7"}, "url": {"full": "a.example/a"}} | fields)


@pytest.mark.parametrize(
    ("fields", "client"),
    [
        ({"device": {"id": "pc"}}, "pc"),
        ({"device": {"id": "0"}}, "192.0.2.7"),
        ({"device.id": "00000000-0000-0000-0000-000000000000"}, "192.0.2.7"),
        ({"device": {"id": "X1100AB"}, "observer": {"type": "firewall"}}, "192.0.2.7"),
        ({"source.ip": "10.0.0.1", "source": {}, "network": {"forwarded_ip": "192.0.2.8"}}, "192.0.2.8"),
    ],
)
def test_ecs_clients(fields, client):
    assert one(ecs(**fields), format="ecs").client == client


@pytest.mark.parametrize(
    ("fields", "skipped"),
    [
        *(({"event": {"action": action}}, 1) for action in ("Blocked", "drop", "dropped", "block-url", "reset-both")),
        *(({"event": {"action": action}}, 0) for action in ("pass", "dropbox-open", "unblocked", "password-reset")),
        ({"squid": {"result_code": "TCP_DENIED_ABORTED"}}, 1),
        ({"squid": {"status_code": 407}}, 1),
    ],
)
def test_ecs_denials(fields, skipped):
    parsed = records(ecs(**fields), format="ecs")
    assert (len(seen(parsed)), parsed.skipped) == (1 - skipped, skipped)


def test_ecs_as_elasticsearch_exports_it():
    hit = {"_id": "1", "_source": json.loads(ecs(url={"domain": "a.example", "path": "/", "fragment": "/orders"}))}
    parsed = records(json.dumps(hit), json.dumps({"hits": {"hits": [hit, hit]}}), format="ecs")
    assert seen(parsed) == [(TIME, "a.example/orders", None, "192.0.2.7")] * 3


def test_a_mapped_log_of_requests():
    def mapped(request, **more):
        return json.dumps({"at": TIME, "request": request, "from": "192.0.2.7, 10.0.0.1"} | more)

    lines = [mapped(f"GET {path} HTTP/1.1") for path in ("/a", "/wiki/Node.js", "/app.js?v=2", "/a.mjs")]
    lines += [mapped("HEAD /a HTTP/1.1"), mapped("/a", verdict="DENY")]
    parsed = records(*lines, field_map=("timestamp=at", "url=request", "client=from", "action=verdict"))
    assert seen(parsed) == [(TIME, "site.invalid" + path, None, "192.0.2.7") for path in ("/a", "/wiki/node.js")]
    assert parsed.skipped == 4
