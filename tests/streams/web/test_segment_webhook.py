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


@pytest.mark.parametrize("token", [None, "t-1"])
def test_a_body_needs_the_signature_or_a_token(start, token):
    client = start(segment_secret="s-1", token=token)
    assert client.post(PAGE, signed(PAGE) | {"Host": "hooks.example"}).json["accepted"] == 1
    for headers in ({}, signed(PAGE, b"other"), signed(PAGE + b" "), {"X-Signature": "é"}, signed(b"") | TOKEN):
        assert client.post(PAGE, headers).status == 401
    assert client.post(pageview(), TOKEN).status == (202 if token else 401)
    assert client.post(b" " * 600_000, signed(b"")).status == 413


def test_a_signature_opens_nothing_else(start):
    client = start(segment_secret="s-1", token="t-1")
    assert client.ask("GET", "/v1/status", None, signed(b"")).status == 401
    assert client.ask("DELETE", "/v1/users/ada", None, signed(b"")).status == 401


def test_without_a_secret_a_signature_is_no_token(start):
    assert start(token="t-1").post(PAGE, signed(PAGE, b"")).status == 401


def test_a_batch_is_signed_only_in_part_and_so_needs_a_token(start):
    client, batch = start(segment_secret="s-1", token="t-1"), b"[%b,%b]" % (PAGE, PAGE.replace(b"ada", b"bob"))
    assert "turn batching off" in client.post(batch, signed(PAGE)).json["error"]
    assert client.post(batch, signed(PAGE) | TOKEN).json["accepted"] == 2
    assert client.post(b"[%b]" % PAGE, signed(PAGE)).json["accepted"] == 1


def test_only_a_signed_delete_erases(start):
    client = start(segment_secret="s-1", token="t-1", format="segment", fold_users=True)

    def known():
        return client.ask("GET", "/v1/users/ada", None, TOKEN).status == 200

    client.post(PAGE, signed(PAGE))
    eventually(known)
    assert client.post(DELETE, TOKEN).json["skipped"] == 1
    assert client.post(DELETE, signed(PAGE)).status == 401
    assert client.post(b'{"type":"delete"}', signed(b'{"type":"delete"}')).status == 400
    assert known()
    assert client.post(DELETE, signed(DELETE)).json["erased"] == 1
    eventually(lambda: not known())
