"""The output streams, as JSON records."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal

from msgspec import Struct, json

from clickprint.models.alerting.records import Assessment, Evidence, Verdict
from clickprint.models.identification.records import Candidate
from clickprint.models.interests.profile import InterestChange
from clickprint.models.pipeline.step import Outputs
from clickprint.models.records import Rejected, Session
from clickprint.models.time import rfc3339
from clickprint.streams.config.settings import Settings
from clickprint.streams.outputs.alert_formats.formats import cloud_event_headers, encode_alert
from clickprint.streams.outputs.audit import AuditRecord

Stream = Literal["identifications", "alerts", "interests", "rejected", "audit"]
STREAMS: tuple[Stream, ...] = "identifications", "alerts", "interests", "rejected"
"""Those that come of pageviews. Only the service writes `audit`."""

_encode, _time = json.Encoder().encode, lru_cache(64)(rfc3339)


class Identification(Struct, frozen=True):
    """The verdict on a closed session. `start` and `end` are RFC 3339 times in UTC.

    A record with a higher `revision` replaces the earlier ones with its id. `continues` is the id of a closed session
    that these pageviews belong to, and came too late for. `preceded_by` is the id of the anonymous session whose
    pageviews led up to the login, and were judged with these.
    """

    session_id: str
    user: str | None
    client: str | None
    start: str
    end: str
    pageviews: int
    verdict: Verdict
    risk: float | None
    candidates: list[Candidate]
    evidence: list[Evidence]
    revision: int
    continues: str | None
    preceded_by: str | None = None

    @classmethod
    def of(cls, session: Session, assessment: Assessment) -> "Identification":
        return cls(
            session.id,
            session.user,
            session.client,
            rfc3339(session.start),
            rfc3339(session.end),
            session.pageviews,
            assessment.verdict,
            assessment.risk,
            assessment.candidates,
            assessment.evidence,
            session.revision,
            session.continues,
            session.preceded_by,
        )


class Interest(Struct, frozen=True):
    """A change in the class, C1 to C7, of a user's interest in a tag. `pattern` is None once the tag is dropped."""

    user: str
    tag: str
    pattern: str | None
    previous: str | None
    timestamp: str

    @classmethod
    def of(cls, change: InterestChange) -> "Interest":
        return cls(change.user, change.tag, change.pattern, change.previous, _time(change.time))


class Record(Struct, array_like=True, omit_defaults=True, gc=False):
    key: str | None
    value: bytes
    headers: Sequence[tuple[str, bytes]] = ()


Records = dict[Stream, list[Record]]


def encode(out: Outputs, rejected: Iterable[Rejected], settings: Settings) -> Records:
    """Only the streams that have a record."""
    records: Records = {
        "identifications": [
            Record(session.user or session.client, _encode(Identification.of(session, assessment)))
            for session, assessment in out.identifications
        ],
        "alerts": [
            Record(
                finding.user or finding.id,
                encode_alert(finding, settings.alert_format, settings.console_url),
                cloud_event_headers(finding, settings.alert_format),
            )
            for finding in out.findings
        ],
        "interests": [Record(change.user, _encode(Interest.of(change))) for change in out.interests],
        "rejected": [Record(None, _encode(one)) for one in rejected],
        "audit": [Record(one.key, _encode(AuditRecord.of(one))) for one in out.audit],
    }
    return {stream: some for stream, some in records.items() if some}


def as_lines(records: Sequence[Record]) -> bytes:
    return b"\n".join([record.value for record in records]) + b"\n"
