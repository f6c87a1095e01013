"""Five-byte hashes by which an event is known again after its session has closed.

A session's fingerprints are one byte string, and `fingerprint in fingerprints` is the test. A new event passes it by
chance about once in 200 billion tries for each fingerprint in the string.
"""

from collections.abc import Iterable

from xxhash import xxh3_64_digest, xxh3_64_intdigest

SIZE = 5


def of_pageview(time: int, page: str) -> bytes:
    """The fingerprint of one pageview."""
    return xxh3_64_digest(page.encode(), time)[-SIZE:]


def of_pageviews(times: Iterable[int], pages: Iterable[str]) -> bytes:
    """
    >>> of_pageview(2, "b.example") in of_pageviews([1, 2], ["a.example", "b.example"])
    True
    """
    return b"".join(map(of_pageview, times, pages))


def id_digest(event_id: str) -> int:
    """The number under which an open session remembers an event's id."""
    return xxh3_64_intdigest(event_id.encode())


def of_id(digest: int) -> bytes:
    """The fingerprint of an event's id, given its digest."""
    return digest.to_bytes(8)[-SIZE:]
