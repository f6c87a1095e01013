import json
import shutil
from datetime import date, timedelta

import pytest
from click.testing import CliRunner
from rich.console import Console

from clickprint.models.errors import ClickprintError
from clickprint.streams.cli.main import clickprint
from clickprint.streams.cli.reports.interests import print_user
from deploy.local.server import free_port
from tests.workers import Worker, eventually

ODD_TAG = "[bold red]x[/] :smile: $a_b$"


def run(*arguments):
    result = CliRunner().invoke(clickprint, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """Five weeks of Ann, from a Monday on, and one day of Bob."""
    events = [("bob", 0, "example.org", [ODD_TAG])]
    events += [("ann", day, "www.bbc.co.uk", []) for day in range(35)]
    events += [("ann", day, "www.espn.com", []) for day in range(5, 35, 7)]
    events += [("ann", 3, host, []) for host in ("www.webmd.com", "stjohns.church", "www.example.com")]
    path = tmp_path_factory.mktemp("interests") / "log.jsonl"
    with path.open("w") as file:
        for user, day, url, tags in events:
            timestamp = f"{date(2024, 1, 1) + timedelta(day)}T12:00:00Z"
            print(json.dumps({"user": user, "timestamp": timestamp, "url": url, "tags": tags}), file=file)
    return path


@pytest.fixture(scope="module")
def state(log):
    run("replay", log, "--out", log.parent / "out", "--state", log.parent / "state")
    return log.parent / "state"


def test_a_name_is_folded_as_the_store_folds_names(log, tmp_path):
    run("replay", log, "--out", tmp_path / "out", "--state", tmp_path / "state", "--fold-users")
    assert json.loads(run("interests", "--state", tmp_path / "state", "ANN", "--json"))["user"] == "ann"


def test_min_days_chooses_who_is_in_the_distribution(state):
    assert "1 days of history or more: 2." in run("interests", "--state", state, "--min-days", 1)
    assert "Lower --min-days" in run("interests", "--state", state, "--min-days", 36)
    with pytest.raises(ClickprintError, match="--state or --redis"):
        run("interests", "--to", f"http://127.0.0.1:{free_port()}", "--min-days", 1)


def test_one_users_tags(state):
    user = json.loads(run("interests", "--state", state, "ann", "--json"))
    assert [(tag["tag"], tag["pattern"], tag["visits"], tag["due"]) for tag in user["tags"]] == [
        ("example.com", "C1", 1, None),
        ("news", "C2", 35, "2024-02-05"),
        ("sport", "C4", 5, "2024-02-10"),
    ]
    lines = [" ".join(line.split()) for line in run("interests", "--state", state, "ann").splitlines()]
    assert "sport 5 5 2024-02-03 " + "·····█·" * 4 in lines
    assert lines[-1] == "sport C4 2024-02-10 2024-02-03"


@pytest.mark.parametrize("flags", [[], ["--json"], ["ann"], ["ann", "--json"]])
def test_sensitive_tags_are_named_only_on_request(state, flags):
    hidden, named = (run("interests", "--state", state, *flags, *more) for more in ([], ["--name-sensitive"]))
    assert [(word in hidden, word in named) for word in ("health", "church")] == [(False, True)] * 2


def test_the_distribution_and_the_figures(state, tmp_path):
    text = " ".join(run("interests", "--state", state, "--figures", tmp_path / "new").split())
    assert "or more: 1. With less, and left out: 1." in text
    assert "C1 one-time interest 3 60.0% 3 7.0% C2 constant interest 1 20.0% 35 81.4%" in text
    assert {path.name: path.read_bytes()[1:4] for path in (tmp_path / "new").iterdir()} == {
        "interest-classes.png": b"PNG",
        "interest-clusters.png": b"PNG",
    }


def test_redis_gives_what_a_folder_gives(state, log, redis_url, tmp_path):
    run("replay", log, "--out", tmp_path, "--redis", redis_url)
    assert run("interests", "--redis", redis_url, "--json") == run("interests", "--state", state, "--json")


def test_a_tag_is_not_markup(state):
    assert ODD_TAG in run("interests", "--state", state, "bob")


def test_a_name_is_not_an_escape_sequence(capsys):
    print_user(Console(force_terminal=True), {"user": "a\x1b[2J\x9b\u202e\n", "tags": []}, 10)
    assert capsys.readouterr().out == "a\\x1b[2J\\x9b\\u202e\\n has no interests to show.\n"


def test_a_running_service_gives_what_its_state_gives(state, tmp_path):
    with Worker(tmp_path, state=shutil.copytree(state, tmp_path / "state"), token="sesame") as worker:
        url = worker.url
        eventually(lambda: url in worker.log.read_text())
        for flags in (["--clusters", 2], ["ann"]):
            expected = run("interests", "--state", state, "--json", *flags)
            assert run("interests", "--to", url, "--token", "sesame", "--json", *flags) == expected
        with pytest.raises(ClickprintError, match="answered 404"):
            run("interests", "--to", url, "--token", "sesame", "nobody")
        with pytest.raises(ClickprintError, match="answered 401"):
            run("interests", "--to", url)
    with pytest.raises(ClickprintError, match="Cannot reach the service"):
        run("interests", "--to", url)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["nobody"], "no user 'nobody'"),
        (["--clusters", "31"], "from 0 to 30"),
        (["ann", "--figures", "figures"], "not both"),
    ],
)
def test_a_mistake_gets_a_sentence(state, flags, cause):
    with pytest.raises(ClickprintError, match=cause):
        run("interests", "--state", state, *flags)


def test_two_sources_are_refused(state):
    with pytest.raises(ClickprintError, match="only one of"):
        run("interests", "--state", state, "--to", f"http://127.0.0.1:{free_port()}")


def test_no_source_or_a_wrong_one(tmp_path):
    for flags, cause in [([], "Say where"), (["--state", tmp_path], "no clickprint state"), (["--to", "x"], "address")]:
        with pytest.raises(ClickprintError, match=cause):
            run("interests", *flags)
    assert list(tmp_path.iterdir()) == []
