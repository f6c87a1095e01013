"""What is stored about one user or anonymous client, apart from open sessions and the model's history."""

from bisect import insort
from operator import attrgetter

from msgspec import Struct, field

from clickprint.models.alerting.records import Verdict
from clickprint.models.alerting.risk_state import AccountRiskState
from clickprint.models.interests.profile import Interests
from clickprint.models.records import Ruling
from clickprint.models.sessions.counted import Counted
from clickprint.models.time import Calendar

RULING_DAYS = 16
"""A session's summary, by which a ruling takes it out of the interests, is kept at least this many days."""
FEWEST_SUMMARIES, MOST_SUMMARIES = 50, 2000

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
    visits: list[SessionSummary] = []  # In order of their ends.
    finding: str | None = None  # The id of the latest one.
    interests: Interests = field(default_factory=Interests)
    risk_state: AccountRiskState = field(default_factory=AccountRiskState, name="dossier")
    polled: dict[tuple[str | None, str, int], int] = {}  # When a client last polled a page and item steadily.
    devices: str = ""  # Short hashes of the cookies, networks and browsers that it knows, the latest last.
    listed: dict[str, str] = {}  # For its latest sessions that a campaign lists, the campaign's finding.

    def take_summary(self, session_id: str) -> SessionSummary | None:
        """Remove a session's summary and return it, if it is still kept."""
        at = next((at for at, summary in enumerate(self.visits) if summary.id == session_id), None)
        return None if at is None else self.visits.pop(at)

    def record(self, summary: SessionSummary, calendar: Calendar) -> None:
        """Keep a closed session's summary in its place in time, and drop what is too old beside the newest."""
        insort(self.visits, summary, key=BY_END)
        oldest = calendar.day(self.visits[-1].end) - RULING_DAYS
        while len(self.visits) > FEWEST_SUMMARIES:
            if len(self.visits) <= MOST_SUMMARIES and calendar.day(self.visits[0].end) >= oldest:
                break
            del self.visits[0]
