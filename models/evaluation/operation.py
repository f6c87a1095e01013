"""What an operator would have seen day by day: sessions judged, users named and alerts raised."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import get_args

from msgspec import Struct

from clickprint.models.alerting.records import Severity
from clickprint.models.evaluation.replays import Judged
from clickprint.models.findings.records import Finding
from clickprint.models.time import Calendar


class Day(Struct):
    """Claimed sessions that ended on a day, those that had enough history to be judged, and new findings."""

    date: str
    sessions: int = 0
    judged: int = 0
    alerts: int = 0


class Operation(Struct):
    """The log replayed as it is. All but `judged` and `days` are for the later half of the claimed sessions.

    `alerts_per_day` counts findings, early ones too, over the days that have sessions. `agreement` is
    the share of judged sessions whose first candidate was the claimed user.
    """

    judged: float
    judged_later: float
    agreement: float | None
    alerts_per_day: float
    alerts_per_day_by_severity: dict[str, float]
    most_alerts_in_a_day: int
    days: list[Day]


def measure_operation(sessions: Sequence[Judged], findings: Iterable[Finding], calendar: Calendar) -> Operation:
    """Count claimed sessions and findings by day. `sessions` are in order of their end, and there is at least one."""
    days: dict[int, Day] = {}

    def day_of(time: int) -> Day:
        return days.setdefault(number := calendar.day(time), Day(calendar.date(number)))

    for session, assessment in sessions:
        day = day_of(session.end)
        day.sessions += 1
        day.judged += assessment.verdict != "enrolling"
    later = sessions[len(sessions) // 2 :]
    first_day = calendar.day(later[0][0].end)
    busy_days = sum(number >= first_day for number in days)
    severities: Counter[str] = Counter()
    for finding in findings:
        day_of(finding.created).alerts += 1
        severities[finding.severity] += calendar.day(finding.created) >= first_day
    agreed = [
        [candidate.user for candidate in assessment.candidates[:1]] == [session.user]
        for session, assessment in later
        if assessment.verdict != "enrolling"
    ]
    return Operation(
        judged=sum(day.judged for day in days.values()) / len(sessions),
        judged_later=len(agreed) / len(later),
        agreement=sum(agreed) / len(agreed) if agreed else None,
        alerts_per_day=severities.total() / busy_days,
        alerts_per_day_by_severity={severity: severities[severity] / busy_days for severity in get_args(Severity)},
        most_alerts_in_a_day=max(day.alerts for number, day in days.items() if number >= first_day),
        days=[days[number] for number in sorted(days)],
    )
