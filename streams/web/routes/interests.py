"""GET /v1/interests: one user's, or everyone's."""

from asyncio import to_thread
from typing import Annotated, Any

from aiohttp import web
from msgspec import UNSET, Meta, Struct, UnsetType

from clickprint.models.interests.summary import MAX_CLUSTERS, describe_population, describe_user
from clickprint.streams.web.auditor import AUDITOR
from clickprint.streams.web.context import SCAN_LOCK, SERVICE
from clickprint.streams.web.endpoints import Routes
from clickprint.streams.web.routes.users import known_account

SAMPLE_SIZE = 20_000

routes = Routes()


class InterestQuery(Struct):
    """Whose interests, or how many clusters of everyone's."""

    user: str | UnsetType = UNSET
    clusters: Annotated[int, Meta(ge=0, le=MAX_CLUSTERS)] = 6


@routes.route("GET", "/v1/interests", "analyst", errors=[404])
async def get_interests(request: web.Request, query: InterestQuery) -> dict[str, Any]:
    """The interests of `user`, or else everyone's distribution and `clusters`: a sample's, past 20,000 users."""
    service = request.app[SERVICE]
    if query.user is UNSET:
        async with request.app[SCAN_LOCK]:
            users = await to_thread(service.queries.count_users)
            profiles = (account.interests for account in service.queries.accounts(SAMPLE_SIZE / max(users, 1)))
            described = await to_thread(describe_population, profiles, service.tagger, query.clusters)
        return described | ({"sampled_from": users} if users > SAMPLE_SIZE else {})
    user = service.user_named(query.user)
    interests = await to_thread(lambda: describe_user(user, known_account(service, user).interests, service.tagger))
    await request.app[AUDITOR].opened(request, user)
    return interests
