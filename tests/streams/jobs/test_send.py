import json
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from queue import Queue
from time import time

import pytest
from confluent_kafka import Consumer

from deploy.local.kafka import Kafka
from deploy.local.server import free_port
from deploy.local.worker import CLICKPRINT, Worker
from tests.json_server import json_server
from tests.streams.inputs.reading import event, one, refusal
from tests.streams.inputs.samples import SAMPLES
from tests.workers import eventually

IMPATIENT = """
from clickprint.streams.cli import main as cli
from clickprint.streams.kafka import clients
clients.REQUEST_SECONDS = 8
cli.main()
"""


def send(*arguments):
    return subprocess.run([CLICKPRINT, "send", *map(str, arguments)], capture_output=True, text=True, timeout=90)


def following(*arguments, program=(CLICKPRINT,)):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*program, "send", "-", *arguments], bufsize=0, **pipes)


@contextmanager
def listening(port, *arguments):
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([CLICKPRINT, "send", "--syslog", str(port), *arguments], text=True, **pipes) as process:
        try:
            assert process.stderr.readline() == f"Listening for syslog on 127.0.0.1, port {port} (UDP and TCP).\n"
            yield process
        finally:
            process.kill()


def consumed(address, topic, count):
    consumer = Consumer({"bootstrap.servers": address, "group.id": topic, "auto.offset.reset": "earliest"})
    consumer.subscribe([topic])
    messages = consumer.consume(count, timeout=30)
    consumer.close()
    return messages


@pytest.fixture
def service():
    """It gives the statuses in `.refusals` first, and then puts each body in `.bodies`."""

    def answer(request):
        if server.refusals:
            return server.refusals.pop(0), {"error": "Not now."}
        server.bodies.put(request.body)
        return 202, {"accepted": request.body.count(b"\n"), "rejected": 0, "skipped": 0}

    with json_server(answer) as server:
        server.refusals, server.bodies = [], Queue()
        yield server


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log").write_bytes(event() + b"\n")
    return tmp_path / "log"


def test_kafka_gets_one_keyed_event_a_record_in_time_order(kafka, unique_name, tmp_path):
    rows = [f"u{user},,{1772442900 + 7 * i + user},a.example\n" for user in range(5) for i in range(400)]
    (tmp_path / "a").write_text("user,client,timestamp,host\n" + "".join(rows))
    (tmp_path / "b").write_bytes(event(user=..., client="pc", timestamp=1772442000))
    started = int(time())
    result = send(tmp_path / "a", tmp_path / "b", "--kafka", kafka.address, "--topic", unique_name)
    assert (result.returncode, result.stdout) == (0, "2,001 pageviews sent, 0 skipped, 0 rejected\n")
    messages, times = consumed(kafka.address, unique_name, 2001), {}
    for message in messages:
        record = json.loads(message.value())
        assert message.key().decode() == record.get("user", "pc")
        assert message.timestamp()[1] >= started * 1000  # The time of sending, and not the event's.
        times.setdefault(message.partition(), []).append(record["timestamp"])
    assert len(messages) == 2001 and len({(m.key(), m.partition()) for m in messages}) == 6
    assert len(times) > 1 and all(some == sorted(some) for some in times.values())


def test_kafka_gets_keyed_items_and_no_key(kafka, unique_name, tmp_path):
    key, record = "0123456789abcdef" * 2, event(url="a.example/p/483920")
    (tmp_path / "a").write_bytes(record)
    assert send(tmp_path / "a", "--kafka", kafka.address, "--topic", unique_name, "--item-key", key).returncode == 0
    [sent] = (message.value() for message in consumed(kafka.address, unique_name, 1))
    assert one(sent, item_key=key) == one(record, item_key=key) != one(record)
    assert key.encode() not in sent and refusal(sent).reason == "wrong_key"


def test_a_broker_that_dies_ends_the_sending(launch):
    broker = launch(Kafka)
    with following("--kafka", broker.address, program=(sys.executable, "-c", IMPATIENT)) as process:
        process.stdin.write(event() + b"\n")
        eventually(lambda: any(not message.error() for message in consumed(broker.address, "pageviews", 1)))
        broker.kill()
        _, errors = process.communicate(event() + b"\n", timeout=60)
    assert process.returncode == 1
    assert errors.count(b"\n") == 1 and b"The first 1 pageviews had been sent." in errors


def test_it_waits_out_overload_and_sends_each_event_once(service, tmp_path):
    (tmp_path / "log").write_bytes(b"\n".join(event(id=i, user_agent="x" * 500) for i in range(20_000)))
    service.refusals += [429, 503]
    assert send(tmp_path / "log", "--to", service.url, "--token", "sesame").returncode == 0
    bodies = list(service.bodies.queue)
    assert [json.loads(line)["id"] for body in bodies for line in body.splitlines()] == list(map(str, range(20_000)))
    assert max(map(len, bodies)) <= 8 << 20
    assert {request.headers["Authorization"] for request in service.requests} == {"Bearer sesame"}


def test_standard_input_is_followed(service):
    with following("--to", service.url) as process:
        for user in ("u1", "u2"):
            process.stdin.write(event(user=user) + b"\n")
            assert json.loads(service.bodies.get(timeout=30))["user"] == user
        process.stdin.write(b"oops\n")
        assert b"stdin:3 is rejected as bad_json" in process.stderr.readline()
        assert process.communicate(timeout=30)[0].startswith(b"2 pageviews sent, 0 skipped, 1 rejected")


def test_the_wrong_format_is_an_error_that_names_the_flag(service, tmp_path):
    (tmp_path / "log").write_text("\n".join(SAMPLES["squid"][1]))
    result = send(tmp_path / "log", "--to", service.url, "--rejected", tmp_path / "rejected")
    assert result.returncode == 1 and "use --format squid" in result.stderr
    assert [json.loads(line)["offset"] for line in (tmp_path / "rejected").read_text().splitlines()] == [*range(1, 7)]


def test_a_real_service_of_another_format_takes_it(tmp_path):
    (tmp_path / "log").write_bytes(
        b"\n".join([event(), event(), event(user="kiosk"), event(timestamp="2100-01-01T00:00Z")])
    )
    arguments = ["serve", "--state", str(tmp_path / "state"), "--format", "ecs", "--ignore-users", "kiosk"]
    with Worker(tmp_path / "worker", arguments) as worker:
        result = send(tmp_path / "log", "--to", worker.url)
    assert result.returncode == 0 and "rejects pageviews as future" in result.stderr
    assert result.stdout.endswith("the service skipped 1 and rejected 1\n")


def test_each_failure_is_one_sentence(service, log):
    closed = f"127.0.0.1:{free_port()}"
    service.refusals += [401, 500]
    for arguments, words in [
        ([log], "Give either --kafka"),
        ([log.with_name("gone"), "--to", service.url], "No such file"),
        ([log, "--kafka", closed], "Cannot connect to Kafka"),
        ([log, "--to", f"http://{closed}"], "Connection refused"),
        ([log, "--to", service.url], "--token"),
        ([log, "--to", service.url], "answered 500: Not now."),
    ]:
        result = send(*arguments)
        assert (result.returncode, result.stderr.count("\n")) == (1, 1) and words in result.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_syslog_that_is_waiting_is_sent_before_a_stop(service, stop):
    service.refusals += [503] * 4
    with listening(port := free_port(), "--to", service.url) as process:
        with socket.create_connection(("127.0.0.1", port)) as connection:
            connection.sendall(b"<14>oops\n" + b"<14>1 - - - - - - %b\n" % event() * 500 + b"<14>" + event())
            connection.shutdown(socket.SHUT_WR)
            assert connection.recv(1) == b""  # All of it has been read.
        with socket.create_connection(("127.0.0.1", port)):  # An idle sender does not hold it up.
            process.send_signal(stop)
            out, err = process.communicate(timeout=60)
    assert (process.returncode, out.splitlines()[0]) == (0, "501 pageviews sent, 0 skipped, 1 rejected")
    assert "syslog/127.0.0.1:1 is rejected as bad_json" in err and "Traceback" not in err
    assert sum(body.count(b"\n") for body in service.bodies.queue) == 501


def test_syslog_needs_a_free_port_and_no_files(service, log):
    assert "address already in use" in send("--syslog", service.server_port, "--to", service.url).stderr.lower()
    assert "--syslog takes a port" in send("--syslog", "here", "--to", service.url).stderr
    assert "either FILE... or --syslog" in send(log, "--syslog", 5514, "--to", service.url).stderr
