"""Typed routes. A handler's annotations say what it takes and gives, for the request and for the OpenAPI document.

    @routes.route("GET", "/v1/things/{id}", "analyst", errors=[404])
    async def get_thing(request: web.Request, query: ThingQuery) -> Thing: ...

`query` and `body` are optional, and are checked before the handler runs. What it returns is sent as JSON.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from inspect import getdoc
from typing import Any, TypeVar, get_type_hints

import msgspec
from aiohttp import web
from msgspec import Struct

from clickprint.streams.config.tokens import Scope
from clickprint.streams.inputs.limits import KIB
from clickprint.streams.web.bodies import read_body
from clickprint.streams.web.context import HttpError, json_response

JSON_BYTES = 16 * KIB

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])


class NoQuery(Struct):
    """The query of a route that takes none."""


@dataclass(frozen=True)
class Endpoint:
    """One method on one path. `response` is the type of its answer, and `errors` the statuses peculiar to it.

    A raw endpoint has no `query`. Its handler reads the request, and makes the response.
    """

    method: str
    path: str
    scope: Scope
    handler: Callable[..., Awaitable[Any]]
    response: Any
    status: int = 200
    errors: Sequence[int] = ()
    query: type[Struct] | None = None
    body: type[Struct] | None = None
    body_bytes: int = JSON_BYTES

    @property
    def description(self) -> str:
        """The handler's docstring."""
        return getdoc(self.handler) or ""

    async def handle(self, request: web.Request) -> web.StreamResponse:
        """Answer a request. Raises HttpError for a query or a body that does not fit its type."""
        if self.query is None:
            response: web.StreamResponse = await self.handler(request)
            return response
        query = _decode_query(request, self.query)
        arguments = {} if self.query is NoQuery else {"query": query}
        if self.body:
            async with read_body(request, self.body_bytes) as data:
                arguments["body"] = _decode_body(data, self.body)
        return json_response(await self.handler(request, **arguments), self.status)


class Routes(list[Endpoint]):
    """The endpoints of one resource."""

    def route(self, method: str, path: str, scope: Scope, **options: Any) -> Callable[[Handler], Handler]:
        """A decorator that adds a handler, for callers with this scope. `options` are fields of `Endpoint`."""

        def add(handler: Handler) -> Handler:
            types = get_type_hints(handler)
            takes = {"query": types.get("query", NoQuery), "body": types.get("body")}
            self.append(Endpoint(method, path, scope, handler, types["return"], **takes, **options))
            return handler

        return add


def _decode_query(request: web.Request, kind: type[Struct]) -> Struct:
    for name in request.query:
        if name not in kind.__struct_fields__:
            known = ", ".join(kind.__struct_fields__) or "none"
            raise HttpError(400, f"There is no parameter {name[:40]!r}. This request takes: {known}.")
        if len(request.query.getall(name)) > 1:
            raise HttpError(400, f"The parameter {name} is given more than once.")
    try:
        return msgspec.convert(dict(request.query), kind, strict=False)
    except msgspec.ValidationError as error:
        raise HttpError(400, f"The query is not valid: {_cause(error)}.") from None


def _decode_body(data: bytes, kind: type[Struct]) -> Struct:
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise HttpError(400, f"The body is not valid: {_cause(error)}.") from None


def _cause(error: Exception) -> str:
    return str(error)[:300].replace("$.", "").rstrip(".")
