"""Users: finding them, reading about them, muting and erasing them."""

import asyncio
from asyncio import to_thread
from collections.abc import Collection
from heapq import nsmallest
from string import digits

import msgspec
from aiohttp import web

from clickprint.models.ids import owner_key
from clickprint.models.interests.summary import MAX_CLUSTERS, describe_population, describe_user
from clickprint.models.pipeline.account import Account
from clickprint.models.pipeline.commands import Forget, Mute
from clickprint.models.time import DAY, rfc3339
from clickprint.streams.config.flags import parse_duration
from clickprint.streams.web.bodies import COMMAND_BYTES, body_of
from clickprint.streams.web.exchange import SERVICE, HttpError, answer, number_in, unknown_user
from clickprint.streams.web.profiles import describe_profile, describe_risk
from clickprint.streams.worker.service import Service, Unavailable

LONGEST_MUTE = 365 * DAY
ERASURE_SECONDS = 30

SURVEY = web.AppKey("survey", asyncio.Lock)
"""Held while every account is read, so that such requests cannot take up all the threads."""

_USER = "/v1/users/{user:[^/]+}"  # The default pattern refuses braces.

routes = web.RouteTableDef()


class _MuteRequest(msgspec.Struct):
    duration: str | float


@routes.get("/v1/users")
async def get_users(request: web.Request) -> web.Response:
    """Up to `limit` users whose names hold `q`, each with their risk."""
    service, limit = request.app[SERVICE], number_in(request, "limit", 50, range(1, 201))
    names = service.engine.known_users()
    return answer(await to_thread(_search, service, names, request.query.get("q", "").strip(), limit))


@routes.get(_USER)
async def get_user(request: web.Request) -> web.Response:
    """A user's profile, or 404."""
    service, user = request.app[SERVICE], _user(request)
    return answer(await to_thread(lambda: describe_profile(service, user, _account(service, user))))


@routes.get(_USER + "/risk")
async def get_risk(request: web.Request) -> web.Response:
    """A user's risk. An unknown user is no error."""
    service, user = request.app[SERVICE], _user(request)
    return answer(await to_thread(lambda: describe_risk(service, user, service.queries.account(user))))


@routes.put(_USER + "/mute")
async def put_mute(request: web.Request) -> web.Response:
    """Mute a user for the body's `duration`: 202, 400 or 404."""
    async with body_of(request, COMMAND_BYTES) as data:
        try:
            duration = parse_duration(str(msgspec.json.decode(data, type=_MuteRequest).duration))
        except (ValueError, msgspec.DecodeError, RecursionError):
            duration = 0
    if not 0 < duration <= LONGEST_MUTE:
        raise HttpError(400, 'Say for how long, up to 365d, as in {"duration": "12h"}.')
    return await _mute(request, request.app[SERVICE].clock() + duration)


@routes.delete(_USER + "/mute")
async def delete_mute(request: web.Request) -> web.Response:
    """End a user's mute: 202 or 404."""
    return await _mute(request, 0)


@routes.delete(_USER)
async def delete_user(request: web.Request) -> web.Response:
    """Erase a user, and answer once that is done, or with 503 if it takes too long."""
    service, user = request.app[SERVICE], _user(request)
    known = await to_thread(service.queries.account, user) is not None
    command = Forget(owner_key(user), service.clock())
    await service.execute(command)
    try:
        async with asyncio.timeout(ERASURE_SECONDS):
            # A user who goes on browsing has a new account at once.
            while (account := await to_thread(service.queries.account, user)) and account.erased_until < command.until:
                await asyncio.sleep(0.05)
    except TimeoutError:
        raise Unavailable("The erasure is queued, but no worker has carried it out yet: ask again.") from None
    return answer({"erased": known})


@routes.get("/v1/interests")
async def get_interests(request: web.Request) -> web.Response:
    """The interests of `user`, or else everyone's distribution and `clusters`."""
    service = request.app[SERVICE]
    if "user" in request.query:
        user = service.user_named(request.query["user"])
        return answer(await to_thread(lambda: describe_user(user, _account(service, user).interests, service.tagger)))
    clusters = number_in(request, "clusters", 6, range(MAX_CLUSTERS + 1))
    profiles = (account.interests for account in service.queries.accounts())
    async with request.app[SURVEY]:
        return answer(await to_thread(describe_population, profiles, service.tagger, clusters))


def _user(request: web.Request) -> str:
    """Clients resolve `.` and `..` in a path, so `-` there takes the name from the query."""
    name = request.match_info["user"]
    return request.app[SERVICE].user_named(request.query.get("user", name) if name == "-" else name)


def _account(service: Service, user: str) -> Account:
    if (account := service.queries.account(user)) is None:
        raise unknown_user()
    return account


async def _mute(request: web.Request, until: int) -> web.Response:
    service, user = request.app[SERVICE], _user(request)
    await to_thread(_account, service, user)
    await service.execute(Mute(user, until))
    return answer({"user": user, "muted_until": rfc3339(until) if until else None}, 202)


def _search(service: Service, names: Collection[str], text: str, limit: int) -> dict[str, object]:
    """An exact match comes first, and is found even before the user's first session has closed."""
    part, exact = text.casefold(), service.user_named(text)
    matches = {name for name in names if part in name.casefold()}
    if text and service.queries.account(exact):
        matches.add(exact)
    first = nsmallest(limit, matches, key=lambda name: (name != exact, name.rstrip(digits).casefold(), len(name), name))
    accounts = ((name, service.queries.account(name)) for name in first)
    return {"total": len(matches), "users": [describe_risk(service, *pair) for pair in accounts if pair[1]]}
