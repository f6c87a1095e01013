"""Closed sessions, anonymous ones too: one by its id, or those of a client or an address with their accounts."""

from asyncio import to_thread
from collections import defaultdict
from heapq import nlargest
from typing import Annotated

from aiohttp import web
from msgspec import UNSET, Meta, Struct, UnsetType, structs

from clickprint.models.time import rfc3339
from clickprint.streams.outputs.records import Identification
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.session_log import LoggedSession
from clickprint.streams.web.context import SCAN_LOCK, SERVICE, HttpError
from clickprint.streams.web.endpoints import Routes
from clickprint.streams.web.views.common import DeviceView, Offset, Time

MOST_ACCOUNTS = 200

_Text = Annotated[str, Meta(min_length=1)]

routes = Routes()


class SessionView(Identification, frozen=True, kw_only=True):
    """A closed session's identification, with each address and browser that it showed."""

    devices: list[DeviceView]

    @classmethod
    def from_log(cls, logged: LoggedSession) -> "SessionView":
        """The view of a session in the store's log."""
        devices = [DeviceView.of(device) for device in logged.devices]
        return cls(**structs.asdict(logged.identification()), devices=devices)


class SessionQuery(Struct):
    """The client or address whose sessions are listed, and the page."""

    client: _Text | UnsetType = UNSET
    ip: _Text | UnsetType = UNSET
    limit: Annotated[int, Meta(ge=1, le=200)] = 50
    offset: Offset = 0


class AccountUse(Struct):
    """How many of the sessions claimed one account, and when the first and the last began. Null is anonymous."""

    user: str | None
    sessions: int
    first: Time
    last: Time


class SessionPage(Struct):
    """Some of the `total` sessions that match, the latest first, and the 200 accounts that most of them claimed."""

    total: int
    total_accounts: int
    accounts: list[AccountUse]
    sessions: list[SessionView]


@routes.route("GET", "/v1/sessions", "analyst")
async def list_sessions(request: web.Request, query: SessionQuery) -> SessionPage:
    """The last seven days' sessions of a `client`, an `ip` or both, and their accounts."""
    if query.client is UNSET and query.ip is UNSET:
        raise HttpError(400, "Say whose sessions, with client or ip. A user's are in the profile.")
    async with request.app[SCAN_LOCK]:
        return await to_thread(_search, request.app[SERVICE].queries, query)


@routes.route("GET", "/v1/sessions/{id}", "analyst", errors=[404])
async def get_session(request: web.Request) -> SessionView:
    """The identification of a session that closed in the last seven days."""
    if (logged := await to_thread(request.app[SERVICE].queries.session, request.match_info["id"])) is None:
        raise HttpError(404, "There is no such session. One can be looked up once it closes, for up to seven days.")
    return SessionView.from_log(logged)


def _search(queries: StateQueries, query: SessionQuery) -> SessionPage:
    sessions = [
        one
        for one in queries.sessions_showing(query.client or query.ip or "")
        if query.client in (UNSET, one.client) and query.ip in (UNSET, *(device.ip for device in one.devices))
    ]
    starts: defaultdict[str | None, list[int]] = defaultdict(list)
    for session in sessions:
        starts[session.user].append(session.start)
    busiest = nlargest(MOST_ACCOUNTS, starts.items(), key=lambda item: (len(item[1]), max(item[1])))
    accounts = [AccountUse(user, len(times), rfc3339(min(times)), rfc3339(max(times))) for user, times in busiest]
    page = nlargest(query.offset + query.limit, sessions, key=lambda one: (one.start, one.record))[query.offset :]
    return SessionPage(len(sessions), len(starts), accounts, [SessionView.from_log(one) for one in page])
