"""What a session shows of its device, as hashes."""

import re
from functools import lru_cache
from ipaddress import ip_network

import ua_parser
from xxhash import xxh32_intdigest

from clickprint.models.identification.records import Locate, client_hash

_CACHED = 1 << 14
_VERSION = re.compile(r"(?<=[/:])[\d._]+|\d+[._][\d._]+")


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
    if ":" not in address:
        return _hash(address, 3), _hash(address.rpartition(".")[0] or address, 1)
    try:
        network = str(ip_network(f"{address}/48", strict=False))
    except ValueError:
        network = address
    return _hash(address, 3), _hash(network, 1)


@lru_cache(_CACHED)
def _agent_hashes(user_agent: str) -> tuple[int, int, int]:
    """An update of the browser changes neither of the last two, and one of the system leaves the last as it is."""
    browser, system = ua_parser.parse_user_agent(user_agent), ua_parser.parse_os(user_agent)
    families = f"{browser.family if browser else _VERSION.sub('', user_agent)} {system and system.family}"
    platform = user_agent.partition("(")[2].partition(")")[0].partition("; rv:")[0] or families
    return _hash(user_agent, 4), _hash(platform, 5), _hash(families, 2)


def _hash(text: str | None, kind: int) -> int:
    return xxh32_intdigest(text.encode(errors="replace"), kind) or 1 if text else 0
