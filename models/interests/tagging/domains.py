"""Registered domains, from the copy of the Public Suffix List that ships with `publicsuffixlist`."""

from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList

_suffixes = cache(PublicSuffixList)


@lru_cache(1 << 16)
def registered_domain(host: str) -> str:
    """The part of a host that someone registered. An address, or a name with no such part, stays whole.

    >>> [registered_domain(host) for host in ("a.b.example.co.uk", "192.0.2.7", "intranet")]
    ['example.co.uk', '192.0.2.7', 'intranet']
    """
    if ":" in host or host.rpartition(".")[2].isdigit():
        return host
    return _suffixes().privatesuffix(host) or host
