"""A partition's accounts: fetched when needed, cached while in use, written back when changed."""

from collections.abc import Iterable
from itertools import islice

from cramjam import lz4
from msgspec import msgpack

from clickprint.models.account import CLOSED_FOR, Account
from clickprint.models.tables import Entry, Shelf

CACHED = 512

_DECODER = msgpack.Decoder(Account)


def decode_account(value: bytes) -> Account:
    return _DECODER.decode(memoryview(lz4.decompress_block(value)))


class Accounts:
    def __init__(self, shelf: Shelf, retention: int) -> None:
        self.shelf, self.retention = shelf, retention
        self._cache: dict[str, Account] = {}  # The least recently used comes first.
        self._changed: dict[str, Account] = {}

    def load(self, keys: Iterable[str]) -> None:
        """Fetch in one call what `get` would fetch one by one."""
        if missing := [key for key in dict.fromkeys(keys) if key not in self._cache and key not in self._changed]:
            for key, value in zip(missing, self.shelf.fetch("accounts", missing), strict=True):
                self._cache[key] = decode_account(value) if value else Account()

    def get(self, key: str) -> Account:
        if (account := self._changed.get(key)) is None:
            if key not in self._cache:
                self.load([key])
            account = self._cache[key] = self._cache.pop(key)
        return account

    def put(self, key: str, account: Account) -> None:
        self._changed[key] = self._cache[key] = account

    def expired(self, wall: int, limit: int) -> list[str]:
        keys = self.shelf.oldest("accounts", wall, limit)
        self.load(keys)
        return [key for key in keys if (self._expires(self.get(key)) or wall + 1) <= wall]

    def trim(self) -> None:
        for key in list(islice(self._cache, max(0, len(self._cache) - CACHED))):
            del self._cache[key]

    def drain(self) -> dict[str, Entry | None]:
        changed, self._changed = self._changed, {}
        self.trim()
        return {key: self._entry(account) for key, account in changed.items()}

    def _entry(self, account: Account) -> Entry | None:
        if not (account.seen or account.erased_until):
            return None
        return Entry(bytes(lz4.compress_block(msgpack.encode(account))), self._expires(account))

    def _expires(self, account: Account) -> int | None:
        return account.seen + (CLOSED_FOR if account.user is None else self.retention) if account.seen else None
