"""Sessions that closed in the last few hours, kept whole so that a late event can open them again.

They are in the table `closed`. An account uses a fixed number of keys there, its *slots*, in turn. That bounds what a
user with very many clients takes up, and tells an erasure what to delete.
"""

from cramjam import lz4
from msgspec import msgpack

from clickprint.models.pipeline.accounts.account import Account
from clickprint.models.pipeline.step import Step
from clickprint.models.sessions.counted import Counted
from clickprint.models.sessions.open_session import OpenSession
from clickprint.models.state import Entry, StateReader, Writes
from clickprint.models.time import HOUR, MINUTE

REVISABLE_FOR = 6 * HOUR
SLOTS = 32

_SWEEP, _SWEEP_EVERY = 5000, MINUTE

_Closed = tuple[int, OpenSession]  # With the event time at which it closed.
_decode = msgpack.Decoder(_Closed).decode


def decode_closed(value: bytes) -> _Closed:
    """When a stored session closed, and the session."""
    return _decode(memoryview(lz4.decompress_block(value)))


class RecentlyClosed:
    """One partition's sessions that can still be revised. `key` is always that of the session's account."""

    def __init__(self, state: StateReader, step: Step) -> None:
        self._state, self._step = state, step
        self._changed: dict[str, _Closed | None] = {}
        self._swept = 0

    def keep(self, key: str, counted: Counted, session: OpenSession) -> int:
        """Keep a session that has just closed, and return its slot."""
        slot, counted.closes = counted.closes % SLOTS, counted.closes + 1
        self._changed[f"{key}-{slot}"] = self._step.now, session
        return slot

    def take(self, key: str, slot: int, session_id: str) -> OpenSession | None:
        """Take a session out again. None if its time is up, or another has its slot."""
        if (name := f"{key}-{slot}") in self._changed:
            closed = self._changed[name]
            value = closed and _encode(closed)  # A copy, since this step's outputs share the original's lists.
        else:
            [value] = self._state.fetch("closed", [name])
        if not value:
            return None
        closed_at, session = decode_closed(value)
        if session.id != session_id or closed_at + REVISABLE_FOR < self._step.now:
            return None
        self._changed[name] = None
        return session

    def erase(self, key: str, counted: Counted | None) -> None:
        """Delete an account's sessions."""
        for slot in range(min(counted.closes, SLOTS) if counted else 0):
            self._changed[f"{key}-{slot}"] = None

    def drain(self) -> Writes:
        """Return the writes since the last call, and the deletion of sessions whose time is up."""
        changed, self._changed = self._changed, {}
        now, writes = self._step.now, dict[str, Entry | None]()
        if now - self._swept >= _SWEEP_EVERY:
            limit = _SWEEP + len(changed)
            writes = dict.fromkeys(self._state.oldest("closed", now - REVISABLE_FOR - 1, limit))
            if len(writes) < limit:
                self._swept = now
        for name, closed in changed.items():
            writes[name] = Entry(_encode(closed), closed[0]) if closed and closed[0] + REVISABLE_FOR >= now else None
        return {"closed": writes}


def supersede(account: Account, session: OpenSession) -> None:
    """Take a session's last revision out of its account. An alert or a ruling on it passes to the new one."""
    earlier = account.take_summary(session.session_id)
    if earlier:
        session.ruling = session.ruling or earlier.ruling
        if earlier.verdict == "mismatch":
            session.early_alert_id = earlier.id  # Like an early alert, it stands only if the whole session is wrong.
    if not (earlier and earlier.ruling == "intruder"):  # An intruder's pageviews have left the interests already.
        uncount(account, session.hours or {})


def uncount(account: Account, hours: dict[int, dict[str, int]]) -> None:
    """Take a session's pageviews, by hour and tag, off the account's interests."""
    for pageviews in hours.values():
        account.interests.count({tag: -count for tag, count in pageviews.items()})


def _encode(closed: _Closed) -> bytes:
    return bytes(lz4.compress_block(msgpack.encode(closed)))
