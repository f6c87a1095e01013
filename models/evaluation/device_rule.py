"""The rule that an evaluation compares clickprint with: alert when an account is used from a new device."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from clickprint.models.evaluation.replays import Judged
from clickprint.models.records import Session


class Compared(NamedTuple):
    """A session, how many its account had before it, and whether clickprint and the rule would alert on it.

    `new_device` is None if the session shows no device.
    """

    session: Session
    earlier: int
    mismatch: bool
    new_device: bool | None


def compare_with_rule(sessions: Iterable[Judged]) -> Iterator[Compared]:
    """Apply the new-device rule to claimed sessions, which are in order of their end.

    A device is a client or, without one, an address and user agent. Nothing alerts on an account's first session.
    """
    counts: Counter[str | None] = Counter()
    known: defaultdict[str | None, set[object]] = defaultdict(set)
    for session, assessment in sessions:
        user, shows_one = session.user, session.client or session.ip or session.user_agent
        device = session.client or (session.ip, session.user_agent)
        new_device = counts[user] > 0 and device not in known[user] if shows_one else None
        yield Compared(session, counts[user], assessment.verdict == "mismatch", new_device)
        counts[user] += 1
        known[user].add(device)
