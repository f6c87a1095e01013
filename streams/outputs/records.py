"""The four output streams, as JSON records."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, get_args

from msgspec import Struct, json

from clickprint.models.alerting.records import Assessment
from clickprint.models.pipeline.step import Outputs
from clickprint.models.records import Pageview, Rejected, Session
from clickprint.models.time import rfc3339
from clickprint.streams.config.settings import Settings
from clickprint.streams.inputs.parser import Parser
from clickprint.streams.outputs.alert_formats.formats import cloud_event_headers, encode_alert

Stream = Literal["identifications", "alerts", "interests", "rejected"]
STREAMS: tuple[Stream, ...] = get_args(Stream)

_encode, _time = json.Encoder().encode, lru_cache(64)(rfc3339)


class Record(Struct, array_like=True, omit_defaults=True, gc=False):
    key: str | None
    value: bytes
    headers: Sequence[tuple[str, bytes]] = ()


Records = dict[Stream, list[Record]]


def encode(out: Outputs, rejected: Iterable[Rejected], settings: Settings) -> Records:
    """Only the streams that have a record."""
    records: Records = {
        "identifications": [
            Record(session.user or session.client, _identification(session, assessment))
            for session, assessment in out.identifications
        ],
        "alerts": [
            Record(
                finding.user,
                encode_alert(finding, settings.alert_format, settings.console_url),
                cloud_event_headers(finding, settings.alert_format),
            )
            for finding in out.findings
        ],
        "interests": [
            Record(
                one.user,
                _encode(
                    {
                        "user": one.user,
                        "tag": one.tag,
                        "pattern": one.pattern,
                        "previous": one.previous,
                        "timestamp": _time(one.time),
                    }
                ),
            )
            for one in out.interests
        ],
        "rejected": [Record(None, _encode(one)) for one in rejected],
    }
    return {stream: some for stream, some in records.items() if some}


def as_lines(records: Sequence[Record]) -> bytes:
    return b"\n".join([record.value for record in records]) + b"\n"


def reject_late(pageviews: Iterable[Pageview], source: str, parser: Parser) -> list[Rejected]:
    detail = "The event belongs to a session that has closed: if events often arrive this late, raise --grace."
    return [Rejected("late", detail, source, pageview.offset, parser.excerpt(pageview)) for pageview in pageviews]


def _identification(session: Session, assessment: Assessment) -> bytes:
    return _encode(
        {
            "session_id": session.id,
            "user": session.user,
            "client": session.client,
            "start": rfc3339(session.start),
            "end": rfc3339(session.end),
            "pageviews": session.pageviews,
            "verdict": assessment.verdict,
            "risk": assessment.risk,
            "candidates": assessment.candidates,
            "evidence": assessment.evidence,
        }
    )
