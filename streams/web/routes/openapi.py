"""GET /openapi.json: the OpenAPI 3.1 document, made from the endpoints' types."""

import re
from collections import defaultdict
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from aiohttp import web
from msgspec import json

from clickprint.streams.web.context import json_response
from clickprint.streams.web.endpoints import Endpoint
from clickprint.streams.web.routes.table import ENDPOINTS
from clickprint.streams.web.views.common import Error

_ANY_REQUEST = (400, 401, 403, 429, 503)
_WITH_A_BODY = (408, 413, 415)
_REFERENCE = "#/components/schemas/{name}"
_EVENTS = {
    "description": "One JSON object, an array, or lines of any input format, plain or gzipped.",
    "required": True,
    "content": {
        "application/json": {
            "schema": {"type": ["object", "array"]},
            "example": {"timestamp": "2026-01-02T09:15:00Z", "url": "https://news.example.com/", "user": "u17"},
        },
        "text/plain": {"schema": {"type": "string"}},
    },
}
_FORMAT = {"name": "format", "in": "query", "schema": {"type": "string"}, "description": "As for --format."}

routes = web.RouteTableDef()


@routes.get("/openapi.json")
async def get_document(request: web.Request) -> web.Response:
    """The document. It holds no data, and so needs no token."""
    return json_response(document())


@cache
def document() -> dict[str, Any]:
    """The OpenAPI document of every endpoint under /v1."""
    types = list(dict.fromkeys([Error, *(kind for one in ENDPOINTS for kind in (one.response, one.body) if kind)]))
    references, components = json.schema_components(types, ref_template=_REFERENCE)
    schemas = dict(zip(types, references, strict=True))
    paths: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for endpoint in ENDPOINTS:
        paths[endpoint.path][endpoint.method.lower()] = _operation(endpoint, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "clickprint", "version": version("clickprint")},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _operation(endpoint: Endpoint, schemas: dict[Any, dict[str, Any]]) -> dict[str, Any]:
    def content(kind: Any) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": schemas[kind]}}}

    body = _EVENTS if _takes_events(endpoint) else endpoint.body and {"required": True, **content(endpoint.body)}
    errors = sorted({*_ANY_REQUEST, *endpoint.errors, *(_WITH_A_BODY if body else ())})
    answers = {endpoint.status: endpoint.response} | dict.fromkeys(errors, Error)
    return {
        "operationId": endpoint.handler.__name__,
        "summary": endpoint.description,
        "security": [{"token": [endpoint.scope]}],
        "parameters": _parameters(endpoint),
        **({"requestBody": body} if body else {}),
        "responses": {
            str(status): {"description": HTTPStatus(status).phrase, **content(kind)} for status, kind in answers.items()
        },
    }


def _takes_events(endpoint: Endpoint) -> bool:
    return endpoint.query is None and endpoint.body is None


def _parameters(endpoint: Endpoint) -> list[dict[str, Any]]:
    in_path = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string", "minLength": 1}}
        for name in re.findall(r"{(\w+)}", endpoint.path)
    ]
    if endpoint.query is None:
        return [*in_path, _FORMAT] if _takes_events(endpoint) else in_path
    [query] = json.schema_components([endpoint.query])[1].values()
    return in_path + [{"name": name, "in": "query", "schema": schema} for name, schema in query["properties"].items()]
