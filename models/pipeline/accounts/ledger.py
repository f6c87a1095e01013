"""Which sessions each account has had, and which events were in them.

An account is rewritten with every session, so it holds only the latest few kilobytes of this. The rest moves to the
table `counted`, in a row for each week of event time, which is read only when an event is that old. Thirty days after a
row was last added to, it loses its fingerprints and keeps its sessions' spans. Those last for the retention time.
"""

from itertools import islice

from msgspec import msgpack

from clickprint.models.pipeline.accounts.account import Account
from clickprint.models.pipeline.accounts.format_1 import counted_from_spans
from clickprint.models.pipeline.config import PipelineConfig
from clickprint.models.pipeline.step import Step
from clickprint.models.sessions.counted import ByClient, Counted, CountedSession
from clickprint.models.sessions.open_session import LONGEST
from clickprint.models.sessions.packed import Packed
from clickprint.models.state import Entry, StateReader, Writes
from clickprint.models.time import DAY

FINGERPRINT_DAYS = 30
MOST_IN_ACCOUNT = 3000
MOST_IN_ROW = 2_000_000
"""Bytes. A larger row loses its fingerprints early, and then its oldest clients."""

_WEEK = 7 * DAY
_CACHED_ROWS = 64

_decode_row = msgpack.Decoder(ByClient).decode


class Ledger:
    """Keeps `Account.counted` and its rows. The caller writes back an account that it has recorded a session in."""

    def __init__(self, state: StateReader, config: PipelineConfig, step: Step) -> None:
        self._state, self._config, self._step = state, config, step
        self._cache: dict[str, ByClient] = {}
        self._changed: dict[str, ByClient] = {}  # An empty row is to be deleted.

    def near(self, key: str, account: Account, client: str | None, first: int, last: int) -> list[CountedSession]:
        """The client's closed sessions to which an event between two times could belong, the last recorded first."""
        counted, gap = self.counted(account), self._config.gap
        if first > counted.until + gap:
            return []
        earliest, latest, sessions = (first - LONGEST) // _WEEK, (last + gap) // _WEEK, []
        if first <= counted.rows_until + gap:
            rows = [self._row(key, week) for week in counted.weeks if earliest <= week <= latest]
            sessions = [one for row in rows for one in row.get(client, ())]
        sessions += [one for other, one in counted.unpack() if other == client]
        return [one for one in reversed(sessions) if one.start - gap <= last and first <= one.end + gap]

    def record(self, key: str, account: Account, client: str | None, session: CountedSession) -> None:
        """Remember a session that has closed. Call this before the account gets the session's summary."""
        counted = self.counted(account)
        counted.recent.append((client, session))
        counted.until = max(counted.until, session.start + session.length)
        if len(counted.recent.data) > MOST_IN_ACCOUNT:
            self._move_to_rows(key, counted)
            self._age_rows(key, counted)

    def erase(self, key: str, account: Account) -> None:
        """Delete the account's rows."""
        for week in account.counted.weeks if account.counted else ():
            self._write(key, week, {})

    def trim(self) -> None:
        """Drop the unchanged rows that were read first, past the cache's size."""
        for name in list(islice(self._cache, max(0, len(self._cache) - _CACHED_ROWS))):
            del self._cache[name]

    def drain(self) -> Writes:
        """Return the writes for every row that changed since the last call."""
        changed, self._changed = self._changed, {}
        self.trim()
        return {"counted": {name: Entry(_encode_row(row)) if row else None for name, row in changed.items()}}

    def counted(self, account: Account) -> Counted:
        """The account's record, which is made if it has none."""
        if account.counted is None:
            account.counted = counted_from_spans(account, self._config.gap)
        return account.counted

    def _move_to_rows(self, key: str, counted: Counted) -> None:
        for client, session in counted.unpack():
            week = session.start // _WEEK
            row = self._row(key, week) if week in counted.weeks else {}
            _add(row, client, session)
            self._write(key, week, row)
            counted.weeks[week] = self._step.wall // DAY
            if week not in counted.detailed:
                counted.detailed.append(week)
        counted.recent, counted.rows_until = Packed(), counted.until

    def _age_rows(self, key: str, counted: Counted) -> None:
        for week, day in list(counted.weeks.items()):
            age = self._step.wall // DAY - day
            if age > FINGERPRINT_DAYS and week in counted.detailed:
                counted.detailed.remove(week)
                self._write(key, week, _without_fingerprints(self._row(key, week)))
            if age > max(FINGERPRINT_DAYS, self._config.retention // DAY):
                del counted.weeks[week]
                self._write(key, week, {})

    def _row(self, key: str, week: int) -> ByClient:
        name = f"{key}-{week}"
        if name in self._changed:
            return self._changed[name]
        if name not in self._cache:
            [value] = self._state.fetch("counted", [name])
            self._cache[name] = _decode_row(value) if value else {}
        return self._cache[name]

    def _write(self, key: str, week: int, row: ByClient) -> None:
        self._changed[f"{key}-{week}"] = self._cache[f"{key}-{week}"] = row


def _add(row: ByClient, client: str | None, session: CountedSession) -> None:
    """A later revision of a session takes the place of the one before, unless its start has moved."""
    sessions = row.setdefault(client, [])
    if sessions and (sessions[-1].start, sessions[-1].id) == (session.start, session.id):
        sessions.pop()
    sessions.append(session)


def _without_fingerprints(row: ByClient) -> ByClient:
    for sessions in row.values():
        for session in sessions:
            session.drop_fingerprints()
    return row


def _encode_row(row: ByClient) -> bytes:
    if len(encoded := msgpack.encode(row)) > MOST_IN_ROW:
        encoded = msgpack.encode(_without_fingerprints(row))
    while len(encoded) > MOST_IN_ROW and len(row) > 1:
        for client in list(islice(row, len(row) // 2)):
            del row[client]
        encoded = msgpack.encode(row)
    return encoded
