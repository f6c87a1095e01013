"""The table `intruders`: the cookies and the behaviour of intruders whom an analyst has confirmed.

The coordinator keeps it, and every other partition has a copy, which it reads again when the version changes.
"""

from msgspec import Struct, msgpack
from xxhash import xxh3_64_digest

from clickprint.models.state import Entry, StateReader
from clickprint.models.time import DAY

MOST_COOKIES, MOST_BEHAVIOURS = 2000, 16
REMEMBERED_FOR = 90 * DAY

_VERSION = "version"


class Intruder(Struct, frozen=True, array_like=True):
    """An intruder who was confirmed on the account with the key `account`, or in a campaign if that is empty.

    The confirmed sessions began between `first` and `last`. `features` are the model's, for some of them.
    """

    account: str
    first: int
    last: int
    features: tuple[bytes, ...] = ()


decode_intruder = msgpack.Decoder(Intruder).decode


class Intruders:
    """The latest confirmed intruders: `by_cookie` by their cookie's key, and `by_behaviour` by the account's."""

    def __init__(self, state: StateReader) -> None:
        self.by_cookie: dict[str, Intruder] = {}
        self.by_behaviour: dict[str, Intruder] = {}
        self._version: bytes | None = None
        self._changed: dict[str, Entry | None] = {}
        self.follow(state)

    def follow(self, coordinator: StateReader) -> None:
        """Reload the table if the coordinator has changed it."""
        [version] = coordinator.fetch("intruders", [_VERSION])
        if version != self._version:
            rows = [(key, decode_intruder(value)) for key, value in coordinator.scan("intruders") if key != _VERSION]
            self.by_cookie = {key: one for key, one in rows if not one.features}
            self.by_behaviour = {key: one for key, one in rows if one.features}
            self._version = version

    def add(self, key: str, intruder: Intruder) -> None:
        """Remember an intruder. `key` is the account's if the intruder has features, and otherwise the cookie's."""
        known, most = (self.by_behaviour, MOST_BEHAVIOURS) if intruder.features else (self.by_cookie, MOST_COOKIES)
        known[key], self._changed[key] = intruder, Entry(msgpack.encode(intruder))
        if len(known) > most:
            self._drop(known, [min(known, key=lambda other: known[other].last)])

    def expire(self, now: int) -> None:
        """Drop those who were last seen too long ago."""
        for known in self.by_cookie, self.by_behaviour:
            self._drop(known, [key for key, one in known.items() if one.last + REMEMBERED_FOR < now])

    def erase(self, account: str) -> None:
        """Drop what came from the sessions of the account with this key."""
        for known in self.by_cookie, self.by_behaviour:
            self._drop(known, [key for key, one in known.items() if one.account == account])

    def drain(self) -> dict[str, Entry | None]:
        """The writes since the last call."""
        changed, self._changed = self._changed, {}
        if changed:
            self._version = xxh3_64_digest(msgpack.encode((self._version, changed)))
            changed[_VERSION] = Entry(self._version)
        return changed

    def _drop(self, known: dict[str, Intruder], keys: list[str]) -> None:
        for key in keys:
            del known[key]
            self._changed[key] = None
