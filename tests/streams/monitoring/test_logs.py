"""What reaches a worker's log. Logging is set for a whole process, so each case runs in one of its own."""

import json
import subprocess
import sys

import pytest

PROGRAM = """
import asyncio, logging
from aiokafka.errors import KafkaConnectionError
from clickprint.streams.config.settings import Settings
from clickprint.streams.monitoring import Health, log, start_logging

start_logging(Settings(token="tok-s3cret", redis="redis://:a%2Fs3cret@127.0.0.1", {settings}))
kafka, faust = logging.getLogger("aiokafka.client"), logging.getLogger("faust")
log.debug("our debug")
log.info("our info: tok-s3cret a/s3cret https://me:s3cret@a.example/b?key=s3cret")
kafka.debug("library debug %s", "s3cret")
kafka.info("library info")
for _ in range(3):
    kafka.error("Unable connect to %s: %s", "broker", ConnectionRefusedError(111, "refused"))
faust.warning("Cannot take %r or %s: %r", b"s3cret", "s3cret", ValueError("s3cret"))
Health().report(KafkaConnectionError("Connection at broker closed"))

async def fail():
    asyncio.get_running_loop().call_soon(int, "s3cret")
    await asyncio.sleep(0)

asyncio.run(fail())
raise KeyError("s3cret")
"""


def logged(settings):
    command = [sys.executable, "-c", PROGRAM.format(settings=settings)]
    text = subprocess.run(command, capture_output=True, text=True).stderr
    assert "s3cret" not in text
    return text


def test_causes_are_kept_and_values_are_not():
    lines = [json.loads(line) for line in logged("log_json=True").splitlines()]
    assert [(line["level"], line["logger"], line["message"]) for line in lines] == [
        ("info", "clickprint", "our info: *** *** https://***@a.example/b?***"),
        ("error", "aiokafka.client", "Unable connect to broker: ConnectionRefusedError: [Errno 111] refused"),
        ("warning", "faust", "Cannot take '<bytes>' or <str>: 'ValueError'"),
        (
            "error",
            "clickprint",
            "Cannot use Kafka: KafkaConnectionError: Connection at broker closed. Trying again.",
        ),
        ("error", "asyncio", "Exception in callback int: ValueError"),
        ("critical", "clickprint", "The process failed: KeyError"),
    ]
    assert lines[-1]["stack"][-1].endswith("in <module>")


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ("debug", {"our debug", "our info", "library info", "Cannot take", "Unable connect"}),
        ("warning", {"Cannot take", "Unable connect"}),
        ("error", {"Unable connect"}),
    ],
)
def test_levels(level, expected):
    text = logged(f"log_level={level!r}")
    messages = "our debug", "our info", "library debug", "library info", "Cannot take", "Unable connect"
    assert {message for message in messages if message in text} == expected
