"""Live pipelines on a real store in memory, which show what they hand on to be scored."""

from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.pipeline import Pipeline, PipelineConfig
from clickprint.models.pipeline.sessionizing.preview import preview
from clickprint.models.records import Pageview
from clickprint.models.time import DAY, SECOND
from clickprint.streams.config.build import make_scorer
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.base import PartitionReader
from clickprint.streams.stores.memory import MemoryStore

T0 = 20_000 * DAY
TAGGER = Tagger()


def view(seconds, path="", user="ann", client="c1", **fields):
    return Pageview(T0 + seconds * SECOND, f"shop.example/{path}".rstrip("/"), user, client, **fields)


def paths(session):
    return [page.partition("/")[2] for page in session.pages]


class Stage:
    def __init__(self, **config):
        self.config, self.store, self.due, self.now = PipelineConfig(**config), MemoryStore(), [], 0
        self.state, self.token = PartitionReader(self.store, 0), self.store.claim(0)
        self.scorer = make_scorer(Settings(method="bagging"), TAGGER)
        self.restart()

    def restart(self):
        self.pipeline = Pipeline(self.config, self.scorer, self.state, self.now)
        self.pipeline.step.wall = T0
        give = self.pipeline.verdicts.give
        self.pipeline.verdicts.give = lambda sessions: give(self.due.append(due) or due for due in sessions)

    def step(self, *pageviews, seconds=None):
        """Add pageviews, and move event time to the last of them or to a given second. Return what fell due."""
        before, self.now = len(self.due), pageviews[-1].time if seconds is None else T0 + seconds * SECOND
        self.pipeline.add(pageviews)
        self.pipeline.advance(self.now)
        self.commit()
        return self.due[before:]

    def commit(self):
        self.out, writes = self.pipeline.drain()
        self.token = self.store.commit(0, self.token, writes)

    def preview(self, pageview):
        return preview(pageview, lambda key: self.state, self.config, TAGGER)

    @property
    def closed(self):
        return [due.session for due in self.due if due.closed]
