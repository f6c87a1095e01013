"""How often an intruder who was confirmed on one account is caught on others, by behaviour alone.

    python -m benchmarks.returning LOG [SEED]

Eight of the log's users never enrol. In its later half, each one's first two sessions claim another user's account
and are ruled an intruder's. Each of their next ten claims yet another account. Devices are left out. The same log is
played without the rulings, for comparison.
"""

import json
import sys
from collections import Counter, defaultdict
from itertools import groupby
from operator import attrgetter
from random import Random

from benchmarks.sessions import claimed_sessions
from clickprint.models.findings.records import Feedback
from clickprint.models.ids import session_id
from clickprint.models.pipeline import Replay
from clickprint.models.records import Pageview
from clickprint.models.time import HOUR
from clickprint.streams.config import Settings
from clickprint.streams.config.build import make_config, make_scorer, make_tagger

INTRUDERS, CONFIRMED, RETURNS = 8, 2, 10


def staged(sessions, rng):
    """The pageviews, the ids of the sessions to rule on and of the returns, and the time from which they come."""
    half, later = sessions[len(sessions) // 2].end, defaultdict(list)
    for session in sessions:
        if session.start > half:
            later[session.user].append(session)
    intruders = rng.sample(sorted(user for user, own in later.items() if len(own) >= CONFIRMED + RETURNS), INTRUDERS)
    earlier = Counter(one.user for one in sessions if one.end <= half and one.user not in intruders)
    victims = sorted(user for user, count in earlier.items() if count >= 5)
    played, confirmed, returns = [(one, one.user, None) for one in sessions if one.user not in intruders], set(), set()
    for intruder in intruders:
        first, *others = rng.sample(victims, 1 + RETURNS)
        for at, (session, victim) in enumerate(zip(later[intruder], [first] * CONFIRMED + others, strict=False)):
            client = "192.0.2.1"  # It keeps the session apart from the owner's, and is no cookie.
            played.append((session, victim, client))
            (confirmed if at < CONFIRMED else returns).add(session_id(victim, client, session.start))
    pageviews = [
        Pageview(time, page, user, client, item=item)
        for one, user, client in played
        for time, page, item in zip(one.times, one.pages, one.items or [0] * len(one.times), strict=True)
    ]
    return sorted(pageviews, key=attrgetter("time")), confirmed, returns, half


def play(pageviews, to_rule_on, returns, half):
    settings, counts = Settings(), Counter()
    replay = Replay(make_config(settings), make_scorer(settings, make_tagger(settings)), 0)
    for out in replay.run(list(some) for _, some in groupby(pageviews, lambda one: one.time // HOUR)):
        for session, assessment in out.identifications:
            if session.id in to_rule_on:
                replay.pipeline.apply(Feedback("intruder", user=session.user, session_id=session.id), lambda _: True)
            whose = "returns" if session.id in returns else "owners" if session.client is None else "confirmed"
            if session.start > half:
                counts[whose] += 1
                counts[whose, "alerted"] += assessment.verdict == "mismatch"
                counts[whose, "recognised"] += any(one.kind == "intruder_behaviour" for one in assessment.evidence)
    return {
        f"{whose} {what}": round(counts[whose, what] / counts[whose], 4)
        for whose in ("returns", "owners")
        for what in ("alerted", "recognised")
    }


if __name__ == "__main__":
    log, seed = (*sys.argv[1:], 0)[:2]
    pageviews, confirmed, returns, half = staged(claimed_sessions(log), Random(int(seed)))
    for name, ruled in ("without rulings", set()), ("with rulings", confirmed):
        print(name, json.dumps(play(pageviews, ruled, returns, half)))
