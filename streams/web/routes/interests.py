"""GET /v1/interests: one user's, or everyone's."""

from asyncio import to_thread
from typing import Annotated, Any

from aiohttp import web
from msgspec import UNSET, Meta, Struct, UnsetType

from clickprint.models.interests.summary import MAX_CLUSTERS, describe_population, describe_user
from clickprint.streams.web.auditor import AUDITOR
from clickprint.streams.web.endpoints import Routes
from clickprint.streams.web.exchange import SERVICE, SURVEY
from clickprint.streams.web.routes.users import known_account

MOST_SURVEYED = 20_000

routes = Routes()


class InterestQuery(Struct):
    user: str | UnsetType = UNSET
    clusters: Annotated[int, Meta(ge=0, le=MAX_CLUSTERS)] = 6


@routes.route("GET", "/v1/interests", "analyst", errors=[404])
async def get_interests(request: web.Request, query: InterestQuery) -> dict[str, Any]:
    """The interests of `user`, or else everyone's distribution and `clusters`: a sample's, past 20,000 users."""
    service = request.app[SERVICE]
    if query.user is UNSET:
        async with request.app[SURVEY]:
            users = await to_thread(service.queries.count_users)
            profiles = (account.interests for account in service.queries.accounts(MOST_SURVEYED / max(users, 1)))
            described = await to_thread(describe_population, profiles, service.tagger, query.clusters)
        return described | ({"sampled_from": users} if users > MOST_SURVEYED else {})
    user = service.user_named(query.user)
    interests = await to_thread(lambda: describe_user(user, known_account(service, user).interests, service.tagger))
    await request.app[AUDITOR].opened(request, user)
    return interests
