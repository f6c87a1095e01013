"""What the risk scorer keeps about one account between its sessions. It names no other user, and no site."""

from collections.abc import Collection

from msgspec import Struct

from clickprint.models.alerting.travel import Sighting
from clickprint.models.identification.base import Suspect
from clickprint.models.time import DAY

SUSPECT_RATIO = -0.7  # A session with a higher ratio is compared with the next ones,
_SUSPECT_SESSIONS = 8  # for this many from the same client,
_SUSPECT_TIME = 30 * DAY  # and no longer than this.
_INTRUDER_TIME = 365 * DAY  # A confirmed intruder's session is compared for this long.
_MOST_SUSPECTS, _MOST_CONFIRMED = 4, 3
_INCIDENT_SESSIONS = 3
_HELD_BYTES = 16_000
_CONVERTED, _CONVERTED_SESSIONS = (1.0, 4.0), 10  # An allowance halves after this many sessions.


class SuspiciousSession(Suspect, array_like=True, kw_only=True):
    """`client` is a hash, or 0 for none. It is `linked` if it may be a confirmed intruder's return.

    It is `provisional` if its alert was so weak that, while it is held, later claims are judged as if it were learned.
    """

    end: int
    risk: float
    client: int
    alerted: bool
    linked: bool = False
    provisional: bool = False

    def lasts(self, time: int) -> bool:
        if self.confirmed:
            return time - self.end < _INTRUDER_TIME
        return self.later < _SUSPECT_SESSIONS and time - self.end < _SUSPECT_TIME


class AccountRiskState(Struct, omit_defaults=True):
    """Each closed session counts in exactly one of `learned`, `held_count` and `refused`."""

    learned: int = 0
    refused: int = 0
    risk: float | None = None
    held: list[SuspiciousSession] = []  # Sessions that raised an alert, and are not learned yet.
    suspects: list[SuspiciousSession] = []  # Oldest first, whether learned, held or refused.
    early: dict[str, float] = {}  # Open sessions that have raised an alert, with the score that it stood for.
    intruder_seen: int | None = None  # When an intruder was confirmed, until the owner is seen after that.
    latest: int = 0  # The end of the latest session that was judged.
    place: Sighting | None = None  # Where the latest session that matched ended, if that is known.
    converted: int = 0  # The sessions that had been learned when its history was converted from stored format 1.

    @property
    def held_count(self) -> int:
        return len(self.held)

    @property
    def compromised(self) -> bool:
        """Whether an analyst has confirmed an intruder, and no later session was plainly the owner's."""
        return self.intruder_seen is not None

    def allowance(self, items: bool) -> float:
        """What to take off a score while much of the history is converted, and so lacks features that sessions have.

        It lacks more of a session with `items`.
        """
        since = max(self.learned - self.converted, 0)
        return _CONVERTED[items] / (1 + (since / _CONVERTED_SESSIONS) ** 2) if self.converted else 0.0

    def provisional(self) -> bytes:
        """The features of the held sessions that count as the owner's for now."""
        return b"" if self.compromised else b"".join([held.features for held in self.held if held.provisional])

    def owner_seen(self, time: int) -> None:
        if self.intruder_seen is not None and time > self.intruder_seen:
            self.intruder_seen = None

    def suspects_at(self, time: int) -> list[SuspiciousSession]:
        return [suspect for suspect in self.suspects if suspect.lasts(time)]

    def in_incident(self, time: int) -> bool:
        """Whether one of the last few sessions raised an alert."""
        return any(one.alerted and one.later < _INCIDENT_SESSIONS and one.lasts(time) for one in self.suspects)

    def move_on(self, client: int, time: int, newest: SuspiciousSession | None) -> None:
        """After a session: age the suspects on its client, and add it if it is one.

        So the owner's sessions elsewhere do not wash out an intruder's. A confirmed intruder is kept for much longer,
        and so ages with every session that raises no alert.
        """
        for suspect in self.suspects:
            suspect.later += not (newest and newest.alerted) if suspect.confirmed else suspect.client == client
        self.suspects = self.suspects_at(time)
        if newest:
            self.suspect(newest)

    def suspect(self, session: SuspiciousSession) -> None:
        """Add a suspect. With no room, the oldest confirmed one goes, or else the least suspicious."""
        alike = [one for one in self.suspects if one.confirmed == session.confirmed and one.id != session.id]
        others = [one for one in self.suspects if one.confirmed != session.confirmed and one.id != session.id]
        if len(alike) == (_MOST_CONFIRMED if session.confirmed else _MOST_SUSPECTS):
            alike.remove(min(alike, key=lambda one: one.end if one.confirmed else one.ratio - one.later / 2))
        self.suspects = sorted([*others, *alike, session], key=lambda one: one.end)

    def hold(self, session: SuspiciousSession) -> None:
        """With no room it is refused. The older ones stay, so that new habits are learned in the end."""
        if sum(len(held.features) + 100 for held in self.held) + len(session.features) > _HELD_BYTES:
            self.refused += 1
        else:
            self.held.append(session)

    def release(self, session_ids: Collection[str]) -> list[SuspiciousSession]:
        """Stop holding these sessions, and return those that were held."""
        released = [held for held in self.held if held.id in session_ids]
        self.held = [held for held in self.held if held.id not in session_ids]
        return released
