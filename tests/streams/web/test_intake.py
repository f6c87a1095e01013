import gzip
import json
import socket
from contextlib import ExitStack

import pytest

from clickprint.streams.inputs.limits import BODY_BYTES, BODY_LINES
from clickprint.streams.inputs.parser import Parser
from clickprint.streams.stores.base import StoreUnavailable
from clickprint.streams.web import bodies
from clickprint.streams.worker.service import Overloaded, Unavailable
from tests.streams.web.running import pageview
from tests.workers import eventually

ONE = json.dumps(pageview()).encode()


def accepted(client):
    return client.get("/v1/status")["events"]["accepted"]


def begin_post(client, length, sent):
    connection = socket.create_connection(("127.0.0.1", client.port), timeout=30)
    connection.sendall(
        b"POST /v1/pageviews HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b" % (length, sent)
    )
    return connection


@pytest.mark.parametrize(
    ("body", "headers", "count"),
    [
        (ONE, {}, 1),
        (ONE, {"Content-Type": "application/x-www-form-urlencoded"}, 1),
        (json.dumps([pageview()] * 3, indent=2), {"Content-Type": "application/json"}, 3),
        (ONE + b"\r\n\r\n" + ONE, {"Content-Type": "text/plain; charset=nonsense"}, 2),
        (gzip.compress(ONE), {"Content-Encoding": "gzip"}, 1),
        (gzip.compress(ONE + b"\n") * 2, {}, 2),
        (iter([ONE[:9], ONE[9:]]), {}, 1),
    ],
    ids=["object", "curl", "array", "lines", "gzip", "gzip files", "chunked"],
)
def test_a_body_is_in_the_store_when_it_is_answered(empty, body, headers, count):
    answer = empty.post(body, headers)
    assert (answer.status, answer.json) == (202, {"accepted": count, "rejected": 0, "skipped": 0, "causes": []})
    assert accepted(empty) == count


def test_the_query_names_another_format(empty):
    line = '192.0.2.7 - ada [26/Jan/2026:10:00:00 +0000] "GET {} HTTP/1.1" 200 5 "-" "Mozilla/5.0"\n'
    answer = empty.post(line.format("/basket") + line.format("/site.css"), query="?format=combined").json
    assert (answer["accepted"], answer["skipped"]) == (1, 1)
    unknown = empty.post(ONE, query="?format=morse")
    assert unknown.status == 400 and "morse" in unknown.json["error"]


def test_bad_records_are_counted_by_cause_and_the_others_kept(empty):
    answer = empty.post(b"\n".join([ONE, b"{oops", b'{"user": "a", "url": "b.example"}', b"{again"]))
    assert (answer.status, answer.json["accepted"], answer.json["rejected"]) == (202, 1, 3)
    causes = [(cause["reason"], cause["count"], cause["offset"]) for cause in answer.json["causes"]]
    assert causes == [("bad_json", 2, 2), ("no_time", 1, 3)]


def test_a_body_of_only_bad_records_is_a_400_and_they_are_on_record(empty):
    answer = empty.post({"user": "ada", "url": "news.example"})
    assert (answer.status, answer.json["rejected"], answer.json["causes"][0]["reason"]) == (400, 1, "no_time")
    assert empty.get("/v1/status")["events"]["rejected"] == {"no_time": 1}


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (b"", {}, 400),
        (gzip.compress(ONE)[:-9], {}, 400),
        (ONE, {"Content-Encoding": "br"}, 415),
        (ONE.ljust(BODY_BYTES + 1), {}, 413),
        (iter([ONE, b" " * BODY_BYTES]), {}, 413),
        (gzip.compress(ONE.ljust(BODY_BYTES)) * 500, {"Content-Encoding": "gzip"}, 413),
        (b"{}\n" * (BODY_LINES + 1), {}, 413),
    ],
    ids=["empty", "cut gzip", "brotli", "too long", "too long in chunks", "4 GB unzipped", "too many lines"],
)
def test_a_body_that_cannot_be_taken_is_refused_whole(empty, body, headers, status):
    answer = empty.post(body, headers)
    assert answer.status == status and answer.json["error"].endswith(".")
    assert accepted(empty) == 0


def test_a_body_at_the_limit_is_taken(empty):
    assert empty.post((ONE.ljust(2**18 - 1) + b"\n") * (BODY_BYTES // 2**18)).json["accepted"] == 32


def test_a_large_body_is_parsed_while_other_requests_are_answered(empty, monkeypatch):
    def parse_and_ask(*arguments):
        asked.append(empty.ask("GET", "/healthz").status)
        return parse(*arguments)

    asked, parse = [], Parser.body
    monkeypatch.setattr(Parser, "body", parse_and_ask)
    assert (empty.post((ONE + b"\n") * 10_000).json["accepted"], asked) == (10_000, [200])


@pytest.mark.parametrize(("error", "status"), [(Overloaded, 429), (Unavailable, 503), (StoreUnavailable, 503)])
def test_the_sender_is_told_to_try_again(empty, monkeypatch, error, status):
    async def refuse(load):
        raise error("Not now.")

    monkeypatch.setattr(empty.service, "take", refuse)
    answer = empty.post(ONE)
    assert (answer.status, answer.headers["Retry-After"], answer.json) == (status, "1", {"error": "Not now."})


def test_unfinished_bodies_hold_bounded_memory_and_give_it_back(empty):
    large = b"\n" * 1000 + b" " * 1000
    with ExitStack() as stack:
        for _ in range(bodies.HELD_BYTES // BODY_BYTES):
            stack.enter_context(begin_post(empty, BODY_BYTES, b" " * (BODY_BYTES - 500)))
        eventually(lambda: empty.post(large * 2).status == 429)
        assert empty.ask("GET", "/healthz").status == 200
    eventually(lambda: empty.post(large * 2 + ONE).status == 202)


def test_a_body_that_stalls_is_given_up(empty, monkeypatch):
    monkeypatch.setattr(bodies, "BODY_SECONDS", 0.1)
    with begin_post(empty, 1000, ONE) as connection:
        assert connection.recv(12) == b"HTTP/1.1 408"
    assert accepted(empty) == 0
