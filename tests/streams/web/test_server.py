import logging
import socket

import pytest

from clickprint.models.errors import ClickprintError
from clickprint.streams.config.settings import Settings
from clickprint.streams.web.routes.table import ENDPOINTS
from clickprint.streams.web.server import check_address
from tests.streams.web.running import pageview

GUARDED = [
    *((one.method, one.path.format(user="ada", id="1")) for one in ENDPOINTS),
    ("GET", "/metrics"),
    ("GET", "/nowhere"),
]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
def test_any_address_but_loopback_needs_a_token(host):
    for token in (None, "", " "):
        with pytest.raises(ClickprintError, match="--token"):
            check_address(Settings(host=host, token=token))
    check_address(Settings(host=host, token="secret"))


def test_a_port_in_use_is_one_sentence(start):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ClickprintError, match=r"is in use.*--port"):
        start(port=taken.getsockname()[1])


def test_a_token_guards_all_but_health_and_the_consoles_files(start):
    client = start(token="sésame")
    for method, path in GUARDED:
        for shown in ("", "Bearer", "Bearer sesame", "Basic sésame", "Bearer sésame2"):
            assert client.ask(method, path, headers={"Authorization": shown.encode()}).status == 401
        right = {"Authorization": "bearer sésame".encode(), "Host": "clickprint.example"}
        assert client.ask(method, path, headers=right).status in (200, 400, 404)
    assert [client.ask("GET", path).status for path in ("/healthz", "/readyz", "/", "/static/main.js")] == [200] * 4


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.example", "Origin": "http://other.example", "Sec-Fetch-Site": "same-origin"},
        {"Host": "127.0.0.1.other.example"},
        {"Host": "[oops"},
    ],
)
def test_without_a_token_another_site_is_refused(empty, headers):
    for method, path in GUARDED:
        answer = empty.ask(method, path, pageview(), headers)
        assert answer.status == 403 and "Access-Control-Allow-Origin" not in answer.headers
    assert empty.get("/v1/status")["events"]["accepted"] == 0


@pytest.mark.parametrize("host", ["localhost:8080", "127.0.0.1:9", "[::1]:8080"])
def test_a_forwarded_port_is_still_this_machine(empty, host):
    headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
    assert empty.ask("POST", "/v1/pageviews", pageview(), headers).status == 202


def test_only_the_consoles_own_files_are_served(empty):
    for path in ("/static/../server.py", "/static/..%2Fserver.py", "/static/", "/static/nothing.js"):
        assert empty.ask("GET", path).status == 404


def test_readiness_gives_the_problem(empty, monkeypatch):
    monkeypatch.setattr(empty.service, "problem", lambda: "The store is full.")
    assert empty.ask("GET", "/readyz")[::2] == (503, b"The store is full.\n")
    assert empty.ask("GET", "/healthz").status == 200


def test_requests_are_counted_by_route_and_never_by_path(empty):
    for path in ("/v1/users/lovelace", "/v1/users/babbage", "/lovelace"):
        empty.ask("GET", path)
    metrics = empty.ask("GET", "/metrics").body.decode()
    assert 'clickprint_http_requests_total{code="404",route="/v1/users/{user}"} 2.0' in metrics
    assert "lovelace" not in metrics


def test_a_malformed_request_is_not_logged(start, caplog):
    client = start(token="sesame")
    with caplog.at_level(logging.DEBUG), socket.create_connection(("127.0.0.1", client.port)) as connection:
        connection.sendall(b"GET /metrics HTTP/1.1\r\nAuthorization : Bearer sesame\r\n\r\n")
        assert b" 400 " in connection.recv(20)
    assert "sesame" not in caplog.text
