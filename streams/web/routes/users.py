"""One user: reading about them, and muting, exporting and erasing them."""

import asyncio
from asyncio import to_thread
from typing import Annotated, Any

from aiohttp import web
from msgspec import UNSET, Meta, Struct, UnsetType

from clickprint.models.identification.records import Candidate
from clickprint.models.ids import owner_key
from clickprint.models.pipeline.accounts.account import Account
from clickprint.models.pipeline.commands import Forget, Mute
from clickprint.models.time import DAY
from clickprint.streams.config.flags import parse_duration
from clickprint.streams.stores.export import export_user
from clickprint.streams.stores.histories import read_history
from clickprint.streams.web.auditor import AUDITOR, audit
from clickprint.streams.web.context import SCAN_LOCK, SERVICE, HttpError, unknown_user
from clickprint.streams.web.endpoints import Routes
from clickprint.streams.web.views.common import Time, time_or_none
from clickprint.streams.web.views.users import Profile, Risk, describe_profile, describe_risk
from clickprint.streams.worker.service import Service, Unavailable

LONGEST_MUTE = 365 * DAY
ERASURE_SECONDS = 30

routes = Routes()


class UserQuery(Struct):
    """For a name that cannot stand in a path."""

    user: Annotated[str, Meta(description="The name, if the path has `-` in its place.")] | UnsetType = UNSET


class MuteRequest(Struct):
    """Seconds, or a text such as `90m` or `12h`, up to `365d`."""

    duration: str | float


class Muted(Struct):
    """When a user's mute ends."""

    user: str
    muted_until: Time | None


class Similar(Struct):
    """Each account's `probability` is the chance that it is the same person's."""

    similar: list[Candidate]


class Erased(Struct):
    """Whether there was an account to erase."""

    erased: bool


@routes.route("GET", "/v1/users/{user}", "analyst", errors=[404])
async def get_profile(request: web.Request, query: UserQuery) -> Profile:
    """A user's profile."""
    service, user = request.app[SERVICE], _user(request, query)
    profile = await to_thread(lambda: describe_profile(service, user, known_account(service, user)))
    await request.app[AUDITOR].opened(request, user)
    return profile


@routes.route("GET", "/v1/users/{user}/risk", "assess")
async def get_risk(request: web.Request, query: UserQuery) -> Risk:
    """A user's current risk. An unknown user is no error."""
    service, user = request.app[SERVICE], _user(request, query)
    return await to_thread(lambda: describe_risk(service, user, service.queries.account(user)))


@routes.route("GET", "/v1/users/{user}/similar", "analyst", errors=[404])
async def get_similar(request: web.Request, query: UserQuery) -> Similar:
    """The other accounts that are likeliest to be the same person's, best first."""
    service, user = request.app[SERVICE], _user(request, query)
    similar = await to_thread(_similar, service, user)
    await request.app[AUDITOR].opened(request, user)
    return Similar(similar)


@routes.route("PUT", "/v1/users/{user}/mute", "analyst", status=202, errors=[404])
async def mute(request: web.Request, query: UserQuery, body: MuteRequest) -> Muted:
    """Publish no alert for a user, for a time."""
    try:
        duration = parse_duration(str(body.duration))
    except ValueError:
        duration = 0
    if not 0 < duration <= LONGEST_MUTE:
        raise HttpError(400, 'Say for how long, up to 365d, as in {"duration": "12h"}.')
    return await _mute(request, _user(request, query), request.app[SERVICE].clock() + duration)


@routes.route("DELETE", "/v1/users/{user}/mute", "analyst", status=202, errors=[404])
async def unmute(request: web.Request, query: UserQuery) -> Muted:
    """End a user's mute."""
    return await _mute(request, _user(request, query), 0)


@routes.route("GET", "/v1/users/{user}/export", "admin", errors=[404])
async def export(request: web.Request, query: UserQuery) -> dict[str, Any]:
    """All that is stored about a user, sensitive tags included."""
    service, user = request.app[SERVICE], _user(request, query)
    async with request.app[SCAN_LOCK]:
        exported = await to_thread(export_user, service.queries, user, service.clock())
    if exported is None:
        raise HttpError(404, "Nothing is stored about that user.")
    await service.execute(audit(request, "export", user))
    return exported


@routes.route("DELETE", "/v1/users/{user}", "admin")
async def erase(request: web.Request, query: UserQuery) -> Erased:
    """Erase a user. The answer comes once that is done, or is 503 if it takes too long."""
    service, user = request.app[SERVICE], _user(request, query)
    known = await to_thread(service.queries.account, user) is not None
    command = Forget(owner_key(user), service.clock())
    await service.execute(command, audit(request, "erase", user))
    try:
        async with asyncio.timeout(ERASURE_SECONDS):
            # A user who goes on browsing has a new account at once.
            while (account := await to_thread(service.queries.account, user)) and account.erased_until < command.until:
                await asyncio.sleep(0.05)
    except TimeoutError:
        raise Unavailable("The erasure is queued, but no worker has carried it out yet: ask again.") from None
    return Erased(known)


def known_account(service: Service, user: str) -> Account:
    """The user's account. Raises HttpError, 404, if there is none."""
    if (account := service.queries.account(user)) is None:
        raise unknown_user()
    return account


def _similar(service: Service, user: str) -> list[Candidate]:
    """The worker may not hold this user's history, and may still hold that of one who was just erased."""
    known_account(service, user)
    if (scorer := service.engine.scorer()) is None:
        raise Unavailable("The worker is loading the users' histories. Try again shortly.")
    if (history := read_history(service.store, service.layout.partitions, user)) is None:
        return []
    return [one for one in scorer.model.similar(user, history) if service.queries.account(one.user)]


def _user(request: web.Request, query: UserQuery) -> str:
    """Clients resolve `.` and `..` in a path, so `-` there takes the name from the query."""
    name = request.match_info["user"]
    if query.user is not UNSET and name != "-":
        raise HttpError(400, "The parameter user goes with a path that has - in place of the name.")
    return request.app[SERVICE].user_named(name if query.user is UNSET else query.user)


async def _mute(request: web.Request, user: str, until: int) -> Muted:
    service = request.app[SERVICE]
    await to_thread(known_account, service, user)
    await service.execute(Mute(user, until), audit(request, "mute" if until else "unmute", user, until))
    return Muted(user, time_or_none(until))
