"""What machines ask of a worker: whether it lives, whether it is ready, and its metrics."""

from aiohttp import web
from prometheus_client.exposition import choose_encoder

from clickprint.streams.web.exchange import SERVICE

routes = web.RouteTableDef()


@routes.get("/healthz")
async def get_health(request: web.Request) -> web.Response:
    return web.Response(text="ok\n")


@routes.get("/readyz")
async def get_readiness(request: web.Request) -> web.Response:
    trouble = request.app[SERVICE].trouble()
    return web.Response(text=f"{trouble or 'ready'}\n", status=503 if trouble else 200)


@routes.get("/metrics")
async def get_metrics(request: web.Request) -> web.Response:
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return web.Response(body=encode(request.app[SERVICE].metrics.registry), headers={"Content-Type": content_type})
