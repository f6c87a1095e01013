import re
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress

from clickprint.streams.jobs.demo import TAKEOVERS
from tests.streams.web.running import Client
from tests.workers import CLICKPRINT, environment, eventually


@contextmanager
def demo(folder, *flags):
    variables = environment() | {"TMPDIR": str(folder)}
    with subprocess.Popen([*CLICKPRINT, "demo", *flags], stdout=subprocess.PIPE, text=True, env=variables) as process:
        try:
            yield process
        finally:
            process.kill()


def test_the_demo_catches_its_first_takeover_though_the_usual_port_is_busy(tmp_path):
    with ExitStack() as stack:
        with suppress(OSError):  # Then it is busy already.
            stack.enter_context(socket.create_server(("127.0.0.1", 8080)))
        process = stack.enter_context(demo(tmp_path, "--exit-after-alert"))
        told = process.communicate(timeout=300)[0]
    assert process.returncode == 0 and not list(tmp_path.glob("clickprint-demo-*"))
    assert re.search(r"(u\d+) +\d+ pageviews +match .* most like \1 ", told)
    assert re.search(rf"(?s)browse as {TAKEOVERS[0].victim}\..*ALERT on {TAKEOVERS[0].victim}:.*203\.0\.113\.", told)
    assert re.search(rf"{TAKEOVERS[0].victim} +at the checkout +challenge .*\n +Evidence: ", told)
    assert re.search("at the checkout +allow", told)
    assert ":8080" not in told


def test_the_demo_plays_every_kind_of_event_until_it_is_stopped(tmp_path):
    def has_every_kind():
        status = client.get("/v1/status")
        return all(status["events"].values()) and {"match", "identified"} <= set(status["sessions"]["closed"])

    with demo(tmp_path, "--no-open", "--port", "0") as process:
        client = Client(next(found[0] for line in process.stdout if (found := re.search(r"http://[\d.]+:\d+", line))))
        eventually(has_every_kind, 120)
        assert client.get("/v1/interests")["clusters"]
        process.terminate()
        assert process.wait(10) == 0 and not list(tmp_path.glob("clickprint-demo-*"))
