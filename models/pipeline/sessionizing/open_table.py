"""The table `sessions`: open sessions, under keys by which any worker can fetch those of one account.

An account's sessions take the first free one of a few keys. If it has more, they take keys that derive from their
client, and then keys that only a scan finds.
"""

from collections.abc import Iterator, Mapping
from itertools import chain, count

from msgspec import msgpack
from xxhash import xxh32_hexdigest

from clickprint.models.ids import owner_key
from clickprint.models.sessions.open_session import OpenSession, decode_session
from clickprint.models.state import Entry, StateReader

_FOR_ACCOUNT, _FOR_CLIENT = 8, 2


def fetch_open(state: StateReader, user: str | None, client: str | None) -> list[OpenSession]:
    """The stored open sessions of a user, or of an anonymous client. Of very many, it finds this client's and a few."""
    values = state.fetch("sessions", list(_known_keys(owner_key(user, client), client)))
    return [decode_session(value) for value in values if value]


class OpenTable:
    """One partition's rows."""

    def __init__(self, state: StateReader) -> None:
        self._state = state
        self._keys: dict[int, str] = {}  # By serial.
        self._taken: set[str] = set()

    def load(self) -> list[OpenSession]:
        """The stored sessions, numbered anew: a backup may have brought them from several partitions."""
        rows = [(key, decode_session(value)) for key, value in self._state.scan("sessions")]
        for serial, (key, session) in enumerate(sorted(rows, key=lambda row: row[1].serial), 1):
            session.serial, self._keys[serial] = serial, key
            self._taken.add(key)
        return [session for _, session in rows]

    def drain(self, changed: set[int], still_open: Mapping[int, OpenSession]) -> dict[str, Entry | None]:
        """The writes for the sessions with these serials. One that opened and closed within a step needs none."""
        keys, writes = self._keys, dict[str, Entry | None]()
        for serial in changed:
            if serial not in still_open and (key := keys.pop(serial, None)):
                self._taken.remove(key)
                writes[key] = None
        # The latest come first, since those are the ones that are asked about.
        for serial in sorted(still_open.keys() & changed, reverse=True):
            session = still_open[serial]
            writes[keys.get(serial) or self._take_key(session)] = Entry(msgpack.encode(session))
        return writes

    def _take_key(self, session: OpenSession) -> str:
        owner = owner_key(session.user, session.client)
        if (key := owner + "-0") in self._taken:
            others = (f"{owner}-x{number}" for number in count(session.serial))
            key = next(key for key in chain(_known_keys(owner, session.client), others) if key not in self._taken)
        self._taken.add(key)
        self._keys[session.serial] = key
        return key


def _known_keys(owner: str, client: str | None) -> Iterator[str]:
    for number in range(_FOR_ACCOUNT):
        yield f"{owner}-{number}"
    for number in range(_FOR_CLIENT):
        yield f"{owner}-{xxh32_hexdigest((client or '').encode(errors='replace'))}-{number}"
