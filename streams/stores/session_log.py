"""A partition's latest identifications, kept so that an analyst can look up a session, a client or an address."""

from collections.abc import Sequence
from functools import cache

from msgspec import Struct, json, msgpack
from msgspec.structs import replace

from clickprint.models.findings.erasure import without_candidate
from clickprint.models.ids import owner_key
from clickprint.models.pipeline.step import Outputs
from clickprint.models.records import Device
from clickprint.models.state import Entry
from clickprint.models.time import DAY, SECOND
from clickprint.streams.outputs.records import Identification, Record
from clickprint.streams.stores.base import PartitionReader

KEPT_FOR = 7 * DAY
MOST_KEPT = 25_000
"""In one partition. Past that, the oldest go early."""

_SWEEP_EVERY = 10 * SECOND


class LoggedSession(Struct, array_like=True, gc=False):
    """`record` is the identification as it was published, in JSON. The other fields are for searches and erasure."""

    user: str | None
    client: str | None
    start: int
    logged: int  # On the wall clock.
    devices: tuple[Device, ...]
    candidates: list[str]
    record: bytes
    logins: tuple[str, ...] = ()  # As in `Session`.

    def identification(self) -> Identification:
        """The record, decoded."""
        return json.decode(self.record, type=Identification)


decode_logged = msgpack.Decoder(LoggedSession).decode


class SessionLog:
    """Writes the table `identifications`, by session id. No entry outlasts `retention`."""

    def __init__(self, state: PartitionReader, retention: int) -> None:
        self._state, self._kept_for = state, min(KEPT_FOR, retention)
        self._writes: dict[str, Entry | None] = {}
        self._swept = 0

    def erase(self, key: str) -> None:
        """Delete the sessions of the user with this key, and those that led up to them. Take the name out of others."""
        is_erased = cache(lambda name: owner_key(name) == key)
        stored: dict[str, Entry | None] = {name: Entry(value) for name, value in self._state.scan("identifications")}
        for session_id, entry in (stored | self._writes).items():
            if entry is None:
                continue
            logged = decode_logged(entry.value)
            if key in logged.logins or is_erased(logged.user):
                self._writes[session_id] = None
            elif name := next(filter(is_erased, logged.candidates), None):
                record = logged.identification()
                if record.verdict == "identified" and record.candidates[0].user == name:
                    record = replace(record, verdict="unknown")  # Or it would seem to name the next candidate.
                candidates, evidence = without_candidate(record.candidates, record.evidence, name)
                logged.record = json.encode(replace(record, candidates=candidates, evidence=evidence))
                logged.candidates.remove(name)
                self._writes[session_id] = Entry(msgpack.encode(logged), logged.logged)

    def drain(self, out: Outputs, records: Sequence[Record], wall: int) -> dict[str, Entry | None]:
        """The writes that end a step. `records` are its identifications, as they are published."""
        writes, self._writes = self._writes, {}
        if abs(wall - self._swept) > _SWEEP_EVERY:
            self._swept = wall
            writes |= dict.fromkeys(self._outlived(wall))
        for (session, assessment), record in zip(out.identifications, records, strict=True):
            names = [candidate.user for candidate in assessment.candidates]
            logged = LoggedSession(
                session.user, session.client, session.start, wall, session.devices, names, record.value, session.logins
            )
            writes[session.id] = Entry(msgpack.encode(logged), wall)
        return writes

    def _outlived(self, wall: int) -> list[str]:
        state = self._state
        excess = state.store.count(state.partition, "identifications") - MOST_KEPT
        expired = state.oldest("identifications", wall - self._kept_for, MOST_KEPT)
        return expired if len(expired) >= excess else state.oldest("identifications", wall, excess)
