"""Tokens with scopes, the audit stream, and export."""

import json
import re
import shutil

import pytest

from clickprint.models.errors import ClickprintError
from clickprint.models.ids import owner_key
from clickprint.streams.config.settings import Settings
from clickprint.streams.web.routes.table import ENDPOINTS
from clickprint.streams.web.server import check_address
from tests.streams.web.running import pageview
from tests.streams.web.story import MARKED_VICTIM, VICTIM
from tests.workers import Worker, clickprint, eventually, read_lines

TOKENS = ("shipper:ingest:s-1", "login:assess:s-2", "grace:analyst:s-3", "shop:ingest+assess:s-4")
INGEST, ASSESS = {"POST /v1/pageviews"}, {"POST /v1/assess", "GET /v1/users/{user}/risk"}
ADMIN_ONLY = {"DELETE /v1/users/{user}", "GET /v1/users/{user}/export"}


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def audit_records(state, how_many):
    path = state / "audit.jsonl"
    eventually(lambda: path.exists() and path.read_text().count("\n") >= how_many)
    return read_lines(path)


def test_each_token_may_do_what_its_scopes_allow_and_no_more(start):
    client = start(token="s-0", tokens=TOKENS)
    every = {f"{one.method} {one.path}": (one.method, one.path.format(user="ada", id="1")) for one in ENDPOINTS}

    def allowed(secret):
        return {name for name, request in every.items() if client.ask(*request, None, bearer(secret)).status != 403}

    assert [allowed(f"s-{number}") for number in range(5)] == [
        set(every),
        INGEST,
        ASSESS,
        set(every) - INGEST - ADMIN_ONLY,
        INGEST | ASSESS,
    ]
    assert client.ask("HEAD", "/v1/users/ada", None, bearer("s-1")).status == 403
    assert [client.ask("GET", "/metrics", None, bearer(secret)).status for secret in ("s-1", "s-9")] == [200, 401]


@pytest.mark.parametrize(
    "tokens", ["hunter2", "a:hunter2", "a:root:hunter2", "a:admin:", "a:admin:hunter2 b:ingest:hunter2"]
)
def test_a_malformed_token_stops_the_start_and_is_not_quoted(tokens):
    with pytest.raises(ClickprintError, match="token") as error:
        check_address(Settings(tokens=tuple(tokens.split())))
    assert "hunter2" not in str(error.value)


def test_named_tokens_alone_let_the_service_listen_anywhere():
    check_address(settings := Settings(host="192.0.2.1", tokens=TOKENS))
    assert "s-1" not in repr(settings)


def test_the_audit_stream_says_who_did_what(resume):
    client, grace = resume(token="s-0", tokens=TOKENS), bearer("s-3")
    for _ in range(3):
        profile = client.ask("GET", f"/v1/users/{VICTIM}", None, grace).json
    client.ask("POST", "/v1/feedback", {"ruling": "user", "finding_id": profile["finding"]["id"]}, grace)
    client.ask("PUT", "/v1/users/u5/mute", {"duration": "1h"}, grace)
    client.ask("DELETE", "/v1/users/u5/mute", None, grace)
    assert client.ask("DELETE", "/v1/users/u6", None, grace).status == 403
    client.ask("GET", "/v1/users/u6/export", None, bearer("s-0"))
    client.ask("DELETE", "/v1/users/u7", None, bearer("s-0"))
    records = audit_records(client.service.settings.state, 6)
    assert [(one["actor"], one["action"], one.get("user")) for one in records] == [
        ("grace", "open_profile", VICTIM),
        ("grace", "rule", VICTIM),
        ("grace", "mute", "u5"),
        ("grace", "unmute", "u5"),
        ("admin", "export", "u6"),
        ("admin", "erase", None),
    ]
    assert records[-1]["user_key"] == owner_key("u7")
    assert all(one["timestamp"].startswith("2026-01-27T00:") for one in records)


def test_an_export_has_all_of_one_user_and_names_no_other(busy):
    busy.send([pageview(MARKED_VICTIM, url="https://open.example/now")])
    profile = busy.get("/v1/users?q=eve")["users"][0]
    exported = json.loads(clickprint("export", MARKED_VICTIM, to=busy.url).stdout)
    assert exported["account"]["user"] == MARKED_VICTIM and exported["history"] and exported["identifications"]
    assert [one["pages"] for one in exported["open_sessions"]] == [["open.example/now"]]
    assert profile["finding"]["id"] in [one["id"] for one in exported["findings"]]
    assert "health" in [one["tag"] for one in exported["interests"]["tags"]]
    assert profile["last_session"] == exported["account"]["visits"][-1]["end"]
    del exported["history"]  # Base64 can spell anything.
    assert not re.search(r'["\s]u\d+["\s]', json.dumps(exported))


def test_an_export_from_the_store_is_the_same(busy):
    folder = busy.service.settings.state
    exported = json.loads(clickprint("export", "u5", state=folder).stdout)
    assert exported | {"exported": None} == busy.get("/v1/users/u5/export") | {"exported": None}
    busy.ask("DELETE", "/v1/users/u5")
    failed = clickprint("export", "u5", state=folder, check=False)
    assert failed.returncode == 1 and "Nothing is stored about 'u5'" in failed.stderr


def test_commands_on_a_stopped_store_are_audited_by_the_next_worker(story_state, tmp_path):
    state = shutil.copytree(story_state, tmp_path / "state")
    for command in "export", "forget":
        clickprint(command, "u5", state=state)
    with Worker(tmp_path, state=state):
        records = audit_records(state, 2)
    assert [(one["actor"], one["action"], one["user_key"], one.get("user")) for one in records] == [
        ("command line", action, owner_key("u5"), None) for action in ("export", "erase")
    ]
