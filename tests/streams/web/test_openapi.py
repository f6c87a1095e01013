"""The served OpenAPI document is valid, and the service keeps to it under requests that are generated from it."""

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings, strategies
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from clickprint.streams.web.routes.table import ENDPOINTS
from tests.streams.web.story import VICTIM

CONFORMANCE = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
SEEDED = settings(
    max_examples=10,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)


def operations(client):
    schema = schemathesis.openapi.from_url(f"{client.url}/openapi.json")
    schema.validate()
    found = [result.ok() for result in schema.get_all_operations()]
    assert len(found) == len(ENDPOINTS)
    return found


def test_generated_requests_get_documented_answers(busy):
    for operation in operations(busy):
        modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

        @SEEDED
        @given(strategies.one_of(modes))
        def check(case):
            case.call_and_validate(checks=CONFORMANCE)

        check()


def test_the_answers_about_real_users_findings_and_sessions_fit_their_schemas(busy):
    finding = busy.get(f"/v1/users/{VICTIM}/risk")["finding"]
    ruling = {"ruling": "intruder", "finding_id": finding["id"]}
    bodies = {
        "/v1/pageviews": {"timestamp": finding["end"], "url": "news.example", "user": "ada"},
        "/v1/assess": {"timestamp": finding["end"], "url": "news.example/checkout", "user": VICTIM, "client": "new"},
        "/v1/feedback": ruling,
        "/v1/feedback/bulk": {"rulings": [ruling, ruling | {"ruling": "user"}]},
        "/v1/users/{user}/mute": {"duration": "1h"},
    }
    for operation in sorted(operations(busy), key=lambda one: one.label == "DELETE /v1/users/{user}"):
        path = operation.path
        case = operation.Case(
            path_parameters={"user": VICTIM, "id": finding["sessions"][0] if "sessions" in path else finding["id"]},
            query={"ip": finding["ip"]} if path == "/v1/sessions" else None,
            **({"body": bodies[path], "media_type": "application/json"} if operation.method in ("post", "put") else {}),
        )
        assert case.call_and_validate(checks=CONFORMANCE).status_code in (200, 202), operation.label
