"""--log-format."""

import pytest

from clickprint.models.errors import ClickprintError
from tests.streams.inputs.reading import AT, event, one, parser, records, refusal

LOCAL = "02/Mar/2026:10:15:00 +0100"
CASES = {
    '$http_x_forwarded_for $remote_addr:$remote_port $remote_user [$time_local] $host "$request" $status': (
        f'192.0.2.7, 10.0.0.2 10.0.0.1:4711 ann [{LOCAL}] a.example "GET /b?id=7 HTTP/1.1" 200'
    ),
    "$time_iso8601|$remote_user|$scheme://$host$uri$is_args$args|$http_user_agent|${remote_addr}": (
        "2026-03-02T09:15:00+00:00|ann|https://a.example/b?id=7|A \\x22B\\x22 C|192.0.2.7"
    ),
    "$msec $remote_addr $upstream_addr $remote_user $host$request_uri $request_time $http_user_agent": (
        "1772446500.000 192.0.2.7 10.0.0.8:80, 10.0.0.9:80 ann a.example/b?id=7 3600.000 A B"
    ),
    """log_format j escape=json '{"t":"$time_local","u":"$remote_user",'
        '"a":"$remote_addr","r":"$host$request_uri"}';""": (
        f'{{"t":"{LOCAL}","u":"ann","a":"192.0.2.7","r":"a.example/b?id=7"}}'
    ),
    r'LogFormat "%v:%p %{X-Forwarded-For}i %h %l %u %t \"%r\" %>s %D 100%%" mine': (
        f'a.example:443 192.0.2.7 10.0.0.1 - ann [{LOCAL}] "GET /b?id=7 HTTP/1.1" 200 88 100%'
    ),
    r"%{%d/%m/%Y %T}t.%{msec_frac}t %{%z}t\t%a\t%u\t%m %V%U%q": (
        "02/03/2026 10:15:00.000 +0100\t192.0.2.7\tann\tGET a.example/b?id=7"
    ),
    "logformat squid %ts.%03tu %6tr %>a %Ss/%03>Hs %<st %rm %ru %[un %Sh/%<a %mt": (
        "1772442930.250  30250 192.0.2.7 TCP_MISS/200 5 GET http://a.example/b?id=7 ann HIER_NONE/- text/html"
    ),
    '%{%Y-%m-%d %H:%M:%S}tg %-15>a %un "%{User-Agent}>h" %http::>ru': (
        '2026-03-02 09:15:00 192.0.2.7       ann "A B" http://a.example/b?id=7'
    ),
    "%tS %tr %>a %un %ru": "1772442900.000 9000 192.0.2.7 ann http://a.example/b?id=7",
}


@pytest.mark.parametrize("template", CASES)
@pytest.mark.parametrize("header", ["", "<14>Mar  2 09:15:00 web1 app: "])
def test_a_line_is_read_by_the_servers_own_format(template, header):
    pageview = one(header + CASES[template], log_format=template, timezone="Asia/Tokyo")
    assert (pageview.time, pageview.page, pageview.user, pageview.client) == (AT, "a.example/b", "ann", "192.0.2.7")
    assert pageview.item == one(event(url="a.example/b?id=7")).item
    assert one(event(), log_format=template) == one(event())


@pytest.mark.parametrize("template", ['$remote_addr $cookie_uid $msec "$request"', '%h %{uid}C %{sec}t "%r"'])
def test_any_variable_can_be_mapped(template):
    line = '192.0.2.7 u17 1772442900 "GET /a HTTP/1.1"'
    assert one(line, log_format=template, field_map=("user=cookie_uid",)).user == "u17"
    assert one(line, log_format=template, field_map=("user=client",)).user == "192.0.2.7"


def test_lines_that_are_no_browsing_or_do_not_fit():
    template = '$remote_addr $msec $host "$request" $status'
    ends = ['"-" 400', '"\\x16\\x03 a" 400', '"GET /a.js HTTP/1.1" 200', '"GET /a HTTP/1.1" 403']
    assert records(*(f"192.0.2.7 1772442900 a.example {end}" for end in ends), log_format=template).skipped == 4
    rejected = refusal('192.0.2.7 1772442900 a.example "GET /a HTTP/1.1" 200 more', log_format=template)
    assert (rejected.reason, rejected.detail) == ("bad_line", "The line does not fit --log-format.")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"log_format": "combined"}, "no time"),
        ({"log_format": "$remote_addr $msec"}, "no request"),
        ({"log_format": "log_format main '$msec"}, "unclosed quote"),
        ({"log_format": "$msec $request", "format": "zeek"}, "leave out --format zeek"),
        ({"time_format": "yyyy-MM-dd"}, "--time-format"),
        ({"time_format": "%d %b %H:%M"}, "--time-format"),
        ({"time_format": "%Y-%m-%d %I:%M"}, "--time-format"),
        ({"trusted_proxies": ("balancer",)}, "--trusted-proxies"),
    ],
)
def test_options_that_cannot_work(options, message):
    with pytest.raises(ClickprintError, match=message):
        parser(**options)
