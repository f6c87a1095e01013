"""Tells a client that is a cookie, or a device's own id, from one that is an address which many people may share."""

import re
from functools import lru_cache

# An IPv4 address anywhere in it, as with a port or a user agent; or an IPv6 address, which a MAC address is not.
_ADDRESS = re.compile(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)|^\[?(?:[\da-f:]*::|(?:[\da-f]{1,4}:){7})", re.I)


@lru_cache(1 << 16)
def is_cookie(client: str | None) -> bool:
    """
    >>> [is_cookie(client) for client in ("GA1.2.1034600000.1700000000", "192.0.2.7:4711", "2001:db8::7", None)]
    [True, False, False, False]
    """
    return client is not None and not _ADDRESS.search(client)
