"""Access control. With tokens, a request needs the scope. Without, it must be local, and from no other site's page."""

from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web

from clickprint.streams.config.tokens import Scope, Token
from clickprint.streams.web.context import SERVICE, HttpError
from clickprint.streams.web.segment_webhook import SIGNATURE

TOKENS = web.AppKey("tokens", list[Token])

SECURITY_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Server": "clickprint",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}

_PUBLIC_PATHS = frozenset({"/healthz", "/readyz", "/openapi.json", "/", "/static/{name}"})  # They hold no data.


def is_loopback(host: str) -> bool:
    """Whether a host name or an address is this machine's loopback.

    >>> [is_loopback(host) for host in ("LocalHost", "127.0.0.2", "::1", "0.0.0.0", "", "127.0.0.1.example.com")]
    [True, True, True, False, False, False]
    """
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def authorize(request: web.Request, scope: Scope | None) -> None:
    """Raise HttpError, 401 or 403, unless the request may be answered. Without a scope, any token will do."""
    resource = request.match_info.route.resource
    if resource is not None and resource.canonical in _PUBLIC_PATHS:
        return
    if is_signed(request):
        return  # Its handler checks the signature, which needs the body.
    if not request.app[TOKENS]:
        _check_site(request)
    elif not (token := _bearer_token(request)).allows(scope):
        raise HttpError(403, f"The token {token.name!r} may not do this: it needs the scope {scope}.")


def is_signed(request: web.Request) -> bool:
    """Whether the request says that it is from Segment's webhook, and there is a secret to check that by."""
    posts_events = (request.method, request.path) == ("POST", "/v1/pageviews")
    return posts_events and SIGNATURE in request.headers and bool(request.app[SERVICE].settings.segment_secret)


def has_token(request: web.Request, scope: Scope) -> bool:
    """Whether the request shows a token with this scope."""
    try:
        return _bearer_token(request).allows(scope)
    except HttpError:
        return False


def actor(request: web.Request) -> str:
    """Who made a request that was authorized: its token's name, or `local` where there are no tokens."""
    return _bearer_token(request).name if request.app[TOKENS] else "local"


def _bearer_token(request: web.Request) -> Token:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    matches = [token for token in request.app[TOKENS] if compare_digest(_bytes(given), _bytes(token.secret))]
    if scheme.lower() != "bearer" or not matches:
        message = "The token is missing or wrong: send it as 'Authorization: Bearer TOKEN'."
        raise HttpError(401, message, {"WWW-Authenticate": "Bearer"})
    return matches[0]


def _check_site(request: web.Request) -> None:
    """A page that points its own name at 127.0.0.1 is its own origin to the browser, so Host is checked too."""
    host = request.headers.get("Host", "localhost")
    try:
        local = is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        local = False
    if not local:
        raise HttpError(403, "Without --token, the service answers only to localhost or a loopback address.")
    own = f"http://{host}"
    site = request.headers.get("Sec-Fetch-Site", "none")
    if request.headers.get("Origin", own) != own or site not in ("none", "same-origin"):
        raise HttpError(403, "Another site's page may not use this service.")


def _bytes(token: str) -> bytes:
    return token.strip().encode(errors="surrogateescape")
