"""GET /v1/users: finding users by name, state and risk."""

from asyncio import to_thread
from heapq import nsmallest
from string import digits
from typing import Annotated, Literal

from aiohttp import web
from msgspec import UNSET, Meta, Struct, UnsetType

from clickprint.streams.stores.indexes import searchable
from clickprint.streams.web.endpoints import Routes
from clickprint.streams.web.exchange import FINDINGS, SERVICE, USERS
from clickprint.streams.web.views.common import Offset
from clickprint.streams.web.views.users import Risk, describe_risk

routes = Routes()


class UserSearch(Struct):
    q: Annotated[str, Meta(description="Part of the name, whatever its case or accents.")] = ""
    state: Literal["enrolling", "normal", "alerted", "compromised"] | UnsetType = UNSET
    muted: bool | UnsetType = UNSET
    sort: Literal["name", "risk", "last_session"] = "name"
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
    part, exact = searchable(text), service.user_named(text)
    names = [name for name in service.engine.known_users() if not part or part in searchable(name)]
    if text and exact not in names and service.queries.account(exact):  # The first session has not closed yet.
        names.append(exact)
    by_name_alone = query.sort == "name" and query.state is UNSET and query.muted is UNSET
    ranks = dict.fromkeys(names, 0.0) if by_name_alone else _ranks(app, names, query)
    page = nsmallest(query.offset + query.limit, ranks, key=lambda name: (name != exact, ranks[name], _natural(name)))
    accounts = ((name, service.queries.account(name)) for name in page[query.offset :])
    return UserPage(len(ranks), [describe_risk(service, name, account) for name, account in accounts if account])


def _ranks(app: web.Application, names: list[str], query: UserSearch) -> dict[str, float]:
    """Those of the names that pass the filters, each with a number that sorts as was asked."""
    still_open, now = {row.id for row in app[FINDINGS].rows("findings")}, app[SERVICE].clock()
    ranks: dict[str, float] = {}
    for name, standing in app[USERS].standings(names).items():
        alerted = standing.finding in still_open
        if query.state in (UNSET, standing.state(alerted)) and query.muted in (UNSET, standing.muted_until > now):
            if query.sort == "risk":
                ranks[name] = 1 if (risk := standing.risk(alerted)) is None else -risk
            else:
                ranks[name] = -standing.last_session if query.sort == "last_session" else 0
    return ranks


def _natural(name: str) -> tuple[str, int, str]:
    """So that u9 comes before u10."""
    return searchable(name.rstrip(digits)), len(name), name
