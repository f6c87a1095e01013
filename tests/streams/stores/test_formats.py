"""What each released format stored still opens, whole. The fixtures are never rewritten."""

import json
import shutil
from contextlib import closing

import pytest

from clickprint.models.findings import Feedback
from clickprint.models.findings.tracker import decode_finding
from clickprint.models.identification.ensemble.features import history
from clickprint.models.time import DAY, HOUR, MINUTE
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores import migration, schema
from clickprint.streams.stores.base import StoreHeld
from clickprint.streams.stores.export import export_user
from clickprint.streams.stores.histories import read_history
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.schema import FORMAT, open_store, read_layout
from clickprint.streams.stores.sqlite import FILE
from tests.models.findings import crowds
from tests.streams.stores.stored_state import (
    DAYS,
    FITTED,
    FOLDER,
    T0,
    WALL,
    from_shop,
    load_redis,
    session,
    start_engine,
    step,
)


@pytest.fixture(params=["sqlite", "redis"])
def settings(request, version, tmp_path):
    fixture = FOLDER / f"format-{version}.{request.param}"
    if request.param == "sqlite":
        shutil.copyfile(fixture, tmp_path / FILE)
        return Settings(state=tmp_path)
    load_redis(url := request.getfixturevalue("redis_url"), fixture.read_bytes())
    return Settings(redis=url)


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_it_opens_and_goes_on(settings, version):
    with closing(open_store(settings)) as store:
        queries, engine = StateQueries(store), start_engine(settings, store)
        accounts = {account.user: account for account in queries.accounts()}
        assert set(accounts) == {"ann", "bob", "cy", "dee", "eve"}
        assert (accounts["ann"].risk_state.held_count, accounts["bob"].risk_state.refused) == (1, 1)
        assert (accounts["dee"].muted_until, accounts["eve"].interests.pattern("sport")) == (WALL + DAY, "C2")
        assert [(one.user, one.status) for one in queries.findings("findings", 9)] == [("ann", "open")]
        assert [(one.user, one.status) for one in queries.findings("resolved", 9)] == [("bob", "intruder")]
        assert {decode_finding(value).user for _, value in store.scan(0, "deliveries")} == {"ann", "bob"}

        again = [*session("cy", DAYS + 1), *session("eve", DAYS - 1), *session("gone", 0)]
        records = step(engine, T0 + (DAYS + 2) * DAY + HOUR, [*again, *session("eve", DAYS + 2)])
        closed = [json.loads(record.value) for record in records["identifications"]]
        assert [(one["user"], one["pageviews"], one["verdict"], one["candidates"][0]["user"]) for one in closed] == [
            ("ann", 12, "mismatch", "eve"),  # These two were stored and not yet published.
            ("bob", 12, "mismatch", "dee"),
            ("cy", 12, "match", "cy"),
            ("eve", 12, "match", "eve"),
        ]
        totals = queries.checkpoints()[0].totals
        skipped = [totals.get(f"skipped:{why}", 0) for why in ("repeat", "enrolled", "erased")]
        assert skipped == ([12, 12, 12] if version == 1 else [24, 0, 12])  # Format 1 kept spans of time, not events.
        assert queries.account("bob").risk_state.compromised and not queries.account("ann").risk_state.compromised


@pytest.mark.parametrize("version", [f"{number}-shop" for number in range(2, FORMAT + 1)])
def test_weights_campaigns_intruders_and_visitors_open_and_go_on(settings):
    with closing(open_store(settings)) as store:
        queries, engine, users = StateQueries(store), start_engine(settings, store), crowds.USERS
        assert engine.load().scorer.model.status == FITTED
        assert [(one.status, one.accounts) for one in queries.findings("resolved", 9)] == [("intruder", users[:12])]
        openings = export_user(queries, "u12", WALL)["sessions_on_new_devices"]
        assert {one["ip"]: one["novelty"] for one in openings} == {"10.12.0.7": "first", "198.51.100.9": "stranger"}

        later = 3 * HOUR + 6 * MINUTE
        going_on = crowds.stuffing(["u24"], "bot", "198.51.100.9", start=later)
        returning = crowds.visit(later, "u30", ["/account"], 0, "thief", "192.0.2.1")
        logging_in = crowds.visit(later, "u39", ["/account"], 0, "laptop-u39", "10.39.0.7")
        records = step(engine, T0 + 5 * HOUR, from_shop([*going_on, *returning, *logging_in]))
        closed = {one["user"]: one for one in (json.loads(record.value) for record in records["identifications"])}
        assert (closed["u39"]["preceded_by"], closed["u39"]["verdict"]) == (closed[None]["session_id"], "match")
        assert "intruder_client" in [one["kind"] for one in closed["u30"]["evidence"]]
        assert users[12:25] in [one.accounts for one in queries.findings("findings", 9)]


@pytest.mark.parametrize("version", [1])
@pytest.mark.parametrize("commits", range(4))
def test_a_migration_that_is_killed_goes_on(settings, commits, monkeypatch):
    monkeypatch.setattr(migration, "_USERS_A_COMMIT", 2)
    with closing(open_store(settings)) as store:
        commit, left = store.commit, iter(range(commits))

        def commit_or_die(*arguments):
            if next(left, None) is None:
                raise KeyboardInterrupt
            return commit(*arguments)

        store.commit = commit_or_die
        with pytest.raises(KeyboardInterrupt):
            read_layout(store)
        assert json.loads(store.layout())["format"] == FORMAT  # So the older release keeps out.
    with closing(open_store(settings)) as store:
        assert not read_layout(store).migrating
        held = start_engine(settings, store).load().users
        learned = {account.user: account.risk_state.learned for account in StateQueries(store).accounts()}
        assert learned == {user: len(history.decode(read_history(store, 1, user))[0]) for user in held.values()}
        assert store.old_histories(list(held)) == [None] * len(held)
        assert store.count(0, "standings") == len(held)
        assert learned == dict.fromkeys(("ann", "bob", "cy", "dee", "eve"), DAYS)


@pytest.mark.parametrize("version", [1])
def test_a_store_that_an_older_worker_holds_is_not_migrated(settings, monkeypatch):
    monkeypatch.setattr(schema, "LEASE_SECONDS", -2)
    with closing(open_store(settings)) as older, closing(open_store(settings)) as store:
        assert older.claim(0)
        with pytest.raises(StoreHeld):
            read_layout(store)
        assert json.loads(store.layout())["format"] == 1


@pytest.mark.parametrize("version", [1])
def test_a_session_held_in_format_1_can_still_be_ruled_on(settings):
    with closing(open_store(settings)) as store:
        engine, theirs = start_engine(settings, store), [one.page for one in session("eve", 0)[:6]]
        assert not any(engine.load().scorer.model.familiar("ann", theirs))
        engine.execute(0, Feedback("user", StateQueries(store).account("ann").finding))
        assert all(engine.load().scorer.model.familiar("ann", theirs))
