"""What is remembered of a closed session, to tell its repeats from its late events."""

from msgspec import Struct, field, msgpack

from clickprint.models.ids import session_id
from clickprint.models.records import Pageview
from clickprint.models.sessions import fingerprints
from clickprint.models.sessions.open_session import LONGEST, OpenSession
from clickprint.models.sessions.packed import Packed


class CountedSession(Struct, array_like=True, omit_defaults=True, gc=False):
    """A session of a user and client that the holder knows. It is stored for long, and so holds little."""

    start: int
    length: int
    fingerprints: bytes = b""
    slot: int | None = None  # Where its pageviews were put, in case it is opened again.
    unknown_from: int | None = None  # From this long after the start, its events have no fingerprints.
    id: str | None = None  # None if the id derives from the start.

    @classmethod
    def of(cls, session: OpenSession) -> "CountedSession":
        """The record of a session as it stands."""
        known = fingerprints.of_pageviews(session.times, session.pages, session.items) + session.overflow
        counted = cls(session.start, session.end - session.start, known)
        if session.pageviews * fingerprints.SIZE > len(known):
            last_known = session.later[-1] if session.later and session.overflow else session.times[-1]
            counted.unknown_from = last_known - session.start
        if session.ids:
            counted.fingerprints += b"".join(map(fingerprints.of_id, session.ids))
        if session.id and session.id != session_id(session.user, session.client, session.start):
            counted.id = session.id
        return counted

    @property
    def end(self) -> int:
        return self.start + self.length

    def session_id(self, user: str | None, client: str | None) -> str:
        """The id under which it was published."""
        return self.id or session_id(user, client, self.start)

    def reach(self, gap: int) -> tuple[int, int]:
        """The first and last time at which an event belongs to it."""
        return self.start - gap, self.start + min(self.length + gap, LONGEST)

    def has(self, event: Pageview) -> bool:
        """Whether it counted an event with this id, or with this time, page and item."""
        if event.id and fingerprints.of_id(fingerprints.id_digest(event.id)) in self.fingerprints:
            return True
        if not 0 <= event.time - self.start <= self.length:
            return False
        # A session that was open in format 1 has no items.
        possible = (fingerprints.of_pageview(event.time, event.page, item) for item in {event.item, 0})
        return any(fingerprint in self.fingerprints for fingerprint in possible)

    def may_have(self, event: Pageview) -> bool:
        """Whether the event falls in the part of it that has no fingerprints."""
        return self.unknown_from is not None and self.unknown_from <= event.time - self.start <= self.length

    def drop_fingerprints(self) -> None:
        """Remember only its span."""
        self.fingerprints, self.unknown_from = b"", 0


ByClient = dict[str | None, list[CountedSession]]
_RECENT = msgpack.Decoder(list[tuple[str | None, CountedSession]])


class Counted(Struct, array_like=True, omit_defaults=True):
    """An account's closed sessions. The latest are here, and the others in one stored row for each week."""

    recent: Packed = field(default_factory=Packed)  # Pairs of a client and a session, as they were recorded.
    until: int = 0  # The latest end.
    closes: int = 0  # How many sessions were given a slot.
    weeks: dict[int, int] = {}  # Each week that has a row, with the day on the wall clock when it was last added to.
    detailed: list[int] = []  # The weeks whose rows still have fingerprints.
    rows_until: int = 0  # The latest end in a row.

    def unpack(self) -> list[tuple[str | None, CountedSession]]:
        """The sessions in `recent`, each with its client."""
        return self.recent.unpack(_RECENT)
