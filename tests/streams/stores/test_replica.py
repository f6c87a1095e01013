"""Workers that hold only some users, and keep one another's histories up to date."""

import json
from collections import Counter
from contextlib import ExitStack, closing

import pytest
import redis

from clickprint.models.findings.records import Feedback
from clickprint.models.identification.ensemble.features import history
from clickprint.models.ids import owner_key
from clickprint.models.pipeline import Replay
from clickprint.models.pipeline.commands import Forget
from clickprint.models.time import DAY, HOUR, MINUTE
from clickprint.streams.config.build import make_config, make_scorer, make_tagger
from clickprint.streams.config.settings import Settings
from clickprint.streams.jobs.enrolment import enrolling
from clickprint.streams.stores.base import Fenced, StoreUnavailable
from clickprint.streams.stores.histories import read_history
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.schema import open_store
from tests.streams.stores.stored_state import T0, WALL, dump_redis, known_users, load_redis, session, start_engine, step

USERS = "ann", "bob", "cy", "dee", "eve", "Zoë"
ENROLLED = 12


@pytest.fixture
def worker(redis_url):
    """Starts an engine with a connection of its own. Its `fetched` counts the values that it has read, by table."""
    with ExitStack() as stores:

        def start(**settings):
            settings = Settings(redis=redis_url, partitions=1, **settings)
            store = stores.enter_context(closing(open_store(settings)))
            engine, fetch = start_engine(settings, store), store.fetch

            def counting(partition, table, keys):
                values = fetch(partition, table, keys)
                engine.fetched[table] += sum(map(bool, values))
                return values

            engine.fetched, store.fetch = Counter(), counting
            engine.load()
            return engine

        yield start


def visit(engine, day, users=USERS, habits=None):
    """A session of each user on that day. Returns the identifications."""
    records = step(engine, T0 + day * DAY + HOUR, [one for user in users for one in session(user, day, habits)])
    engine.partitions[0].published()
    return [json.loads(record.value) for record in records["identifications"]]


def enrol(engine):
    for day in range(ENROLLED):
        visit(engine, day)
    return engine


def agrees_with_store(engine, users=USERS):
    """Whether it holds these users, each just as a new worker would."""
    replica = engine.load()
    fresh = start_engine(engine.settings, open_store(engine.settings)).load()
    pages = sorted({one.page for user in USERS for one in session(user, 0)} | {"new0.example/news"})
    same = all(replica.model.familiar(user, pages) == fresh.model.familiar(user, pages) for user in users)
    digests = [{user: held.digest for user, held in one._held.items()} for one in (replica, fresh)]
    return same and digests[0] == digests[1] and set(known_users(engine)) == set(users)


def test_another_worker_repeats_learning_and_unlearning_without_fetching_a_history(worker):
    follower, owner = worker(), worker()
    for day in range(ENROLLED):
        [latest, *_] = visit(owner, day)
        follower.load()
    owner.execute(0, Feedback("intruder", user=latest["user"], session_id=latest["session_id"]))
    assert StateQueries(owner.store).account(latest["user"]).risk_state.refused == 1
    assert agrees_with_store(follower)
    assert follower.fetched["histories"] == owner.fetched["histories"] == 0


def test_a_busy_account_is_not_fetched_again(worker, monkeypatch):
    monkeypatch.setattr("clickprint.models.pipeline.accounts.account_cache.FEWEST_CACHED", 1)
    monkeypatch.setattr("clickprint.models.pipeline.accounts.account_cache.CACHED_BYTES", 0)
    assert enrol(worker()).fetched["users"] == 0


def test_a_worker_that_falls_behind_the_log_reads_the_histories(worker):
    follower, owner = worker(), enrol(worker())
    follower.load()
    visit(owner, ENROLLED, ["ann"], habits="new")
    owner.execute(0, Forget(owner_key("bob"), WALL))
    owner.clock = lambda: WALL + MINUTE
    visit(owner, ENROLLED + 1, ["cy"])
    assert owner.store.count(0, "changes") == 2  # The last entry, and the position.
    assert agrees_with_store(follower, set(USERS) - {"bob"})


def test_workers_go_back_with_the_store_even_if_its_log_has_grown_again(worker, redis_url):
    follower, owner = worker(), enrol(worker())
    earlier = dump_redis(redis_url)
    visit(owner, ENROLLED, ["ann", "new"])
    assert "new" in follower.load().users.values()
    redis.Redis.from_url(redis_url).flushall()
    load_redis(redis_url, earlier)
    with pytest.raises(Fenced):
        visit(owner, ENROLLED + 1, ["bob"])
    for day in 1, 2, 3:
        visit(owner, ENROLLED + day, ["cy"])
    assert agrees_with_store(owner) and agrees_with_store(follower)


@pytest.mark.parametrize("written", [False, True])
def test_a_failed_step_fetches_only_the_users_that_it_changed(worker, monkeypatch, written):
    owner = enrol(worker())
    commit = owner.store.commit

    def fail(*arguments):
        if written:
            commit(*arguments)
        raise StoreUnavailable("down")

    with monkeypatch.context() as patch, pytest.raises(StoreUnavailable):
        patch.setattr(owner.store, "commit", fail)
        visit(owner, ENROLLED, ["ann", "new"])
    assert agrees_with_store(owner, [*USERS, "new"] if written else USERS)
    assert owner.fetched["histories"] == 1  # A new user's is made from the log.


def test_only_recent_users_are_named_and_every_claim_is_judged(worker):
    follower, owner = worker(named_users=3), enrol(worker(named_users=3))
    for day, user in enumerate(USERS, ENROLLED):
        assert user not in known_users(owner) or day < ENROLLED + 3
        [judged] = visit(owner, day, [user])
        assert (judged["verdict"], judged["candidates"][0]["user"]) == ("match", user)
        assert len(follower.load().users) == len(known_users(owner)) == 3
    assert agrees_with_store(owner, USERS[3:]) and agrees_with_store(follower, USERS[3:])
    assert visit(owner, 30, ["ann"], habits="eve")[0]["verdict"] == "mismatch"
    owner.release()
    everybody = worker().load().model
    assert all(all(everybody.familiar(user, [one.page for one in session(user, 0)[:6]])) for user in USERS)


def test_a_history_that_was_dropped_from_memory_grows_as_if_it_had_stayed(worker, redis_url):
    learned = []
    for named_users in 2, 100:
        redis.Redis.from_url(redis_url).flushall()
        engine = worker(named_users=named_users)
        for day in range(4):
            for user in USERS:
                visit(engine, day * len(USERS) + USERS.index(user), [user])
        learned.append([len(read_history(engine.store, 1, user)) for user in USERS])
    assert learned[0] == learned[1]


@pytest.mark.parametrize("named_users", [2, 100])
def test_erasure_reaches_the_log_and_other_workers(worker, named_users):
    follower, owner = worker(), worker(named_users=named_users)
    visit(owner, 0, ["lovelace"])
    follower.load()
    visit(owner, 1, ["lovelace"])
    visit(owner, 2)
    assert sum(b"lovelace" in value for _, value in owner.store.scan(0, "changes")) == 2
    owner.execute(0, Forget(owner_key("lovelace"), WALL))
    for table in "changes", "histories":
        assert not any(b"lovelace" in key.encode() + value for key, value in owner.store.scan(0, table))
    assert agrees_with_store(follower)


def test_enrolment_loses_no_user_past_the_number_that_is_named(where):
    settings, users = Settings(**where, named_users=2), [f"u{number}" for number in range(20)]
    for first_day in 0, 20:
        scorer = make_scorer(settings, make_tagger(settings))
        log = [one for day, user in enumerate(users, first_day) for one in session(user, day)]
        with enrolling(settings, scorer) as enrolment:
            replay = Replay(make_config(settings), scorer, WALL, enrolment)
            enrolment.save(replay, sum((out.counts for out in replay.run([log])), Counter()))
    with closing(open_store(settings)) as store:
        engine, partitions = start_engine(settings, store), StateQueries(store).layout.partitions
        engine.load()
        assert sorted(known_users(engine)) == users[-2:]
        assert [len(history.decode(read_history(store, partitions, user))[0]) for user in users] == [2] * len(users)
