"""Framed records, against a stand-in for the registry's two read routes."""

import json
from base64 import b64encode
from datetime import UTC, datetime
from io import BytesIO
from types import SimpleNamespace

import fastavro
import pytest

from clickprint.models.errors import ClickprintError
from clickprint.streams.config.settings import Settings
from clickprint.streams.kafka.schema_registry import RegistryUnavailable, SchemaRegistry
from tests.json_server import json_server
from tests.streams.kafka.test_kafka import DAY, T0, event, finish, output, sizes
from tests.workers import Worker, eventually, produce


def record(name, **fields):
    return {"type": "record", "name": name, "fields": [{"name": name, "type": kind} for name, kind in fields.items()]}


VIEW = record(
    "View", timestamp={"type": "long", "logicalType": "timestamp-millis"}, url="string", user=["null", "string"]
)
SCHEMAS = {
    "/schemas/ids/1": {"schema": json.dumps(VIEW)},
    "/schemas/ids/2": {"schema": "{}", "schemaType": "JSON"},
    "/schemas/ids/3": {"schema": "", "schemaType": "PROTOBUF"},
    "/schemas/ids/4": {
        "schema": json.dumps(record("Envelope", view="View")),
        "references": [{"name": "View", "subject": "a/view", "version": 7}],
    },
    "/schemas/ids/5": {"schema": json.dumps(record("Chain", next=["null", "Chain"]))},
    "/schemas/ids/6": {"schema": json.dumps(record("Nulls", all={"type": "array", "items": "null"}))},
    "/subjects/a%2Fview/versions/7": {"schema": json.dumps(VIEW)},
}


def framed(schema_id, body):
    return b"\0" + schema_id.to_bytes(4) + body


def avro(user, time=T0):
    fastavro.schemaless_writer(body := BytesIO(), VIEW, event(user, datetime.fromtimestamp(time, UTC)))
    return body.getvalue()


@pytest.fixture
def registry():
    def answer(request):
        if server.down or request.headers["authorization"] != "Basic " + b64encode(b"key:s3/cret").decode():
            return 503 if server.down else 401, {}
        return (200, SCHEMAS[request.path]) if request.path in SCHEMAS else (404, {"error_code": 40403})

    with json_server(answer) as server:
        server.down, server.login = False, server.url.replace("//", "//key:s3%2Fcret@")
        yield server


def unframe(url, *values):
    records = [SimpleNamespace(value=value, offset=offset) for offset, value in enumerate(values)]
    return SchemaRegistry(Settings(schema_registry=url)).unframe(records, "topic/0")


def test_framed_json_needs_no_registry():
    values, offsets, [rejected] = unframe(None, framed(9, b"{}"), framed(1, avro("ann")), b"a,b", None)
    assert (values, offsets, rejected.offset) == ([b"{}", b"a,b", None], [0, 2, 3], 1)
    assert "set --schema-registry" in rejected.detail


def test_avro_becomes_json_and_each_schema_is_fetched_once(registry):
    values, _, rejected = unframe(registry.login, *[framed(1, avro("ann")), framed(4, avro(None))] * 2)
    ann = event("ann", "2026-01-05T08:00:00Z")
    assert ([json.loads(value) for value in values], rejected) == ([ann, {"view": ann | {"user": None}}] * 2, [])
    assert len(registry.requests) == 3


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (framed(9, b"x"), "not in the registry"),
        (framed(3, b"x"), "neither Avro nor JSON"),
        (framed(1, avro("ann")[:-1]), "does not fit"),
        (framed(1, avro("ann") + b"x"), "does not fit"),
        (framed(5, b"\2" * 400_000 + b"\0"), "does not fit"),
        (framed(6, b"\xfe" * 8 + b"\1\0"), "take no bytes"),
    ],
    ids=["unknown", "protobuf", "short", "long", "deep", "endless"],
)
def test_a_record_that_cannot_be_read_is_rejected_with_the_cause(registry, value, cause):
    values, _, [rejected] = unframe(registry.login, value)
    assert (values, cause in rejected.detail) == ([], True)


def test_a_wrong_login_or_url_rejects_nothing_and_is_not_quoted(registry):
    with pytest.raises(RegistryUnavailable, match="answered 401") as failure:
        unframe(registry.login.replace("key", "other"), framed(1, avro("ann")))
    assert "cret" not in str(failure.value)
    with pytest.raises(ClickprintError, match="needs a URL"):
        unframe("registry.example")


def test_a_worker_waits_for_the_registry_and_loses_nothing(registry, on_kafka, tmp_path):
    plain, registry.down = json.dumps(event("ann", T0 + 1)).encode(), True
    values = [framed(1, avro("ann")), framed(2, plain), framed(9, b"x"), event("ann", T0 + 2)]
    with Worker(tmp_path, **on_kafka, partitions=1, schema_registry=registry.login) as worker:
        produce(on_kafka["kafka"], on_kafka["topic"], values)
        eventually(lambda: "schema registry" in worker.request("GET", "/readyz")[1])
        registry.down = False
        produce(on_kafka["kafka"], on_kafka["topic"], [framed(1, avro("bob", T0 + DAY))])
        finish(worker, 1)
    assert ("ann", 3) in sizes(on_kafka)
    assert [one["reason"] for one in output(on_kafka, "rejected")] == ["bad_encoding"]
