"""A partition's accounts: fetched when needed, cached while in use, written back when changed."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from cramjam import lz4
from msgspec import msgpack

from clickprint.models.pipeline.accounts.account import Account
from clickprint.models.pipeline.accounts.standing import standing_entry
from clickprint.models.pipeline.step import Step
from clickprint.models.state import Entry, StateReader, Table, Writes, table_of
from clickprint.models.time import DAY

FEWEST_CACHED = 512
CACHED_BYTES = 64_000_000
"""Of accounts as encoded, for a whole store. Decoded, they take up three to six times as much."""
_OVERHEAD = 1000  # What an empty account counts for.
CLIENTS_KEPT = 7 * DAY
"""How long an anonymous client is kept unseen, unless users are kept for less."""

_DECODER = msgpack.Decoder(Account)


def decode_account(value: bytes) -> Account:
    """An account from its stored bytes."""
    return _DECODER.decode(memoryview(lz4.decompress_block(value)))


def encode_account(account: Account) -> Entry:
    """An account as it is stored. What is left of an erased user has no stamp, and so never expires."""
    return Entry(bytes(lz4.compress_block(msgpack.encode(account))), account.seen or None)


class AccountCache:
    """Accounts by key. One that was changed is kept until `drain`; `retention` is how long a user is kept unseen."""

    def __init__(self, state: StateReader, retention: int, step: Step) -> None:
        self.state, self.retention, self._step = state, retention, step
        self.cached_bytes = CACHED_BYTES  # This partition's share.
        self._usual_bytes = 10_000.0  # A moving average of the accounts that are written.
        self._cache: dict[str, Account] = {}  # The least recently used comes first.
        self._changed: dict[str, Account] = {}
        self._standings: dict[str, Entry | None] = {}  # As stored, for the users in the cache.

    def load(self, keys: Iterable[str]) -> None:
        """Fetch in one call what `get` would fetch one by one."""
        missing: defaultdict[Table, list[str]] = defaultdict(list)
        for key in dict.fromkeys(keys):
            if key not in self._cache and key not in self._changed:
                missing[table_of(key)].append(key)
        for table, some in missing.items():
            for key, value in zip(some, self.state.fetch(table, some), strict=True):
                account = self._cache[key] = decode_account(value) if value else Account()
                self._standings[key] = standing_entry(account)

    def get(self, key: str) -> Account:
        """The account with this key, or an empty one. A change to it is stored only after `put` or `touch`."""
        if (account := self._changed.get(key)) is None:
            if key not in self._cache:
                self.load([key])
            account = self._cache[key] = self._cache.pop(key)
        return account

    def put(self, key: str, account: Account) -> None:
        """Have the next `drain` write this account."""
        self._changed[key] = self._cache[key] = account

    def touch(self, key: str, account: Account, user: str | None) -> None:
        """Write an account back as seen just now, which puts off its expiry."""
        account.user, account.seen = user, self._step.wall
        self.put(key, account)

    def expired(self, wall: int, limit: int, users: bool) -> list[str]:
        """The keys of the anonymous clients, and with `users` of the users, that have been unseen for too long."""
        until: dict[Table, int] = {"users": wall - self.retention, "clients": wall - min(self.retention, CLIENTS_KEPT)}
        tables: list[Table] = ["users", "clients"] if users else ["clients"]
        keys = [key for table in tables for key in self.state.oldest(table, until[table], limit)]
        self.load(keys)
        return [key for key in keys if 0 < self.get(key).seen <= until[table_of(key)]]

    def trim(self) -> None:
        """Drop the least recently used accounts past the cache's size."""
        room = max(FEWEST_CACHED, int(self.cached_bytes / (self._usual_bytes + _OVERHEAD)))
        for key in list(islice(self._cache, max(0, len(self._cache) - room))):
            del self._cache[key]
            self._standings.pop(key, None)

    def drain(self) -> Writes:
        """Return the writes for every account that changed since the last call."""
        writes: Writes = {"users": {}, "clients": {}, "standings": {}}
        for key, account in self._changed.items():
            writes[table_of(key)][key] = self._entry(account) if account.seen or account.erased_until else None
            if table_of(key) == "users" and (standing := standing_entry(account)) != self._standings.get(key, False):
                writes["standings"][key] = standing
                if key in self._cache:
                    self._standings[key] = standing
        self._changed = {}
        self.trim()
        return writes

    def _entry(self, account: Account) -> Entry:
        entry = encode_account(account)
        # An lz4 block begins with its size before compression.
        self._usual_bytes += (int.from_bytes(entry.value[:4], "little") - self._usual_bytes) / 256
        return entry
