"""The service's status as the API shows it. Counts are of all workers, since the store was made."""

from msgspec import Struct

from clickprint.streams.web.diagnosis import Reason
from clickprint.streams.web.views.common import Time


class EventCounts(Struct):
    """Records that were accepted, and those skipped and rejected by reason."""

    accepted: int
    skipped: dict[str, int]
    rejected: dict[str, int]


class SessionCounts(Struct):
    """Sessions that are open, and those closed by verdict."""

    open: int
    closed: dict[str, int]


class FindingCounts(Struct):
    """Findings that are open, those raised by first severity, and rulings."""

    open: int
    raised: dict[str, int]
    rulings: dict[str, int]


class InterestClass(Struct):
    """How many pairs of a user and a tag are in one class."""

    pattern: str
    name: str
    tags: int


class ModelView(Struct):
    """When the weights in use were `fitted`, in event time, and on how many claimed `sessions`. Null: they are shipped.

    Of `tested` later sessions, `top1` is the share whose user came first, and `caught` the share of false claims that
    were caught in one session at 1% false alerts.
    """

    fitted: Time | None
    sessions: int
    tested: int
    top1: float | None
    caught: float | None


class ShownSettings(Struct):
    """The settings that bear on alerts, with `gap` and `grace` in seconds, and no secret."""

    method: str
    budget: float
    findings_per_day: float | None
    gap: float
    grace: float
    timezone: str
    topic: str | None
    partitions: int
    shadow: bool
    webhook: bool


class Status(Struct):
    """`reasons` has the gravest first. `refused_requests` counts, by status, requests with events that were refused."""

    ready: bool
    reasons: list[Reason]
    now: Time
    last_event: Time | None
    event_time: Time | None
    events: EventCounts
    refused_requests: dict[str, int]
    sessions: SessionCounts
    findings: FindingCounts
    users: int
    polled_pages: list[str]
    interests: list[InterestClass]
    model: ModelView | None
    settings: ShownSettings
