"""POST /v1/assess."""

from aiohttp import web
from msgspec import Struct

from clickprint.streams.assess import Decision
from clickprint.streams.assess.assessor import Assessor
from clickprint.streams.inputs.limits import RECORD_BYTES
from clickprint.streams.web.bodies import read_body
from clickprint.streams.web.context import HttpError, json_response
from clickprint.streams.web.endpoints import Endpoint

ASSESSOR = web.AppKey("assessor", Assessor)


class Question(Struct):
    """A pageview that is about to be served. It needs a `user`, a `client` or both. `timestamp` defaults to now."""

    url: str
    user: str | int | None = None
    client: str | int | None = None
    ip: str | None = None
    user_agent: str | None = None
    timestamp: str | float | None = None


async def assess(request: web.Request) -> web.Response:
    """Decide on the session under way, with this pageview added. Nothing is counted or learned."""
    if request.query:
        raise HttpError(400, "This request takes no parameters: put the pageview in the body.")
    async with read_body(request, RECORD_BYTES) as data:
        return json_response(await request.app[ASSESSOR].assess(data))


# The body is read as any event is, so `Question` only describes it.
routes = [Endpoint("POST", "/v1/assess", "assess", assess, Decision, body=Question)]
