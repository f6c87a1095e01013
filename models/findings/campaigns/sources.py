"""Hashed keys for a campaign's sources, which are cookies and networks, and for browsers."""

from functools import lru_cache

from xxhash import xxh3_64_hexdigest

from clickprint.models.identification.devices import browser_of, network_of
from clickprint.models.sessions.cookies import is_cookie

_CACHED = 1 << 14


@lru_cache(_CACHED)
def cookie_key(client: str | None) -> str:
    """A cookie's key. Empty if there is no client, or if it is an address, which many people may share."""
    return _key(client, 1) if client and is_cookie(client) else ""


@lru_cache(_CACHED)
def network_key(ip: str | None) -> str:
    """The key of an address's network. Empty if there is no address."""
    return _key(network_of(ip), 2) if ip else ""


@lru_cache(_CACHED)
def browser_key(user_agent: str | None) -> str:
    """The key of a user agent's browser. Empty if there is no user agent."""
    return _key(browser_of(user_agent), 3) if user_agent else ""


def address_of(client: str | None, ip: str | None) -> str | None:
    """A session's address. Where there are no cookies, the client may be all that gives it."""
    return ip or (None if is_cookie(client) else client)


def _key(text: str, kind: int) -> str:
    return xxh3_64_hexdigest(text.encode(errors="replace"), kind)
