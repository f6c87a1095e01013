"""Logs of HTTP requests, from servers, proxies and firewalls: which were somebody's browsing, whose, and when."""

import re
from urllib.parse import unquote

from clickprint.models.time import SECOND
from clickprint.streams.inputs.cache import BoundedCache
from clickprint.streams.inputs.events import Event, Nothing, is_placeholder
from clickprint.streams.inputs.formats.format import Context, Fields, plain

_DENIED_STATUSES = frozenset({"401", "403", "407"})
_REDIRECTS = frozenset({"301", "302", "303", "307", "308"})
_NOT_BROWSING = frozenset({"HEAD", "OPTIONS"})
_ASSET_TYPES = (
    *("image/", "font/", "audio/", "video/", "text/css", "text/javascript"),
    *("application/" + kind for kind in ("javascript", "x-javascript", "font", "x-font", "wasm")),
)
_DENIAL = re.compile(
    r"(?<![a-z])(?<!not )(?:deny|denied|block(?:ed)?|drop(?:ped)?|reject(?:ed)?|refused|prevent(?:ed)?|lockout"
    r"|reset-(?:client|server|both))(?![a-z])"
)
_REQUEST_LINE = re.compile(r"([A-Z]++) ([/*]\S*+|[\w.-]++:\S++)(?: .*)?")
_ELAPSED = re.compile(r"\d{1,8}(\.\d{1,9})?", re.ASCII)
_LOCATION = frozenset({"url", "host"})
_WEB_PROTOCOLS = ("http", "ssl", "tls", "web-browsing")

_is_asset: BoundedCache[str, bool] = BoundedCache(lambda text: text.lower().startswith(_ASSET_TYPES))
_denies: BoundedCache[str, bool] = BoundedCache(lambda text: _DENIAL.search(text.lower()) is not None)


def request(fields: Fields, context: Context, long: int = 60 * SECOND) -> Event | Nothing:
    """The event of a request that was let through and asked for a page.

    A request is logged when it ends. One whose `elapsed` time is `long`, as a tunnel's is, is dated at its start.
    """
    url, status = fields.get("url"), str(fields.get("status"))
    if type(url) is str and " " in url and (line := _REQUEST_LINE.fullmatch(url)):
        fields["method"], fields["url"] = line.groups()
    if (
        status in _DENIED_STATUSES
        or ("method" in fields and str(fields["method"]).upper() in _NOT_BROWSING)
        or ("content_type" in fields and _is_asset[str(fields["content_type"])])
        or ("action" in fields and _denies[str(fields["action"])])
    ):
        return Nothing.SKIPPED
    if "date" in fields and "time" in fields and "timestamp" not in fields:
        fields["timestamp"] = f"{fields['date']} {fields['time']} {fields.get('zone', '')}".rstrip()
    if "query" in fields and type(url := fields.get("url")) is str and "?" not in url:
        fields["url"] = f"{url}?{str(fields['query']).lstrip('?')}"
    if "forwarded" in fields:
        _name_visitor(fields, context)
    event = plain(fields, context)
    if status in _REDIRECTS:  # It showed nothing, and its URL may be a link's code. The next request has the item.
        event.item = 0
    if type(event.client) is str and "," in event.client:  # A forwarded-for header, mapped as the client.
        event.client = context.proxies.visitor(event.client) or event.client
    if event.ip and "," in event.ip:
        event.ip = context.proxies.visitor(event.ip)
    if event.timestamp:
        elapsed = _elapsed[str(fields["elapsed"])] if "elapsed" in fields else 0
        event.timestamp = context.times.read(event.timestamp) - (elapsed if elapsed >= long else 0)
    return event


def _name_visitor(fields: Fields, context: Context) -> None:
    """Each field that holds the balancer's address gets the visitor's."""
    peer, forwarded = fields.get("ip"), fields["forwarded"]
    if isinstance(forwarded, list):
        forwarded = ",".join(map(str, forwarded))
    if visitor := context.proxies.visitor(f"{forwarded},{peer or ''}"):
        fields["ip"] = visitor
        if fields.get("client") == peer:
            fields["client"] = visitor
        if peer and fields.get("user") == peer:
            fields["user"] = visitor


def _microseconds(elapsed: str) -> int:
    """Logs give whole milliseconds (Squid, IIS), or seconds with a fraction (nginx, CloudFront)."""
    found = _ELAPSED.fullmatch(elapsed)
    return 0 if not found else round(float(elapsed) * SECOND) if found[1] else int(elapsed) * 1000


_elapsed = BoundedCache(_microseconds)


def web_server(fields: Fields, context: Context) -> Event | Nothing:
    """A line of a server's log. One with no request is a connection that asked for nothing."""
    return request(fields, context) if "url" in fields or "host" in fields else Nothing.SKIPPED


def squid(fields: Fields, context: Context) -> Event | Nothing:
    """Squid also logs its own errors, and requests for its cache manager."""
    if str(fields.get("url")).startswith(("error:", "cache_object:")) or _LOCATION.isdisjoint(fields):
        return Nothing.SKIPPED
    return request(fields, context, long=SECOND)


def _mixed(fields: Fields, context: Context) -> Event | Nothing:
    """A log that holds other events too: those with a time but no URL or host."""
    if "timestamp" in fields and _LOCATION.isdisjoint(fields):
        return Nothing.SKIPPED
    return request(fields, context)


def zeek(fields: Fields, context: Context) -> Event | Nothing:
    """A request with no Host header is on the server's address. TLS with no server name is skipped."""
    if "url" in fields:
        fields.setdefault("host", fields.get("server"))
    return _mixed(fields, context) if "client" in fields else request(fields, context)


def ecs(fields: Fields, context: Context) -> Event | Nothing:
    """An Elastic document, as near as can be to the line that it was made from."""
    if "denied" in str(fields.get("kind")) or ("result" in fields and _denies[str(fields["result"])]):
        return Nothing.SKIPPED
    # In a firewall's or a proxy's documents, the device is often the appliance itself.
    device = fields.get("device")
    if device is not None and fields.get("client") == device and ("observer" in fields or is_placeholder(device)):
        fields["client"] = fields.get("address")
    if "fragment" in fields and "#" not in str(fields.get("url", "#")):
        url = str(fields["url"])
        query = f"?{fields['query']}" if "query" in fields and "?" not in url else ""
        fields["url"] = f"{url}{query}#{fields['fragment']}"
    if "received" in fields:
        fields["timestamp"] = context.times.corrected(fields.get("timestamp"), fields["received"], None, None)
    if "result" in fields and type(nanoseconds := fields.get("duration")) is int:  # Squid's.
        fields["elapsed"] = nanoseconds // 1_000_000
        return squid(fields, context)
    return _mixed(fields, context)


def w3c(fields: Fields, context: Context) -> Event | Nothing:
    """A space in the user agent is written as + by IIS, and as %20 by CloudFront."""
    if type(agent := fields.get("user_agent")) is str and " " not in agent:
        fields["user_agent"] = unquote(unquote(agent)) if "%2" in agent else agent.replace("+", " ")
    return request(fields, context)


def cef(fields: Fields, context: Context) -> Event | Nothing:
    """Any event may name a host, such as a login does. Only one that shows signs of the web is a visit."""
    web = str(fields.get("protocol")).lower().startswith(_WEB_PROTOCOLS) or fields.get("port") in ("80", "443")
    if "url" not in fields and not ("host" in fields and (web or "method" in fields)):
        return Nothing.SKIPPED
    if type(stamp := fields.get("timestamp")) is str:
        fields["timestamp"] = context.times.with_year(stamp)
    return request(fields, context)


def zscaler(fields: Fields, context: Context) -> Event | Nothing:
    """Zscaler percent-encodes names, and gives the location as the login of whoever has not signed in."""
    if type(user := fields.get("user")) is str:
        fields["user"] = None if user == fields.get("location") else unquote(user, errors="strict")
    if type(agent := fields.get("user_agent")) is str:
        fields["user_agent"] = unquote(agent)
    return _mixed(fields, context)


def palo_alto(fields: Fields, context: Context) -> Event | Nothing:
    """Only the URL log is browsing. The others have a file's name, or something else, in the same column."""
    return request(fields, context) if str(fields.get("type", "url")).lower() == "url" else Nothing.SKIPPED


def cloudflare(fields: Fields, context: Context) -> Event | Nothing:
    """Cloudflare also logs its own requests, such as a Worker's, and has a stock address for unknown users."""
    if fields.get("origin", "eyeball") != "eyeball":
        return Nothing.SKIPPED
    if str(fields.get("user")).startswith("non_identity@"):
        del fields["user"]
    if is_placeholder(fields.get("client")):
        fields["client"] = fields.get("ip")
    return _mixed(fields, context)
