import asyncio
import json
import os
import socket
import ssl
import subprocess
import sys
import time
from base64 import b64encode
from email.utils import formatdate
from pathlib import Path

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from clickprint.models.errors import ClickprintError
from clickprint.models.time import SECOND
from clickprint.streams.config.settings import Settings
from clickprint.streams.outputs.alert_formats.formats import encode_alert
from clickprint.streams.webhook import endpoint
from deploy.local.server import free_port
from tests.streams.outputs.samples import KEY, finding
from tests.streams.webhook.receiver import HANG, HANG_UP
from tests.workers import eventually

OTHER_KEY = "whsec_" + b64encode(b"another key, as long as it must be").decode()


def post(url, key=KEY, **settings):
    async def attempt(to):
        async with to.connect() as session:
            return await to.post(session, finding(user="Zoë"))

    return asyncio.run(attempt(endpoint.Endpoint(Settings(webhook=url, webhook_secret=key, **settings))))


def test_standard_webhooks_library_verifies_the_signature(receiver):
    assert post(receiver.url) is None
    (sent,) = receiver.posts
    assert Webhook(KEY).verify(sent.body, sent.headers)["metadata"]["uid"] == sent.id
    assert (sent.path, sent.headers["content-type"]) == ("/hooks/s3cret", "application/json")
    with pytest.raises(WebhookVerificationError):
        Webhook(OTHER_KEY).verify(sent.body, sent.headers)


def test_each_of_two_keys_signs(receiver):
    post(receiver.url, f"{KEY} {OTHER_KEY}")
    (sent,) = receiver.posts
    assert Webhook(KEY).verify(sent.body, sent.headers) == Webhook(OTHER_KEY).verify(sent.body, sent.headers)


@pytest.mark.parametrize(("key", "webhook_format"), [(KEY, None), (KEY, "ocsf"), (None, "slack")])
def test_the_body_is_in_the_chosen_format(receiver, key, webhook_format):
    post(receiver.url, key, alert_format="ecs", webhook_format=webhook_format, console_url="https://c.example")
    assert receiver.posts[0].body == encode_alert(finding(user="Zoë"), webhook_format or "ecs", "https://c.example")


@pytest.mark.parametrize(
    "url", ["s3cret.example/x", "ftp://s3cret.example", "http:///s3cret", "http://h:s3cret", "http://s3cret..example"]
)
def test_a_bad_url_is_refused_and_not_quoted(url):
    with pytest.raises(ClickprintError, match="--webhook is not a URL") as error:
        endpoint.Endpoint(Settings(webhook=url, webhook_secret=KEY))
    assert "s3cret" not in str(error.value)


@pytest.mark.parametrize(
    ("key", "cause"),
    [(None, "needs a key"), (" ", "needs a key"), ("s3cret!", "not whsec_"), ("é", "not"), ("whsec_s3cretAA", "short")],
)
def test_a_bad_key_is_refused_with_how_to_make_one(receiver, key, cause):
    with pytest.raises(ClickprintError, match=f"{cause}.*openssl rand") as error:
        post(receiver.url, key)
    assert "s3cret" not in str(error.value)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [(500, "answered 500"), (401, "--webhook-secret"), (307, "redirects"), (HANG, "not answer"), (HANG_UP, "no valid")],
)
def test_a_failure_names_its_cause_and_not_the_url(receiver, monkeypatch, answer, cause):
    monkeypatch.setattr(endpoint, "TIMEOUT_SECONDS", 1)
    receiver.answer, receiver.answer_headers = lambda post: answer, {"location": "/elsewhere"}
    failure = post(receiver.url)
    assert cause in failure.cause and "s3cret" not in failure.cause
    assert len(eventually(lambda: receiver.posts)) == 1


def test_credentials_in_the_url_are_sent_or_else_a_failure(receiver):
    assert post(receiver.url.replace("//", "//ada:s3cret@")) is None
    assert receiver.posts[0].headers["authorization"] == "Basic " + b64encode(b"ada:s3cret").decode()
    assert "check --webhook" in post(receiver.url.replace("//", "//a%3Ada:s3cret@")).cause


def test_a_closed_port_is_a_failure():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "cannot be connected to" in post(f"http://127.0.0.1:{deaf.getsockname()[1]}/").cause


def test_an_untrusted_certificate_gets_no_alert(receiver, certificates):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates.certificate, certificates.key)
    receiver.socket = context.wrap_socket(receiver.socket, server_side=True)
    assert "not trusted" in post(receiver.url.replace("http", "https")).cause
    assert not receiver.posts


def test_retry_after_may_be_a_date(receiver):
    receiver.answer, receiver.answer_headers = lambda post: 503, {"retry-after": formatdate(time.time() + 600)}
    assert 500 * SECOND < post(receiver.url).pause <= 600 * SECOND


def test_the_example_receiver_prints_only_what_is_signed():
    port, example = free_port(), Path(__file__).parents[3] / "docs/examples/receiver.py"
    environment = os.environ | {"CLICKPRINT_WEBHOOK_SECRET": KEY}
    with subprocess.Popen([sys.executable, example, str(port)], env=environment, stdout=subprocess.PIPE) as process:
        try:
            eventually(lambda: "401" in post(f"http://127.0.0.1:{port}", OTHER_KEY).cause)
            assert post(f"http://127.0.0.1:{port}") is None
        finally:
            process.terminate()
        assert process.stdout.read() == encode_alert(finding(user="Zoë"), "ocsf") + b"\n"


def test_the_url_is_sent_unchanged(receiver):
    rest = "/a%2Fb/../%7e%3d?sp=%2Ftriggers%2Fmanual&sig=a%2Bb%3D+c&empty&x=[1]"
    assert post(receiver.url + rest + "&name=é ü#fragment") is None
    assert receiver.posts[0].path == "/hooks/s3cret" + rest + "&name=%C3%A9%20%C3%BC"


def test_splunk_gets_its_token_and_its_envelope(receiver):
    assert post(receiver.url, "1234-s3cret", webhook_format="splunk", alert_format="ecs") is None
    (sent,) = receiver.posts
    assert sent.headers["authorization"] == "Splunk 1234-s3cret"
    assert sent.json() == {
        "time": pytest.approx(finding().updated / SECOND, abs=0.001),
        "source": "clickprint",
        "sourcetype": "clickprint:ecs",
        "event": json.loads(encode_alert(finding(user="Zoë"), "ecs")),
    }
    receiver.answer = lambda post: 403
    assert "enabled token" in post(receiver.url, "1234-s3cret", webhook_format="splunk").cause
    with pytest.raises(ClickprintError, match="token in --webhook-secret"):
        post(receiver.url, None, webhook_format="splunk")
