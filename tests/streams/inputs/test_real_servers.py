"""Logs that a real nginx, Squid and rsyslog write on loopback."""

import json
import signal
import socket
import tempfile
import time
from base64 import b64encode
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from clickprint.models.time import SECOND
from deploy.local.log_servers import Nginx, Rsyslog, Squid
from deploy.local.server import HOST, free_port
from tests.needs import skip_if_unavailable
from tests.streams.inputs.reading import event, one, parser
from tests.streams.inputs.samples import SAMPLES
from tests.streams.jobs.test_send import listening, service  # noqa: F401
from tests.workers import eventually

MAIN = (
    '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
    '"$http_referer" "$http_user_agent" "$http_x_forwarded_for"'
)
OWN = "$time_iso8601 $http_x_forwarded_for $remote_addr|$remote_user|$status $request_method $uri$is_args$args $http_user_agent"  # noqa: E501
AS_JSON = (
    '{"t":"$msec","a":"$remote_addr","f":"$http_x_forwarded_for","u":"$remote_user","r":"$request","s":"$status",'
    '"b":"$http_user_agent"}'
)
AGENT = 'A "quoted" agent'
VISITS = [
    ("site.invalid/view.php", "CORP\\tom", "192.0.2.7"),
    ("site.invalid/café", "Zoë Lee", "2001:db8::7"),
    ("site.invalid", None, HOST),
]


@pytest.fixture
def start():
    """Starts a server in a folder that Squid's own user can reach too."""
    with ExitStack() as stack:

        def started(kind, *arguments):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            with skip_if_unavailable():
                return stack.enter_context(kind(folder, *arguments))

        yield started


def basic(user):
    return "Basic " + b64encode(f"{user}:pw".encode()).decode()


def get(server, target, headers):
    with closing(HTTPConnection(HOST, server.port, timeout=30)) as connection:
        connection.request("GET", target, headers={"User-Agent": AGENT} | headers)
        return connection.getresponse().status


def browse(nginx):
    """Three visits, and three requests that are none."""
    get(nginx, "/view.php?id=7", {"Authorization": basic("CORP\\tom"), "X-Forwarded-For": "203.0.113.9, 192.0.2.7"})
    get(nginx, "/caf%C3%A9", {"Authorization": basic("Zoë Lee"), "X-Forwarded-For": "2001:db8::7, 10.0.0.1"})
    for target in ("/", "/app.js", "/private", "/site.css"):
        get(nginx, target, {})


def read(path, lines, **options):
    eventually(lambda: path.exists() and path.read_bytes().count(b"\n") >= lines)
    parsed = parser(**options).body(path.read_bytes(), time.time_ns() // 1000)
    assert parsed.rejected == []
    return parsed.pageviews


def visits(pageviews):
    return [(view.page, view.user, view.client) for view in pageviews]


def test_nginx(start):
    nginx = start(Nginx, {"main.log": f"'{MAIN}'", "own.log": f"'{OWN}'", "json.log": f"escape=json '{AS_JSON}'"})
    before = int(time.time()) * SECOND
    browse(nginx)
    field_map = ("timestamp=t", "client=a", "ip=a", "forwarded=f", "user=u", "url=r", "status=s", "user_agent=b")
    for name, options in [
        ("main.log", {"format": "nginx"}),
        ("main.log", {"log_format": MAIN}),
        ("own.log", {"log_format": OWN}),
        ("json.log", {"log_format": AS_JSON}),
        ("json.log", {"field_map": field_map}),
    ]:
        pageviews = read(nginx.folder / name, 6, **options)
        assert visits(pageviews) == VISITS, options
        assert {view.user_agent for view in pageviews} == {AGENT}
        assert before - SECOND <= pageviews[0].time <= time.time() * SECOND
        assert pageviews[0].item == one(event(url="/view.php?id=7")).item != 0
    assert visits(read(nginx.folder / "combined.log", 6, format="nginx")) == [(*v[:2], HOST) for v in VISITS]


def test_squid(start):
    own = '%>a %[ui %[un [%tl] "%rm %ru HTTP/%rv" %>Hs %<st "%{Referer}>h" "%{User-Agent}>h" %Ss:%Sh %tr'
    nginx = start(Nginx)
    squid = start(Squid, nginx.port, {"own.log": own})
    origin = f"http://{nginx.address}"
    assert get(squid, origin + "/a", {"User-Agent": "Lynx"}) == 407
    for user in ("CORP\\tom", "Zoë Lee"):
        assert get(squid, origin + "/a?id=7", {"Proxy-Authorization": basic(user), "User-Agent": "Lynx"}) == 200
    with socket.create_connection((HOST, squid.port), timeout=30) as tunnel:
        tunnel.sendall(f"CONNECT {nginx.address} HTTP/1.1\r\nProxy-Authorization: {basic('ann')}\r\n\r\n".encode())
        assert b" 200 " in tunnel.recv(1000)
        opened = time.time() * SECOND
        time.sleep(1.2)
    for name, options in [("access.log", {"format": "squid"}), ("own.log", {"log_format": own})]:
        eventually(lambda name=name: b"CONNECT" in (squid.folder / name).read_bytes())
        pageviews = read(squid.folder / name, 4, **options)
        assert visits(pageviews) == [
            (HOST + "/a", "CORP\\tom", HOST),
            (HOST + "/a", "Zoë Lee", HOST),
            (HOST, "ann", HOST),
        ]
        assert pageviews[-1].time <= opened + 2000


TEMPLATES = ("TraditionalFileFormat", "FileFormat", "SyslogProtocol23Format")
TO_FILES = "".join(f'action(type="omfile" file="FOLDER/{name}" template="RSYSLOG_{name}")' for name in TEMPLATES)


def test_rsyslogs_files(start):
    rsyslog = start(Rsyslog, TO_FILES)
    browse(start(Nginx, {f"syslog:server={rsyslog.address}": f"'{MAIN}'"}))
    for name in TEMPLATES:
        assert visits(read(rsyslog.folder / name, 6, format="nginx")) == VISITS


@pytest.mark.parametrize("sample", ["cef", "palo alto", "snowplow", "zscaler"])
def test_rsyslog_around_other_formats(start, sample):
    format, lines, expected, _ = SAMPLES[sample]
    rsyslog = start(Rsyslog, TO_FILES)
    tag = "" if sample in ("cef", "palo alto") else "app: "  # Those devices send none.
    with socket.create_connection((HOST, rsyslog.port)) as connection:
        connection.sendall("".join(f"<14>Mar  2 09:15:00 gateway {tag}{line}\n" for line in lines).encode())
    for name in TEMPLATES:
        assert visits(read(rsyslog.folder / name, len(lines), format=format)) == expected, name


@pytest.mark.parametrize(
    "how",
    [
        'protocol="udp"',
        'protocol="tcp" template="RSYSLOG_ForwardFormat"',
        'protocol="tcp" TCP_Framing="octet-counted" template="RSYSLOG_SyslogProtocol23Format"',
    ],
)
def test_nginx_through_rsyslog_to_send(start, service, how):  # noqa: F811
    port = free_port()
    with listening(port, "--format", "nginx", "--to", service.url) as process:
        rsyslog = start(Rsyslog, f'action(type="omfwd" target="{HOST}" port="{port}" {how})')
        browse(start(Nginx, {f"syslog:server={rsyslog.address}": f"'{MAIN}'"}))
        sent = []
        while len(sent) < 3:
            sent += map(json.loads, service.bodies.get(timeout=30).splitlines())
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0
    assert [(view["url"][:-1], view.get("user"), view["client"]) for view in sent] == VISITS
