"""Ids and store keys. They derive from identity alone, so every run and every worker agrees on them."""

from functools import lru_cache
from hashlib import blake2b

from msgspec.json import encode


def _digest(*parts: object) -> str:
    return blake2b(encode(parts), digest_size=16).hexdigest()


@lru_cache(1 << 16)
def owner_key(user: str | None, client: str | None = None) -> str:
    """The key of a user's state, or of a client's when nobody is claimed. It holds no name."""
    return _digest("client", client) + "-client" if user is None else _digest("user", user)


def partition_of(key: str, partitions: int) -> int:
    return int(key[:8], 16) % partitions


def session_id(user: str | None, client: str | None, start: int) -> str:
    return _digest("session", user, client, start)


def finding_id(kind: str, first_session: str) -> str:
    return _digest(kind, first_session)
