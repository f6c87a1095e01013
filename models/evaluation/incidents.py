"""Takeovers that are known to be in a log: whether each was caught, and which sessions are therefore not genuine."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec import Struct

from clickprint.models.evaluation.device_rule import Compared


class KnownIncident(Struct, frozen=True):
    """An intruder used `user` from `start` to `end`. `line` is where the operator's file says so."""

    line: int
    user: str
    start: int
    end: int


class IncidentOutcome(Struct):
    """What became of the incident on one line. With no `sessions` it is not in the log, and the rest says nothing.

    `earlier` counts the account's sessions before it. `rule_caught` is None if its sessions show no device.
    """

    line: int
    sessions: int
    earlier: int
    caught: bool
    rule_caught: bool | None


def match_incidents(
    incidents: Sequence[KnownIncident], sessions: Sequence[Compared], flagged: Collection[str]
) -> tuple[list[IncidentOutcome], set[str]]:
    """Each incident's outcome, and the ids of all their sessions: those of the account that overlap its time.

    `sessions` are in order of their end. `flagged` has the ids of those in a finding, by an early alert too.
    """
    accounts = defaultdict(list)
    for one in sessions:
        accounts[one.session.user].append(one)
    outcomes, ids = [], set[str]()
    for incident in incidents:
        own = accounts[incident.user]
        within = [one for one in own if one.session.times[0] <= incident.end and one.session.end >= incident.start]
        ids.update(one.session.id for one in within)
        caught = any(one.mismatch or one.session.id in flagged for one in within)
        by_rule = max((one.new_device for one in within if one.new_device is not None), default=None)
        outcomes.append(
            IncidentOutcome(incident.line, len(within), within[0].earlier if within else 0, caught, by_rule)
        )
    return outcomes, ids
