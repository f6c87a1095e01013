"""What is stored about one user or anonymous client, apart from open sessions and the model's history."""

from bisect import bisect_left, insort
from operator import attrgetter

from msgspec import Struct, field, msgpack

from clickprint.models.alerting.records import Verdict
from clickprint.models.alerting.risk_state import AccountRiskState
from clickprint.models.interests.profile import Interests
from clickprint.models.records import Ruling
from clickprint.models.sessions.counted import Counted
from clickprint.models.sessions.packed import Packed
from clickprint.models.time import Calendar

RULING_DAYS = 16
"""A session's summary, by which a ruling takes it out of the interests, is kept at least this many days."""
FEWEST_SUMMARIES, MOST_SUMMARIES = 50, 2000
_PACKED_TOGETHER = 10  # Summaries are dropped so many at a time.

Span = tuple[int, int]
BY_END = attrgetter("end")


class SessionSummary(Struct, array_like=True, gc=False):
    """A closed session. `hours` counts its pageviews by local hour and tag."""

    id: str
    client: str | None
    start: int
    end: int
    pageviews: int
    verdict: Verdict
    risk: float | None
    hours: dict[int, dict[str, int]]
    ruling: Ruling | None = None


class PackedSummaries(Packed):
    """Consecutive summaries, and the end of the last."""

    end: int = 0


_SUMMARIES = msgpack.Decoder(list[SessionSummary])


class Account(Struct, omit_defaults=True):
    """`user` is None for an anonymous client, and for an erased user, of whom only the two times are left."""

    user: str | None = None
    seen: int = 0  # On the wall clock, as are the next two.
    muted_until: int = 0
    erased: int = 0
    erased_until: int = 0  # The last event time that is skipped for it.
    # Format 1's record of what was fed. Events in the first two are skipped, and the third is read once.
    enrolled: list[Span] = []  # By `replay`.
    served: Span | None = None  # By `serve`. Only `replay` skips it.
    closed: list[tuple[str | None, int, int]] = []  # A client, and the times that belong to a session of it.
    counted: Counted | None = None
    lateness: int = 0  # How late its events came when a session had to be opened again.
    # `summaries` is stored in two parts: `earlier`, and then `latest`, which has at least the last one.
    latest: list[SessionSummary] = field(default_factory=list, name="visits")
    finding: str | None = None  # The id of the latest one.
    interests: Interests = field(default_factory=Interests)
    risk_state: AccountRiskState = field(default_factory=AccountRiskState, name="dossier")
    polled: dict[tuple[str | None, str, int], int] = {}  # When a client last polled a page and item steadily.
    devices: str = ""  # Short hashes of the cookies, networks and browsers that it knows, the latest last.
    listed: dict[str, str] = {}  # For its latest sessions that a campaign lists, the campaign's finding.
    in_a_row: int = 0  # Sessions since the last pause of some hours.
    earlier: list[PackedSummaries] = []

    @property
    def summaries(self) -> list[SessionSummary]:
        """The summaries of its closed sessions, in order of their ends. They may be changed in place.

        This unpacks them, so what runs for every session looks at `latest` only.
        """
        if self.earlier:
            self.latest[:0] = [one for packed in self.earlier for one in packed.unpack(_SUMMARIES)]
            self.earlier = []
        return self.latest

    def last(self, count: int) -> list[SessionSummary]:
        """The last few of `summaries`, to be read only. This unpacks no more than it must."""
        summaries, earlier = self.latest, reversed(self.earlier)
        while len(summaries) < count and (packed := next(earlier, None)):
            summaries = packed.unpack(_SUMMARIES) + summaries
        return summaries[-count:]

    def ending_from(self, time: int, most: int) -> list[SessionSummary]:
        """The first few summaries of sessions that ended at this time or later, to be read only."""
        earlier = self.earlier[bisect_left(self.earlier, time, key=BY_END) :][: most // _PACKED_TOGETHER + 2]
        summaries = [one for packed in earlier for one in packed.unpack(_SUMMARIES)] + self.latest
        return summaries[bisect_left(summaries, time, key=BY_END) :][:most]

    def take_summary(self, session_id: str) -> SessionSummary | None:
        """Remove a session's summary and return it, if it is still kept."""
        summaries = self.summaries
        at = next((at for at, summary in enumerate(summaries) if summary.id == session_id), None)
        return None if at is None else summaries.pop(at)

    def record(self, summary: SessionSummary, calendar: Calendar) -> None:
        """Keep a closed session's summary in its place in time, and drop what is too old beside the newest."""
        if self.latest and summary.end < self.latest[-1].end:
            insort(summaries := self.summaries, summary, key=BY_END)
            oldest = calendar.day(summaries[-1].end) - RULING_DAYS
            too_old = bisect_left(summaries, oldest, key=lambda one: calendar.day(one.end))
            del summaries[: max(0, min(too_old, len(summaries) - FEWEST_SUMMARIES), len(summaries) - MOST_SUMMARIES)]
            return
        earlier = self.earlier
        for older in self.latest:
            if not earlier or earlier[-1].count == _PACKED_TOGETHER:
                self._drop_oldest(calendar, summary.end)
                earlier.append(PackedSummaries())
            earlier[-1].append(older)
            earlier[-1].end = older.end
        self.latest = [summary]

    def _drop_oldest(self, calendar: Calendar, newest: int) -> None:
        oldest = calendar.day(newest) - RULING_DAYS
        while (left := _PACKED_TOGETHER * (len(self.earlier) - 1)) >= FEWEST_SUMMARIES:
            if left + 2 * _PACKED_TOGETHER <= MOST_SUMMARIES and calendar.day(self.earlier[0].end) >= oldest:
                break
            del self.earlier[0]
