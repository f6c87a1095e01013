"""The package as a user gets it: outside the checkout, with only the dependencies that it declares."""

import json
import shutil
import subprocess
import sys
import time
import urllib.request
import venv
import zipfile
from pathlib import Path

import pytest

from clickprint.models.simulation.traffic import Traffic, as_record
from deploy.local.worker import Worker
from tests.needs import need_program
from tests.streams.api.examples import check_examples

ROOT = Path(__file__).parents[2]
PACKAGES = ["models", "streams"]
TRAFFIC = Traffic(users=4, days=5)
EVENTS = "".join(json.dumps(as_record(pageview)) + "\n" for pageview in TRAFFIC.pageviews())


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def pip(*arguments):
    run(sys.executable, "-m", "pip", *arguments)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the working tree, since a build leaves files behind."""
    copy = tmp_path_factory.mktemp("source")
    for package in ["clickprint", *PACKAGES]:
        shutil.copytree(
            ROOT / package, copy / package, symlinks=True, ignore=shutil.ignore_patterns("__pycache__", ".*")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, source)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def git_url(source):
    git = [need_program("git"), "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=no"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        run(*git, *step, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    return folder / "bin"


@pytest.fixture(scope="module", params=["wheel", "git_url"])
def clickprint(request, environment):
    there = ["--python", environment / "python"]
    pip(*there, "install", "--no-compile", "-c", ROOT / "constraints.txt", request.getfixturevalue(request.param))
    yield str(environment / "clickprint")
    pip(*there, "uninstall", "-y", "clickprint")


def test_the_wheel_holds_every_file_of_the_packages_under_one_name(source, wheel):
    files = [path for package in PACKAGES for path in (source / package).rglob("*") if path.is_file()]
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert packed == {
        f"clickprint/{name}" for name in ("__init__.py", "py.typed", *(one.relative_to(source) for one in files))
    }


def test_replay_finds_every_session(clickprint, tmp_path):
    (tmp_path / "events.jsonl").write_text(EVENTS)
    run(clickprint, "replay", "events.jsonl", "--out", "out", cwd=tmp_path)
    sessions = map(json.loads, (tmp_path / "out/identifications.jsonl").read_text().splitlines())
    found = sorted((session["user"], session["pageviews"]) for session in sessions)
    assert found == sorted((visit.user, visit.pageviews) for visit in TRAFFIC.visits())


def test_the_python_examples_run(clickprint, environment, tmp_path):
    there = ["--python", environment / "python"]
    pip(*there, "install", "--no-compile", "-c", ROOT / "constraints.txt", "pandas")
    try:
        check_examples(environment / "python", tmp_path)
    finally:
        pip(*there, "uninstall", "-y", "pandas")


@pytest.mark.timeout(300)
def test_serve_takes_pageviews_and_writes_identifications(clickprint, tmp_path):
    output = tmp_path / "state/identifications.jsonl"
    with Worker(tmp_path, ["serve", "--state", "state"], program=[clickprint]) as worker:
        headers = {"Content-Type": "application/x-ndjson"}
        urllib.request.urlopen(urllib.request.Request(f"{worker.url}/v1/pageviews", EVENTS.encode(), headers)).close()
        while not (output.exists() and "\n" in output.read_text()):
            assert worker.process.poll() is None, worker.log.read_text()
            time.sleep(0.1)
    first = json.loads(output.read_text().partition("\n")[0])
    assert (first["user"], first["pageviews"]) in [(visit.user, visit.pageviews) for visit in TRAFFIC.visits()]


def test_serve_starts_on_kafka_and_redis(clickprint, tmp_path, kafka, redis_url, unique_name):
    names = ["--topic", unique_name, "--topic-prefix", unique_name, "--group", unique_name]
    serve = ["serve", "--kafka", kafka.address, "--redis", redis_url, *names]
    with Worker(tmp_path, serve, [clickprint]) as worker, urllib.request.urlopen(f"{worker.url}/metrics") as metrics:
        assert b"clickprint_partitions" in metrics.read()
