import hmac
import json

import pytest

from tests.streams.web.running import pageview
from tests.workers import eventually

TOKEN = {"Authorization": "Bearer t-1"}
PAGE = json.dumps({"type": "page", "userId": "ada", "timestamp": pageview()["timestamp"], "url": "a.example"}).encode()
DELETE = b'{"type":"delete","channel":"server","userId":"CORP\\\\Ada","context":[]}'


def signed(body, secret=b"s-1"):
    return {"X-Signature": hmac.new(secret, body, "sha1").hexdigest()}


def post(client, body, headers):
    return client.ask("POST", "/v1/pageviews", body, headers)


@pytest.mark.parametrize("token", [None, "t-1"])
def test_a_body_needs_the_signature_or_a_token(start, token):
    client = start(segment_secret="s-1", token=token)
    assert post(client, PAGE, signed(PAGE) | {"Host": "hooks.example"}).json["accepted"] == 1
    for headers in ({}, signed(PAGE, b"other"), signed(PAGE + b" "), {"X-Signature": "é"}, signed(b"") | TOKEN):
        assert post(client, PAGE, headers).status == 401
    assert post(client, pageview(), TOKEN).status == (202 if token else 401)
    assert post(client, b" " * 600_000, signed(b"")).status == 413


def test_a_signature_opens_nothing_else(start):
    client = start(segment_secret="s-1", token="t-1")
    assert client.ask("GET", "/v1/status", None, signed(b"")).status == 401
    assert client.ask("DELETE", "/v1/users/ada", None, signed(b"")).status == 401


def test_without_a_secret_a_signature_is_no_token(start):
    assert post(start(token="t-1"), PAGE, signed(PAGE, b"")).status == 401


def test_a_batch_is_signed_only_in_part_and_so_needs_a_token(start):
    client, batch = start(segment_secret="s-1", token="t-1"), b"[%b,%b]" % (PAGE, PAGE.replace(b"ada", b"bob"))
    assert "turn batching off" in post(client, batch, signed(PAGE)).json["error"]
    assert post(client, batch, signed(PAGE) | TOKEN).json["accepted"] == 2
    assert post(client, b"[%b]" % PAGE, signed(PAGE)).json["accepted"] == 1


def test_only_a_signed_delete_erases(start):
    client = start(segment_secret="s-1", token="t-1", format="segment", fold_users=True)

    def known():
        return client.ask("GET", "/v1/users/ada", None, TOKEN).status == 200

    post(client, PAGE, signed(PAGE))
    eventually(known)
    assert post(client, DELETE, TOKEN).json["skipped"] == 1
    assert post(client, DELETE, signed(PAGE)).status == 401
    assert post(client, b'{"type":"delete"}', signed(b'{"type":"delete"}')).status == 400
    assert known()
    assert post(client, DELETE, signed(DELETE)).json["erased"] == 1
    eventually(lambda: not known())
