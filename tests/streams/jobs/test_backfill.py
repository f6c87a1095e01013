"""`replay` takes logs in any order, and counts once what several of them hold."""

import shutil
from contextlib import closing

import pytest
from click.testing import CliRunner

from clickprint import Detector
from clickprint.models.simulation.traffic import START, Traffic, as_record
from clickprint.models.time import DAY, HOUR, MINUTE
from clickprint.streams.cli.commands.replay import replay
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.schema import open_store
from clickprint.streams.stores.sqlite import FILE
from tests.streams.stores import stored_state
from tests.workers import read_lines, write_lines

PAGEVIEWS = list(Traffic(users=6, days=9, seed=4, anonymous=0.1).pageviews())
ALL = list(map(as_record, PAGEVIEWS))
FIRST, SECOND, THIRD = (
    [as_record(one) for one in PAGEVIEWS if min((one.time - START) // (3 * DAY), 2) == part] for part in range(3)
)


@pytest.fixture
def run(tmp_path):
    """Replay some logs into one store, and return the identifications."""

    def run(*logs, store=("--state", tmp_path / "state")):
        paths = [write_lines(tmp_path / f"{number}.jsonl", log) for number, log in enumerate(logs)]
        done = CliRunner().invoke(replay, list(map(str, [*paths, "--out", tmp_path / "out", *store])))
        assert done.exit_code == 0, done.output
        return read_lines(tmp_path / "out" / "identifications.jsonl")

    return run


def pageviews(*runs):
    return sum({one["session_id"]: one["pageviews"] for records in runs for one in records}.values())


def accounts(folder):
    with closing(open_store(Settings(state=folder))) as store:
        return {account.user: account for account in StateQueries(store).accounts()}


@pytest.mark.parametrize("kind", ["state", "redis"])
def test_a_missing_log_is_taken_later_and_only_once(run, request, tmp_path, kind):
    store = f"--{kind}", request.getfixturevalue("redis_url") if kind == "redis" else tmp_path / "state"
    assert pageviews(run(FIRST, THIRD, store=store), run(SECOND, store=store)) == len(ALL)
    assert run(ALL, store=store) == []


def test_after_an_older_log_the_newest_sessions_are_still_the_recent_ones(run, tmp_path):
    run(THIRD)
    newest = {user: account.summaries[-3:] for user, account in accounts(tmp_path / "state").items()}
    run(FIRST)
    assert {user: account.summaries[-3:] for user, account in accounts(tmp_path / "state").items()} == newest


def test_a_second_proxy_of_the_same_sessions_continues_them(run):
    one, other = run(ALL[::2]), run(ALL[1::2])
    assert pageviews(one, other) == len(ALL)
    named = [record["continues"] for record in other if record["continues"]]
    assert len(named) > 0.9 * len(other)
    assert set(named) <= {record["session_id"] for record in one}
    assert sum(record["verdict"] == "mismatch" for record in other) <= 0.03 * len(other)


def test_files_that_overlap_count_once_and_equal_events_of_one_file_all_count(run):
    doubled = [ALL[0], *ALL]
    assert run(doubled[:3000], doubled[2000:], doubled[:3000], store=()) == run(doubled, store=())
    assert pageviews(run(doubled, store=())) == len(ALL) + 1


def test_replay_counts_the_events_of_sessions_that_are_open(run, tmp_path):
    detector = Detector()
    closed = detector.process(ALL[:3000]).to_dicts("identifications")
    detector.save(tmp_path / "state")
    replayed = run(ALL)
    left_open = Detector.open(tmp_path / "state").flush().to_dicts("identifications")
    assert left_open
    assert (pageviews(replayed), pageviews(closed, replayed, left_open)) == (len(ALL) - 3000, len(ALL))


def test_a_format_1_account_skips_its_sessions_and_takes_what_lies_between(run, tmp_path):
    (tmp_path / "state").mkdir()
    shutil.copyfile(stored_state.FOLDER / "format-1.sqlite", tmp_path / "state" / FILE)
    known = [event for day in (3, stored_state.DAYS + 1) for event in stored_state.session("cy", day)]
    row, time = as_record(known[0]), known[0].time // 1000
    rows = [as_record(event) | {"timestamp": event.time / 1e6} for event in known]
    rows += [row | {"timestamp": time + 5 * HOUR // 1000}, row | {"timestamp": time, "client": "phone"}]
    rows += [row | {"timestamp": time + MINUTE // 1000}]
    assert [(one["client"], one["pageviews"], bool(one["continues"])) for one in run(rows)] == [
        ("phone", 1, False),
        ("cy-laptop", 1, True),
        ("cy-laptop", 1, False),
    ]
    assert run(rows) == []
