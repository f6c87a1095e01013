"""What the risk scorer says of a session."""

from typing import Any, Literal

from msgspec import Struct

from clickprint.models.identification.records import Candidate
from clickprint.models.records import Device

Verdict = Literal["enrolling", "match", "mismatch", "identified", "unknown"]
Severity = Literal["low", "medium", "high", "critical"]


class Evidence(Struct, frozen=True, omit_defaults=True):
    """One thing that moved a verdict. `weight` is how much, and `detail` says it in a clause."""

    kind: str
    weight: float
    detail: str
    values: tuple[Any, ...] = ()


class Assessment(Struct, frozen=True):
    """What the risk scorer makes of a session. A mismatch has a severity, and a sentence in `summary`.

    `new_devices` are those of a mismatch's devices whose network or browser is new to the user, those with both first.
    """

    verdict: Verdict
    risk: float | None
    candidates: list[Candidate]
    evidence: list[Evidence] = []
    severity: Severity | None = None
    summary: str = ""
    new_devices: list[Device] = []


class Decision(Struct, frozen=True):
    """What to do about a request. `risk` is above a half unless it is allowed, or null where nothing could be judged.

    `session_id` is that of the session which the pageview joins or starts, and null if the pageview would be skipped.
    """

    decision: Literal["allow", "challenge", "deny"]
    risk: float | None
    evidence: list[Evidence] = []
    session_id: str | None = None
