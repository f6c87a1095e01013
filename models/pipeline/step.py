"""What the stages share during a step: the two clocks, and the outputs so far."""

from collections import Counter

from msgspec import Struct, field

from clickprint.models.alerting.records import Assessment
from clickprint.models.findings.records import Finding
from clickprint.models.interests.profile import InterestChange
from clickprint.models.pipeline.commands import Audit
from clickprint.models.records import Session


class Outputs(Struct):
    """`counts` has keys such as `accepted`, `skipped:repeat`, `verdict:match` and `pattern:C4`."""

    identifications: list[tuple[Session, Assessment]] = []
    findings: list[Finding] = []
    interests: list[InterestChange] = []
    audit: list[Audit] = []
    counts: Counter[str] = field(default_factory=Counter)


class Step(Struct):
    """`now` is event time. `wall` is the wall clock, which the caller sets, for muting and retention."""

    now: int = 0
    wall: int = 0
    out: Outputs = field(default_factory=Outputs)
