"""What is stored about one user or anonymous client, apart from open sessions and the model's history."""

from msgspec import Struct, field

from clickprint.models.alerting.records import Verdict
from clickprint.models.alerting.risk_state import AccountRiskState
from clickprint.models.interests.profile import Interests
from clickprint.models.records import Ruling
from clickprint.models.time import DAY

CLOSED_FOR = 7 * DAY
MOST_CLOSED = 1000
RULING_DAYS = 16
"""Days for which a session keeps its tags, so that they can be taken out of the user's interests again."""
FEWEST_SUMMARIES, MOST_SUMMARIES = 50, 2000

Span = tuple[int, int]


def widened(span: Span | None, start: int, end: int) -> Span:
    """The smallest span that covers `span`, if there is one, and the times from `start` to `end`."""
    first, last = span or (start, end)
    return min(first, start), max(last, end)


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


class Account(Struct, omit_defaults=True):
    """`user` is None for an anonymous client, and for an erased user, of whom only the two times are left."""

    user: str | None = None
    seen: int = 0  # On the wall clock, as are the next two.
    muted_until: int = 0
    erased: int = 0
    erased_until: int = 0  # The last event time that is skipped for it.
    enrolled: list[Span] = []  # What `replay` was fed.
    served: Span | None = None  # What `serve` was fed.
    closed: list[tuple[str | None, int, int]] = []  # A client, and the times at which its events are late.
    closed_until: int = 0
    visits: list[SessionSummary] = []
    finding: str | None = None  # The id of the latest one.
    interests: Interests = field(default_factory=Interests)
    risk_state: AccountRiskState = field(default_factory=AccountRiskState, name="dossier")

    def close(self, client: str | None, zone: Span, now: int) -> None:
        """Remember a closed session for seven days of event time."""
        self.closed.append((client, *zone))
        self.closed_until = max(self.closed_until, zone[1])
        while len(self.closed) > MOST_CLOSED or self._outlived(now):
            del self.closed[0]

    def serve(self, start: int, end: int) -> None:
        """Note that `serve` has had this account's events from `start` to `end`."""
        self.served = widened(self.served, start, end)

    def record(self, summary: SessionSummary, today: int) -> None:
        """Keep a closed session's summary, and drop what is too old on this local day."""
        self.visits.append(summary)
        oldest = (today - RULING_DAYS) * 24
        for earlier in self.visits:
            if earlier.hours:
                if max(earlier.hours) >= oldest:
                    break
                earlier.hours = {}
        while len(self.visits) > (MOST_SUMMARIES if self.visits[0].hours else FEWEST_SUMMARIES):
            del self.visits[0]

    def _outlived(self, now: int) -> bool:
        # A session's successor closed later than it did, so an old upload stays for its full time too.
        return len(self.closed) > 1 and max(self.closed[0][2], self.closed[1][2]) < now - CLOSED_FOR
