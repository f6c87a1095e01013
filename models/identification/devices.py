"""When two addresses are on the same network, and when two user agents are the same browser."""

import re
from functools import lru_cache
from ipaddress import ip_network

import ua_parser

_VERSION = re.compile(r"(?<=[/:])[\d._]+|\d+[._][\d._]+")


def network_of(ip: str) -> str:
    """The /24 or /48 that an address is in. Text that is no address stands for itself.

    >>> [network_of(ip) for ip in ("192.0.2.7", "2001:db8:1:2::7", "gateway")]
    ['192.0.2.0/24', '2001:db8:1::/48', 'gateway']
    """
    if ":" not in ip:
        start, _, last = ip.rpartition(".")
        return f"{start}.0/24" if start and last.isdigit() else ip
    try:
        return str(ip_network(f"{ip}/48", strict=False))
    except ValueError:
        return ip


@lru_cache(1 << 14)
def browser_of(user_agent: str) -> str:
    """The browser's family and the operating system's, which an update of either leaves the same.

    An unknown browser is its user agent without the version numbers.

    >>> browser_of("Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0")
    'Firefox Linux'
    >>> browser_of("ShopApp/4.2") == browser_of("ShopApp/5.0.1")
    True
    """
    browser, system = ua_parser.parse_user_agent(user_agent), ua_parser.parse_os(user_agent)
    return f"{browser.family if browser else _VERSION.sub('', user_agent)} {system and system.family}"
