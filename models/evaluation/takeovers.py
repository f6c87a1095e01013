"""Takeovers caught against false alerts, by planting takeovers in the later half of a log.

In each round a fifth of the users are outsiders, who are not enrolled. Up to half of the others
suffer one takeover: three consecutive sessions of an outsider carry the victim's name, while the
victim goes on browsing. The whole log is then replayed, so the model fits itself as it would in service.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from math import sqrt

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from clickprint.models.evaluation.replays import Judged, ReplaySessions
from clickprint.models.records import Session

EPISODE = 3  # The sessions of one takeover.
HISTORY = 10  # The fewest sessions that a victim has had before the takeover.
AFTERMATH = 5  # The victim's sessions during a takeover, and this many after it, count neither way.
INCIDENT = 3  # An alert within this many sessions of the account's last one is the same incident.
GROUPS = 5  # The users are split into this many, which take turns as the outsiders.
ENOUGH_TAKEOVERS, ENOUGH_SESSIONS, MOST_ROUNDS = 120, 30_000, 20


class Point(Struct):
    """At one threshold: false alerts per genuine session, and the takeovers caught by their first and third session."""

    false_alerts: float
    caught_in_1: float
    caught_in_3: float


class Detection(Struct):
    """`configured` is by the verdicts given, and `curve` by thresholds on the risk, from the strictest down."""

    takeovers: int
    genuine_sessions: int
    configured: Point
    curve: list[Point]

    def at(self, false_alerts: float) -> Point:
        """The best threshold that stays within a rate of false alerts."""
        return [point for point in self.curve if point.false_alerts <= false_alerts][-1]

    def margin(self) -> float:
        """How far a share of these takeovers may be off, at worst, 19 times in 20 (Wilson's interval)."""
        return 0.98 / sqrt(self.takeovers + 3.84)


class _Outcome(Struct):
    """`step` is 1 to 3 in a takeover, 0 for a genuine session, and None for one that is not counted."""

    account: tuple[int, str | None]
    turn: int
    step: int | None
    risk: float
    alerted: bool


def measure_detection(sessions: Sequence[Session], replay: ReplaySessions, gap: int) -> Detection | None:
    """Plant takeovers among claimed sessions, which are in order of their end, and count those that are caught.

    Return None if there is nowhere to plant one.
    """
    half = len(sessions) // 2
    ends: dict[str, list[int]] = defaultdict(list)
    for session in sessions:
        ends[str(session.user)].append(session.end)
    users, outcomes, takeovers = sorted(ends, key=lambda user: (len(ends[user]), user)), [], 0
    for number in range(MOST_ROUNDS):
        outsiders = set(users[number % min(GROUPS, len(users)) :: GROUPS])
        if not (victims := _pair_up(sessions[half:], ends, outsiders, number)):
            continue
        planted = _plant(sessions, sessions[half].end, victims, outsiders, gap)
        played = _outcomes(planted, replay([session for session, _ in planted]), number)
        takeovers += sum(outcome.step == 1 for outcome in played)
        outcomes += played
        if takeovers >= ENOUGH_TAKEOVERS or (takeovers and len(outcomes) >= ENOUGH_SESSIONS):
            break
    genuine = [outcome.risk for outcome in outcomes if outcome.step == 0]
    if not takeovers or not genuine:
        return None
    levels = np.unique(np.quantile(genuine, 1 - np.r_[0, np.geomspace(0.0005, 0.3, 120)]))[::-1]
    risks = np.array([outcome.risk for outcome in outcomes])

    def point(alerts: Sequence[_Outcome]) -> Point:
        false_alerts, at_once, in_time = _incidents(alerts)
        return Point(false_alerts / len(genuine), at_once / takeovers, in_time / takeovers)

    curve: list[Point] = []
    for level in levels:  # A looser threshold can catch fewer, when a false alert has opened the incident already.
        looser = point([outcomes[row] for row in np.flatnonzero(risks > level).tolist()])
        if not curve or (looser.caught_in_3, looser.caught_in_1) >= (curve[-1].caught_in_3, curve[-1].caught_in_1):
            curve.append(looser)
    return Detection(takeovers, len(genuine), point([outcome for outcome in outcomes if outcome.alerted]), curve)


def _pair_up(
    sessions: Sequence[Session], ends: dict[str, list[int]], outsiders: Collection[str], seed: int
) -> dict[str | None, list[Session]]:
    """Each victim of a round, with the outsider's sessions. `ends` has the times of every user's sessions."""
    theirs = by_user(sessions)
    episodes = [
        own[end - EPISODE : end]
        for user, own in theirs.items()
        if user in outsiders
        for end in range(EPISODE, len(own) + 1, EPISODE)
    ]
    free = [user for user in ends if user in theirs and user not in outsiders and len(ends[user]) >= HISTORY]
    rng, spared = random.Random(seed), len(free) // 2
    rng.shuffle(episodes)
    rng.shuffle(free)
    victims: dict[str | None, list[Session]] = {}
    for episode in episodes:
        begin = min(session.start for session in episode)
        if len(free) > spared and (victim := next((user for user in free if ends[user][HISTORY - 1] < begin), None)):
            free.remove(victim)
            victims[victim] = episode
    return victims


def _plant(
    sessions: Sequence[Session],
    half_time: int,
    victims: dict[str | None, list[Session]],
    outsiders: Collection[str],
    gap: int,
) -> list[tuple[Session, int | None]]:
    """The sessions of a round, each with its step. Those before `half_time` are not counted."""
    planted: list[tuple[Session, int | None]] = []
    for user, own in by_user(sessions).items():
        uncounted: set[str] = set()
        if episode := victims.get(user):
            # On one client, sessions that touch would have been one. Left in, they would give the intruder away.
            own = [one for one in own if not any(one.client == it.client and _touch(one, it, gap) for it in episode)]
            for step, intrusion in enumerate(episode, 1):
                planted.append((replace(intrusion, user=user), step))
            after = [one.id for one in own if one.end > episode[-1].end]
            uncounted = {one.id for one in own if one.end >= episode[0].start}.difference(after[AFTERMATH:])
        if user not in outsiders:
            planted += [(one, None if one.end < half_time or one.id in uncounted else 0) for one in own]
    return planted


def by_user(sessions: Sequence[Session]) -> dict[str | None, list[Session]]:
    """Each user's sessions, in the order given."""
    theirs = defaultdict(list)
    for session in sessions:
        theirs[session.user].append(session)
    return theirs


def _touch(one: Session, other: Session, gap: int) -> bool:
    return one.times[0] <= other.end + gap and other.times[0] <= one.end + gap


def _outcomes(
    planted: Sequence[tuple[Session, int | None]], identifications: Sequence[Judged], number: int
) -> list[_Outcome]:
    """A genuine session counts once it is judged. An intruder who passes unjudged is a miss."""
    steps = {(session.user, session.client, session.start): step for session, step in planted}
    turns: Counter[str | None] = Counter()
    outcomes = []
    for session, assessment in identifications:
        step = steps.get((session.user, session.client, session.start))
        turns[session.user] += 1
        if assessment.risk is not None or step:
            alerted = assessment.verdict == "mismatch"
            outcomes.append(_Outcome((number, session.user), turns[session.user], step, assessment.risk or 0, alerted))
    return outcomes


def _incidents(alerts: Sequence[_Outcome]) -> tuple[int, int, int]:
    """False alerts, and takeovers caught in their first session and in any."""
    last: dict[tuple[int, str | None], int] = {}
    raised = []
    for alert in alerts:
        if alert.account not in last or alert.turn > last[alert.account] + INCIDENT:
            last[alert.account] = alert.turn
            raised.append(alert)
    steps = Counter(alert.step for alert in raised)
    return steps[0], steps[1], len({alert.account for alert in raised if alert.step})
