"""Every endpoint of the JSON API."""

from msgspec import Struct

from clickprint.streams.web.endpoints import Endpoint
from clickprint.streams.web.routes import (
    assess,
    feedback,
    findings,
    interests,
    pageviews,
    sessions,
    status,
    user_search,
    users,
)


class Cause(Struct):
    """One reason for which records were rejected, with its first case."""

    reason: str
    count: int
    detail: str
    offset: int


class Intake(Struct):
    """What became of a body's records, and the commonest causes of rejection. `erased` is for Segment's `delete`."""

    accepted: int
    rejected: int
    skipped: int
    causes: list[Cause]
    erased: int = 0


ENDPOINTS = [
    Endpoint("POST", "/v1/pageviews", "ingest", pageviews.post_pageviews, Intake, 202),
    *assess.routes,
    *(one for part in (user_search, users, findings, feedback, sessions, interests, status) for one in part.routes),
]
