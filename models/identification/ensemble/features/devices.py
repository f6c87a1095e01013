"""What a session shows of its device, as hashes."""

from functools import lru_cache

from xxhash import xxh32_intdigest

from clickprint.models.identification.devices import browser_of, network_of
from clickprint.models.identification.records import Locate, client_hash

_CACHED = 1 << 14


def device_hashes(client: str | None, ip: str | None, user_agent: str | None, locate: Locate | None) -> tuple[int, ...]:
    """Those of the client, address, network, provider, country, user agent, platform and browser. 0 is not shown.

    >>> chrome = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{}.0.0.0 Safari/537.36"
    >>> before, after = (device_hashes("c", f"192.0.2.{n}", chrome.format(n), None) for n in (120, 121))
    >>> [one == other for one, other in zip(before, after) if one]
    [True, False, True, False, True, True]
    """
    place = locate(ip) if ip and locate else None
    return (
        client_hash(client),
        *(_address_hashes(ip) if ip else (0, 0)),
        *((_hash(place.provider, 6), _hash(place.country, 7)) if place else (0, 0)),
        *(_agent_hashes(user_agent) if user_agent else (0, 0, 0)),
    )


@lru_cache(_CACHED)
def _address_hashes(address: str) -> tuple[int, int]:
    """Stored histories have an IPv4 network as the hash of its first three numbers."""
    return _hash(address, 3), _hash(network_of(address).removesuffix(".0/24"), 1)


@lru_cache(_CACHED)
def _agent_hashes(user_agent: str) -> tuple[int, int, int]:
    """An update of the browser changes neither of the last two, and one of the system leaves the last as it is."""
    browser = browser_of(user_agent)
    platform = user_agent.partition("(")[2].partition(")")[0].partition("; rv:")[0] or browser
    return _hash(user_agent, 4), _hash(platform, 5), _hash(browser, 2)


def _hash(text: str | None, kind: int) -> int:
    return xxh32_intdigest(text.encode(errors="replace"), kind) or 1 if text else 0
