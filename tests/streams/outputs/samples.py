from base64 import b64encode

from msgspec.structs import replace

from clickprint.models.alerting.records import Evidence
from clickprint.models.findings.flagged import with_sessions
from clickprint.models.findings.records import Finding
from clickprint.models.identification.records import Candidate
from clickprint.models.time import MINUTE, SECOND

KEY = "whsec_" + b64encode(bytes(range(32))).decode()
START = 1_772_442_900 * SECOND

_FINDING = Finding(
    id="5f0c1e9a7b3d4c28a6e1f09b8d7c6a54",
    kind="takeover",
    user="u17",
    status="open",
    revision=0,
    provisional=False,
    created=START + 52 * MINUTE,
    updated=START + 52 * MINUTE,
    start=START,
    end=START + 20 * MINUTE,
    sessions=["9d41c7b2e8a05f36b1d4a7c0e3f69b82"],
    severity="high",
    risk=0.97,
    summary="12 of its 14 sites are new to the user.",
    evidence=[Evidence("new_sites", 3.1, "12 of its 14 sites are new to the user", ("shop.example", 12))],
    candidates=[Candidate("u90", 0.61)],
    client="laptop-4",
    ip="192.0.2.7",
    user_agent="Mozilla/5.0",
)


def finding(**changes):
    return replace(_FINDING, **changes)


def campaign(*users):
    sessions = [replace(_FINDING.flagged[0], id=f"s{at}", user=user, candidates=[]) for at, user in enumerate(users)]
    return with_sessions(finding(kind="campaign", user=""), sessions)
