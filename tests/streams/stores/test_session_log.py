"""Erasure from the identifications that a partition keeps."""

from contextlib import closing

import pytest
from msgspec import json, msgpack

from clickprint.models.identification.records import Candidate
from clickprint.models.ids import owner_key
from clickprint.models.pipeline.step import Outputs
from clickprint.models.state import Entry
from clickprint.models.time import DAY
from clickprint.streams.outputs.records import Identification
from clickprint.streams.stores.base import PartitionReader
from clickprint.streams.stores.session_log import LoggedSession, SessionLog, decode_logged
from clickprint.streams.stores.sqlite import SqliteStore


@pytest.mark.parametrize(("erased", "verdict", "left"), [("ann", "unknown", "bob"), ("bob", "identified", "ann")])
def test_a_session_identified_as_an_erased_user_names_nobody_else(tmp_path, erased, verdict, left):
    candidates = [Candidate("ann", 0.9), Candidate("bob", 0.01)]
    record = Identification("s", None, "kiosk", "", "", 1, "identified", None, candidates, [], 0, None)
    logged = LoggedSession(None, "kiosk", 0, 0, (), ["ann", "bob"], json.encode(record))
    with closing(SqliteStore(tmp_path)) as store:
        store.amend(0, "identifications", "s", Entry(msgpack.encode(logged)))
        log = SessionLog(PartitionReader(store, 0), DAY)
        log.erase(owner_key(erased))
        after = decode_logged(log.drain(Outputs(), [], 0)["s"].value).identification()
    assert (after.verdict, [one.user for one in after.candidates]) == (verdict, [left])
