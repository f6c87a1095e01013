"""GET /v1/users: finding users by name, state and risk."""

from asyncio import to_thread
from typing import Annotated, Literal

from aiohttp import web
from msgspec import UNSET, Meta, Struct, UnsetType

from clickprint.streams.stores.indexes import FindingIndex, Order, Search, searchable
from clickprint.streams.web.context import FINDINGS, SERVICE, USERS
from clickprint.streams.web.endpoints import Routes
from clickprint.streams.web.views.common import Offset
from clickprint.streams.web.views.users import Risk, describe_risk

routes = Routes()


class UserSearch(Struct):
    """The filters, order and page of a list of users."""

    q: Annotated[str, Meta(description="Part of the name, whatever its case or accents.")] = ""
    state: Literal["enrolling", "normal", "alerted", "compromised"] | UnsetType = UNSET
    muted: bool | UnsetType = UNSET
    sort: Order = "name"
    limit: Annotated[int, Meta(ge=1, le=200)] = 50
    offset: Offset = 0


class UserPage(Struct):
    """Some of the `total` users who match."""

    total: int
    users: list[Risk]


@routes.route("GET", "/v1/users", "analyst")
async def list_users(request: web.Request, query: UserSearch) -> UserPage:
    """The users who match every filter: by name, or the riskiest or the latest first. An exact name leads."""
    return await to_thread(_search, request.app, query)


def _search(app: web.Application, query: UserSearch) -> UserPage:
    service, text = app[SERVICE], query.q.strip()
    state, muted = query.state or None, None if query.muted is UNSET else query.muted
    search = Search(searchable(text), service.user_named(text), state, muted, query.sort, query.offset, query.limit)
    needs_findings = state or query.sort == "risk"
    total, keys = app[USERS].search(search, _alerted(app[FINDINGS]) if needs_findings else {}, service.clock())
    return UserPage(total, [describe_risk(service, one.user or "", one) for one in service.queries.accounts_at(keys)])


def _alerted(index: FindingIndex) -> dict[str, float]:
    """The users who have an open finding, with its risk. An account's own finding comes before a campaign."""
    rows = sorted(index.rows("findings"), key=lambda row: row.kind != "campaign")
    return {user: row.risk for row in rows if row.kind != "watchlist" for user in row.accounts}
