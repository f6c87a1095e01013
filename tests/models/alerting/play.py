"""Sessions to judge, and an identifier with its users' dossiers."""

from collections import defaultdict
from functools import cache
from itertools import product
from random import Random

from clickprint.models.alerting.policy import Policy
from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.alerting.risk_state import AccountRiskState
from clickprint.models.identification.ensemble.model import Ensemble
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.records import Session
from clickprint.models.simulation.traffic import START
from clickprint.models.time import DAY, HOUR, SECOND, Calendar

tagger = cache(Tagger)


def session(user, start, pages, client=None, pause=20 * SECOND, **fields):
    times = [start + pause * number for number in range(len(pages))]
    tags = {page: tagger().tags(page) for page in pages}
    fields = {"id": f"{user}/{client}/{start}", "tags": tags} | fields
    return Session(
        user=user, client=client, start=start, end=times[-1], pageviews=len(pages), times=times, pages=pages, **fields
    )


def generated(traffic):
    """Each session of some traffic with who really browsed, in order of its end."""
    events = defaultdict(list)
    for pageview in traffic.pageviews():
        events[pageview.user, pageview.client].append((pageview.time, pageview.page, pageview.tags))
    streams, sessions = {key: iter(stream) for key, stream in events.items()}, []
    for number, visit in enumerate(traffic.visits()):
        stream = streams[visit.user, visit.client]
        times, pages, own = map(list, zip(*(next(stream) for _ in range(visit.pageviews)), strict=True))
        shown = str(number), visit.user, visit.client, visit.start, visit.end, visit.pageviews
        tags = dict(zip(pages, own, strict=True))
        sessions.append((Session(*shown, times, pages, tags, visit.ip, visit.user_agent), visit.owner))
    return sorted(sessions, key=lambda pair: pair[0].end)


class Court:
    """What the core does for an identifier: it keeps the dossiers."""

    def __init__(self, memory=None, **policy):
        self.memory = memory or Ensemble(Calendar())
        self.scorer = RiskScorer(self.memory, Policy(**policy), tagger(), Calendar())
        self.dossiers = defaultdict(AccountRiskState)

    def judge(self, session, interests=None):
        return self.scorer.judge(session, session.user and self.dossiers[session.user], interests)

    def score_open_session(self, session, interests=None):
        return self.scorer.score_open_session(session, self.dossiers[session.user], interests)


def regulars(users, days, seed=0, sites=(2, 12), shared=0.0, exploring=0.0, pageviews=(3, 30)):
    """Sessions of people with plain habits, two a day, in order of their ends.

    Each person has a few sites of their own. A share `shared` of the pageviews is on five sites that all visit, and
    a share `exploring` on sites that nobody visits again.
    """
    rng, sessions = Random(seed), []
    for user in range(users):
        own, hour = [f"site{number}.u{user}.example" for number in range(rng.randint(*sites))], rng.uniform(7, 9)
        for day, half in product(range(days), range(2)):
            pools = [own, [f"common{number}.example" for number in range(5)], None]
            drawn = rng.choices(pools, [1 - shared - exploring, shared, exploring], k=rng.randint(*pageviews))
            pages = [rng.choice(pool) if pool else f"once{rng.getrandbits(40)}.example" for pool in drawn]
            start = START + day * DAY + int((hour + 6 * half + rng.random() * (seed % 3)) * HOUR)
            sessions.append(session(f"u{user}", start, pages, pause=rng.choice((5, 20, 45)[seed % 3 :]) * SECOND))
    return sorted(sessions, key=lambda one: one.end)
