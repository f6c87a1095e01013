"""A worker's liveness, readiness and metrics."""

from aiohttp import web
from prometheus_client.exposition import choose_encoder

from clickprint.streams.web.context import SERVICE

routes = web.RouteTableDef()


@routes.get("/healthz")
async def get_health(request: web.Request) -> web.Response:
    """200 for as long as the process answers."""
    return web.Response(text="ok\n")


@routes.get("/readyz")
async def get_readiness(request: web.Request) -> web.Response:
    """200, or 503 with what keeps the worker from working."""
    problem = request.app[SERVICE].problem()
    return web.Response(text=f"{problem or 'ready'}\n", status=503 if problem else 200)


@routes.get("/metrics")
async def get_metrics(request: web.Request) -> web.Response:
    """The metrics, in the format that the scraper accepts."""
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return web.Response(body=encode(request.app[SERVICE].metrics.registry), headers={"Content-Type": content_type})
