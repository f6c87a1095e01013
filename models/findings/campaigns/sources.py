"""The sources that accounts can be visited from: a cookie or a network. Each has a key, which holds no address."""

import re
from functools import lru_cache
from ipaddress import IPv6Address, ip_network

from xxhash import xxh3_64_hexdigest

from clickprint.models.sessions.cookies import is_cookie

_CACHED = 1 << 14
_VERSION = re.compile(r"[\d._]+")


def network_of(ip: str) -> str:
    """The /24 or /48 that an address is in. Text that is no address stands for itself.

    >>> [network_of(ip) for ip in ("192.0.2.7", "::ffff:192.0.2.9", "2001:db8:1:2::7", "gateway")]
    ['192.0.2.0/24', '192.0.2.0/24', '2001:db8:1::/48', 'gateway']
    """
    if ":" not in ip:
        start, _, last = ip.rpartition(".")
        return f"{start}.0/24" if start and last.isdigit() else ip
    try:
        address = IPv6Address(ip.partition("%")[0])
    except ValueError:
        return ip
    return network_of(str(address.ipv4_mapped)) if address.ipv4_mapped else str(ip_network((address, 48), strict=False))


@lru_cache(_CACHED)
def cookie_key(client: str | None) -> str:
    """Empty if there is no client, or if it is an address, which many people may share."""
    return _key(client, 1) if client and is_cookie(client) else ""


@lru_cache(_CACHED)
def network_key(ip: str | None) -> str:
    """Empty if there is no address."""
    return _key(network_of(ip), 2) if ip else ""


@lru_cache(_CACHED)
def browser_key(user_agent: str | None) -> str:
    """The same after an update of the browser. Empty if there is no user agent."""
    return _key(_VERSION.sub("", user_agent), 3) if user_agent else ""


def address_of(client: str | None, ip: str | None) -> str | None:
    """A session's address. Where there are no cookies, the client may be all that gives it."""
    return ip or (None if is_cookie(client) else client)


def _key(text: str, kind: int) -> str:
    return xxh3_64_hexdigest(text.encode(errors="replace"), kind)
