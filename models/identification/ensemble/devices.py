"""What a session shows of its device, as hashes."""

import re
from functools import lru_cache
from ipaddress import ip_network

from xxhash import xxh32_intdigest

_CACHED = 1 << 14


def device_hashes(client: str | None, ip: str | None, user_agent: str | None) -> tuple[int, ...]:
    """Those of the client, address, network, user agent, system and browser. Each is 0 if it is not shown.

    >>> chrome = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{}.0.0.0 Safari/537.36"
    >>> before, after = (device_hashes("c", f"192.0.2.{n}", chrome.format(n)) for n in (120, 121))
    >>> [one == other for one, other in zip(before, after)]
    [True, False, True, False, True, True]
    """
    return (
        _hash(client, 0) if client else 0,
        *(_address_hashes(ip) if ip else (0, 0)),
        *(_agent_hashes(user_agent) if user_agent else (0, 0, 0)),
    )


@lru_cache(_CACHED)
def _address_hashes(address: str) -> tuple[int, int]:
    try:
        network = str(ip_network(f"{address}/{48 if ':' in address else 24}", strict=False))
    except ValueError:
        network = address
    return _hash(address, 3), _hash(network, 1)


@lru_cache(_CACHED)
def _agent_hashes(user_agent: str) -> tuple[int, int, int]:
    """The system is in the first brackets, before any version of Firefox's engine. An update changes only numbers."""
    system = user_agent.partition("(")[2].partition(")")[0].partition("; rv:")[0] or user_agent
    return _hash(user_agent, 4), _hash(system, 5), _hash(re.sub(r"[\d._]+", "", user_agent), 2)


def _hash(text: str, kind: int) -> int:
    return xxh32_intdigest(text.encode(errors="replace"), kind) or 1
