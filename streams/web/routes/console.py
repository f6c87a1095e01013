"""The console's files. They hold no data, and ask the API for all that they show."""

from importlib.resources import files

from aiohttp import web

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_FILES = {file.name: file for file in files("clickprint.streams.web").joinpath("static").iterdir()}

routes = web.RouteTableDef()


@routes.get("/")
@routes.get("/static/{name}")
async def get_file(request: web.Request) -> web.Response:
    """One of the console's files, or 404."""
    if (file := _FILES.get(request.match_info.get("name", "index.html"))) is None:
        raise web.HTTPNotFound
    return web.Response(body=file.read_bytes(), content_type=_TYPES[file.name.rpartition(".")[2]], charset="utf-8")
