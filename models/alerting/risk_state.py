"""What the identifier keeps about one account between its sessions. It names no other user, and no site."""

from collections.abc import Collection

from msgspec import Struct, field

from clickprint.models.alerting.devices import Devices, Marks
from clickprint.models.identification.base import Suspect
from clickprint.models.time import DAY

SUSPECT = -3.0  # A session with more doubt than this is compared with the next ones.
_WEAR = 0.25  # Each of those takes this much off it.
_SUSPECTS = 4
_SUSPECT_SESSIONS = 8  # Doubt lasts for this many later sessions from the same client,
_SUSPECT_TIME = 30 * DAY  # and no longer than this.
_INCIDENT_SESSIONS = 3
_HELD_BYTES = 16_000


class SuspiciousSession(Suspect, array_like=True, kw_only=True):
    """`later` counts the sessions since from the same client. All clients new to the user count as one."""

    end: int
    marks: Marks
    new_client: bool
    alerted: bool
    later: int = 0

    def lasts(self, time: int) -> bool:
        doubtful = self.alerted or self.doubt > SUSPECT - 2 * _WEAR
        return doubtful and self.later < _SUSPECT_SESSIONS and time - self.end < _SUSPECT_TIME


class AccountRiskState(Struct):
    """Each judged session counts in exactly one of `learned`, `held_count` and `refused`."""

    learned: int = 0
    refused: int = 0
    risk: float | None = None
    held: list[SuspiciousSession] = []
    suspects: list[SuspiciousSession] = []  # Oldest first, whether learned or held.
    devices: Devices = field(default_factory=Devices)
    early: dict[str, float] = {}  # Open sessions that have raised an alert, with the doubt that it stood for.

    @property
    def held_count(self) -> int:
        return len(self.held)

    def is_new(self, marks: Marks) -> bool:
        """Whether the client is new to the user."""
        return marks[0] != 0 and marks[0] not in self.devices.known

    def suspects_for(self, marks: Marks, time: int) -> list[SuspiciousSession]:
        """Those that bear on a session. The owner's client neither takes on an intruder's doubt nor wears it down."""
        new = self.is_new(marks)
        return [
            suspect
            for suspect in self.suspects
            if (suspect.marks[0] == marks[0] or (new and suspect.new_client)) and suspect.lasts(time)
        ]

    def move_on(self, related: list[SuspiciousSession], newest: SuspiciousSession | None, time: int) -> None:
        """After a session: age the suspects that bore on it, and add it if it is doubtful."""
        for suspect in related:
            suspect.later, suspect.doubt = suspect.later + 1, suspect.doubt - _WEAR
        kept = [suspect for suspect in self.suspects if suspect.lasts(time)]
        if newest:
            if len(kept) == _SUSPECTS:
                kept.remove(min(kept, key=lambda suspect: suspect.doubt))
            kept.append(newest)
        self.suspects = kept

    def hold(self, session: SuspiciousSession) -> None:
        """With no room it is refused. The older ones stay, so that new habits are learned in the end."""
        if sum(len(held.trace) + 100 for held in self.held) + len(session.trace) > _HELD_BYTES:
            self.refused += 1
        else:
            self.held.append(session)

    def release(self, session_ids: Collection[str]) -> list[SuspiciousSession]:
        """Stop holding these sessions, and return those that were held."""
        released = [held for held in self.held if held.id in session_ids]
        self.held = [held for held in self.held if held.id not in session_ids]
        return released


def in_incident(suspects: list[SuspiciousSession]) -> bool:
    return any(suspect.alerted and suspect.later < _INCIDENT_SESSIONS for suspect in suspects)
