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
    """Those of the client, address, network, provider, country, user agent, system and browser. 0 is not shown.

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
    """An update of the browser changes neither of the last two, and one of the system leaves the browser as it is."""
    parsed = ua_parser.parse(user_agent)
    program = parsed.user_agent.family if parsed.user_agent else _VERSION.sub("", user_agent)
    system, release = (parsed.os.family, parsed.os.major) if parsed.os else ("", program)
    model = parsed.device.model if parsed.device else ""
    return _hash(user_agent, 4), _hash(f"{system} {release} {model}", 5), _hash(f"{program} {system}", 2)


def _hash(text: str | None, kind: int) -> int:
    return xxh32_intdigest(text.encode(errors="replace"), kind) or 1 if text else 0
