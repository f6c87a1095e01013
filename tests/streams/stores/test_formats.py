"""What each released format stored still opens, whole. The fixtures are never rewritten."""

import json
import shutil
from contextlib import closing

import pytest

from clickprint.models.findings.tracker import decode_finding
from clickprint.models.time import DAY, HOUR
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.schema import FORMAT, open_store
from clickprint.streams.stores.sqlite import FILE
from tests.streams.stores.stored_state import DAYS, FOLDER, T0, WALL, load_redis, session, start_engine, step


@pytest.fixture(params=["sqlite", "redis"])
def settings(request, version, tmp_path):
    fixture = FOLDER / f"format-{version}.{request.param}"
    if request.param == "sqlite":
        shutil.copyfile(fixture, tmp_path / FILE)
        return Settings(state=tmp_path)
    load_redis(url := request.getfixturevalue("redis_url"), fixture.read_bytes())
    return Settings(redis=url)


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_it_opens_and_goes_on(settings):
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
        assert [totals[name] for name in ("skipped:repeat", "skipped:enrolled", "skipped:erased")] == [12, 12, 12]
