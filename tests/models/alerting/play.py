"""Sessions to judge, and a pipeline that takes them one at a time."""

from collections import defaultdict
from functools import cache
from itertools import product, repeat
from random import Random

from clickprint.models.alerting.judge import CHECKPOINTS
from clickprint.models.alerting.policy import Policy
from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.findings import Feedback
from clickprint.models.identification.ensemble.model import Ensemble
from clickprint.models.ids import owner_key
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.pipeline import Pipeline, PipelineConfig
from clickprint.models.records import Pageview, Session
from clickprint.models.simulation.traffic import START
from clickprint.models.state import EmptyState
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


class Site:
    """The real pipeline, with nothing stored."""

    def __init__(self, model=None, **policy):
        self.model = model or Ensemble(Calendar())
        self.scorer = RiskScorer(self.model, Policy(**policy), tagger(), Calendar())
        self.pipeline = Pipeline(PipelineConfig(), self.scorer, EmptyState(), mode="replay")
        self.findings = []

    def open(self, session):
        """Take a session's pageviews, and stop at its first early check."""
        device = session.ip, session.user_agent
        self.pipeline.advance(session.start)
        self.pipeline.add(
            Pageview(time, page, session.user, session.client, 0, session.tags[page], None, *device, item=item)
            for time, page, item in zip(session.times, session.pages, session.items or repeat(0))  # noqa: B905
        )
        self.pipeline.advance(session.start + CHECKPOINTS[0] + 1)
        return self._drain()

    def judge(self, session):
        """The session's assessment. `id` is then the session's id."""
        self.open(session)
        self.pipeline.flush()
        closed, assessment = self._drain().identifications[-1]
        self.id = closed.id
        return assessment

    def rule(self, ruling, user, session_id):
        self.pipeline.apply(Feedback(ruling, user=user, session_id=session_id), lambda key: True)
        self._drain()

    def account(self, user):
        return self.pipeline.accounts.get(owner_key(user))

    def _drain(self):
        out = self.pipeline.drain()[0]
        self.findings += out.findings
        return out


def regulars(users, days, seed=0, sites=(2, 12), shared=0.0, pageviews=(3, 30)):
    """Sessions of people with plain habits, two a day, in order of their ends.

    Each person has a few sites of their own. A share `shared` of the pageviews is on five sites that all visit.
    """
    rng, sessions, common = Random(seed), [], [f"common{number}.example" for number in range(5)]
    for user in range(users):
        own, hour = [f"site{number}.u{user}.example" for number in range(rng.randint(*sites))], rng.uniform(7, 9)
        for day, half in product(range(days), range(2)):
            pools = rng.choices([own, common], [1 - shared, shared], k=rng.randint(*pageviews))
            pages = [rng.choice(pool) for pool in pools]
            start = START + day * DAY + int((hour + 6 * half + rng.random() * (seed % 3)) * HOUR)
            sessions.append(session(f"u{user}", start, pages, pause=rng.choice((5, 20, 45)[seed % 3 :]) * SECOND))
    return sorted(sessions, key=lambda one: one.end)
