"""Addresses: their one spelling, and which is the visitor's behind load balancers and proxies."""

import re
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from clickprint.models.errors import ClickprintError
from clickprint.streams.inputs.cache import BoundedCache
from clickprint.streams.inputs.limits import IP_CHARS

# RFC 1918, loopback and link-local addresses, and their like in IPv6.
_INTERNAL = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "127.0.0.0/8", "169.254.0.0/16")
_INTERNAL_V6 = ("fc00::/7", "::1", "fe80::/10")
_SEPARATOR = re.compile(r"[\s,+]+")  # IIS writes a space as a plus.
# Without brackets, a port is known after an IPv4 address, or by having too many digits for a group of IPv6.
_WITH_PORT = re.compile(r"\[(.+)\](?::\d+)?|(.+\.\d+):\d+|(.+):\d{5}")
_ZONE = re.compile(r"%[\w.-]+(?::\d+)?$")
_MOST_HOPS = 32


def normal_address(text: str) -> str:
    """The one spelling of an address, with no port, brackets or zone. Any other text is returned as it is.

    >>> {normal_address(text) for text in ("192.0.2.7:51234", "::ffff:192.0.2.7", "[::FFFF:c000:207]:443")}
    {'192.0.2.7'}
    >>> normal_address("FE80:0::07%eth0"), normal_address("laptop:4")
    ('fe80::7', 'laptop:4')
    """
    address = parse_address(text) if ":" in text or "[" in text else None
    return text if address is None else str(address)


def parse_address(text: str) -> IPv4Address | IPv6Address | None:
    """The address, which may have a port, brackets or a zone, or None if the text is no address."""
    if len(text) > IP_CHARS or not (text[:1].isdigit() or ":" in text or "[" in text):
        return None
    if found := _WITH_PORT.fullmatch(text):
        text = found[1] or found[2] or found[3]
    try:
        address = ip_address(_ZONE.sub("", text) if text.count(":") > 1 else text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


class Proxies:
    """The operator's own hops: internal addresses, and the `trusted` networks. Raises ClickprintError for a bad one."""

    def __init__(self, trusted: Iterable[str] = ()) -> None:
        try:
            self._networks = [ip_network(text, strict=False) for text in (*_INTERNAL, *_INTERNAL_V6, *trusted)]
        except ValueError:
            raise ClickprintError("--trusted-proxies takes addresses or networks, such as 203.0.113.0/24.") from None
        self._visitors = BoundedCache(self._visitor)

    def is_own(self, text: str) -> bool:
        """Whether the text is the address of one of the operator's hops."""
        address = parse_address(text)
        return text == "unix:" if address is None else any(address in network for network in self._networks)

    def visitor(self, hops: str) -> str | None:
        """The last of some addresses that is not the operator's, since the visitor can forge all before it.

        If all are the operator's, as on an intranet, it is the first.

        >>> Proxies().visitor("203.0.113.9, 192.0.2.7, 10.0.0.1"), Proxies().visitor("10.1.2.3, 10.0.0.1")
        ('192.0.2.7', '10.1.2.3')
        """
        return self._visitors[hops]

    def _visitor(self, hops: str) -> str | None:
        visitor = None
        for hop in reversed(_SEPARATOR.split(hops)[-_MOST_HOPS:]):
            if (address := parse_address(hop)) is not None:
                visitor = str(address)
                if not self.is_own(hop):
                    break
        return visitor
