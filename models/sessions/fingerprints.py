"""Five-byte hashes by which an event is known again after its session has closed.

A session's fingerprints are one byte string, and `fingerprint in fingerprints` is the test. A new event passes it by
chance about once in 200 billion tries for each fingerprint in the string.
"""

from collections.abc import Iterable
from operator import xor

from xxhash import xxh3_64_digest, xxh3_64_intdigest

SIZE = 5


def of_pageview(time: int, page: str, item: int = 0) -> bytes:
    """The fingerprint of one pageview."""
    return of_pageviews((time,), (page,), (item,))


def of_pageviews(times: Iterable[int], pages: Iterable[str], items: Iterable[int] | None = None) -> bytes:
    """
    >>> of_pageview(2, "b.example") in of_pageviews([1, 2], ["a.example", "b.example"])
    True
    """
    seeds = map(xor, times, items) if items else times
    hashes = bytearray().join(map(xxh3_64_digest, map(str.encode, pages), seeds))
    del hashes[::8], hashes[::7], hashes[::6]  # This leaves the last five bytes of each eight.
    return bytes(hashes)


def id_digest(event_id: str) -> int:
    """The number under which an open session remembers an event's id."""
    return xxh3_64_intdigest(event_id.encode())


def of_id(digest: int) -> bytes:
    """The fingerprint of an event's id, given its digest."""
    return digest.to_bytes(8)[-SIZE:]
