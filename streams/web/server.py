"""The HTTP server: where it listens, and what every request passes through."""

import asyncio
import errno
import logging
import os
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler

from clickprint.models.errors import ClickprintError
from clickprint.streams.assess.assessor import Assessor
from clickprint.streams.config.settings import Settings
from clickprint.streams.config.tokens import Scope, read_tokens
from clickprint.streams.monitoring.logs import log
from clickprint.streams.monitoring.redaction import redact
from clickprint.streams.stores.base import StoreUnavailable
from clickprint.streams.stores.indexes import FindingIndex, UserIndex
from clickprint.streams.web.auditor import AUDITOR, Auditor
from clickprint.streams.web.auth import SECURITY_HEADERS, TOKENS, authorize, is_loopback
from clickprint.streams.web.bodies import BODY_BUDGET, BodyBudget
from clickprint.streams.web.context import FINDINGS, SCAN_LOCK, SERVICE, USERS, HttpError, json_response
from clickprint.streams.web.refusals import REFUSALS, Refusals
from clickprint.streams.web.routes import assess, console, health, openapi, pageviews
from clickprint.streams.web.routes.table import ENDPOINTS
from clickprint.streams.worker.service import Overloaded, Service, Unavailable

_LINE_BYTES = 16_384  # The longest user name, percent-encoded, with room to spare.
_PARAMETER = re.compile(r"{(\w+)}")  # aiohttp's own pattern for one refuses braces, which a name may hold.
_SCOPES = {(one.method, one.path): one.scope for one in ENDPOINTS}


def check_address(settings: Settings) -> None:
    """Raise ClickprintError if a token is malformed, or if the service would listen beyond loopback without one."""
    if not read_tokens(settings) and not is_loopback(settings.host):
        raise ClickprintError(
            f"To listen on '{settings.host}', which is not loopback, set --token or CLICKPRINT_TOKEN."
        )


@asynccontextmanager
async def listening(service: Service) -> AsyncIterator[str]:
    """Answer requests for as long as the block runs, and give the base URL.

    Raises ClickprintError if `check_address` does, or if the port cannot be opened.
    """
    host, port = service.settings.host, service.settings.port
    check_address(service.settings)
    app = _application(service)
    # aiohttp's own log quotes the bytes of a malformed request, and those may hold the token.
    server_log = logging.getLogger("aiohttp.server")
    server_log.addFilter(redact)
    runner = web.AppRunner(
        app, access_log=None, logger=server_log, auto_decompress=False, max_line_size=_LINE_BYTES, shutdown_timeout=1
    )
    await runner.setup()
    sharing = asyncio.ensure_future(app[REFUSALS].share())
    try:
        try:
            await web.TCPSite(runner, host, port, backlog=1024).start()
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise ClickprintError(f"Port {port} on {host} is in use: choose another with --port.") from None
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or error
            raise ClickprintError(f"Cannot listen on {host}, port {port}: {cause}.") from None
        yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"
    finally:
        sharing.cancel()
        await runner.cleanup()
        app[assess.ASSESSOR].close()


def _application(service: Service) -> web.Application:
    app = web.Application(middlewares=[_middleware])
    app[SERVICE], app[TOKENS], app[BODY_BUDGET] = service, read_tokens(service.settings), BodyBudget()
    app[pageviews.PARSER], app[SCAN_LOCK] = pageviews.BodyParser(service), asyncio.Lock()
    app[REFUSALS], app[AUDITOR] = Refusals(service.store), Auditor(service)
    app[assess.ASSESSOR] = Assessor(service)
    app[FINDINGS], app[USERS] = FindingIndex(service.queries), UserIndex(service.queries)
    for part in (console, health, openapi):
        app.add_routes(part.routes)
    app.add_routes(web.route(one.method, _PARAMETER.sub(r"{\1:[^/]+}", one.path), one.handle) for one in ENDPOINTS)
    return app


@web.middleware
async def _middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
    started, service = time.perf_counter(), request.app[SERVICE]
    route = request.match_info.route.resource.canonical if request.match_info.route.resource else "other"
    scope = _SCOPES.get((request.method.replace("HEAD", "GET"), route))
    try:
        response = await _authorized(request, handler, scope)
    except HttpError as error:
        response = json_response({"error": str(error)}, error.status, error.headers)
    except (Overloaded, Unavailable, StoreUnavailable) as error:
        response = json_response(
            {"error": str(error)}, 429 if isinstance(error, Overloaded) else 503, {"Retry-After": "1"}
        )
    except ClickprintError as error:
        response = json_response({"error": str(error)}, 400)
    except web.HTTPException as error:
        allowed = {"Allow": error.headers["Allow"]} if "Allow" in error.headers else None
        response = json_response({"error": f"{error.reason.capitalize()}."}, error.status, allowed)
    except Exception:
        log.exception("%s %s failed.", request.method, route)
        response = json_response({"error": "The request failed: see the worker's log."}, 500)
    response.headers.update(SECURITY_HEADERS)
    service.metrics.requests.labels(route, response.status).inc()
    service.metrics.request_seconds.observe(time.perf_counter() - started)
    return response


async def _authorized(request: web.Request, handler: Handler, scope: Scope | None) -> web.StreamResponse:
    """Handle a request if it may be made. Events that are turned away for good are noted, for the status page."""
    try:
        authorize(request, scope)
        return await handler(request)
    except ClickprintError as error:
        if scope == "ingest" and not isinstance(error, Overloaded | Unavailable | StoreUnavailable):
            status = error.status if isinstance(error, HttpError) else 400
            request.app[REFUSALS].note(status, str(error), request.app[SERVICE].clock())
        raise
