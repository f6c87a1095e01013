"""An engine on a real store, fed by hand, with the real model and users whose habits are plain."""

import json
from collections import defaultdict
from random import Random
from zlib import crc32

from msgspec.structs import replace

from clickprint.models.records import Pageview
from clickprint.models.time import DAY, HOUR, SECOND
from clickprint.streams.config.build import make_tagger
from clickprint.streams.monitoring.metrics import Metrics
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.schema import open_store
from clickprint.streams.worker.engine import Engine
from clickprint.streams.worker.packs import Batch, Pack, SourceRange, Sources

T0 = 20_000 * DAY
USERS = ("ann", "eve", "bob", "cy", "dee", "flo", "gus", "hal", "ida", "jo")
ENROLMENT_DAYS = 10


def browsing(time, user, like, pageviews=20, **fields):
    """A minute or so on the five sites of the person `like`, which nobody else visits."""
    draw = Random(f"{time}{user}{like}")
    sites = [f"site{crc32(like.encode())}{letter}.example" for letter in "abcde"]
    pages = (draw.choice(sites) + draw.choice(("", "/latest", "/search")) for _ in range(pageviews))
    return [Pageview(T0 + time + 3 * SECOND * number, page, user, **fields) for number, page in enumerate(pages)]


class Rig:
    def __init__(self, settings):
        self.settings, self.wall, self.store = settings, T0 + 100 * DAY, open_store(settings)
        self.out = defaultdict(list)
        self.start()
        self.queries = StateQueries(self.store)

    def restart(self):
        self.engine.release()
        self.start()

    def start(self):
        self.engine = Engine(self.settings, self.store, make_tagger(self.settings), Metrics(), lambda: self.wall)
        self.engine.load()

    def enrol(self):
        """Give each of USERS three sessions a day until just before T0, and drop the outputs."""
        for time in range(-ENROLMENT_DAYS * DAY, 0, 8 * HOUR):
            self.feed([pageview for user in USERS for pageview in browsing(time, user, like=user)])
        self.reach(-HOUR)
        assert not self.alerts
        self.out.clear()
        return self

    def feed(self, pageviews):
        self.step(SourceRange("source", Batch(pageviews), self.wall, max(one.time for one in pageviews)))

    def browse(self, time, user="ann", *, like, **options):
        self.feed(browsing(time, user, like, **options))

    def session(self, time, user="ann", *, like, **options):
        """Browse, let the session close, and return its identification."""
        self.browse(time, user, like=like, **options)
        self.reach(time + HOUR)
        return self.out["identifications"][-1]

    def step(self, *ranges):
        self.wall += 1
        self.step_in(0, ranges)

    def step_in(self, partition, ranges):
        records = self.engine.step(partition, [Pack(Sources(self.wall, ["source"]), list(ranges))])
        for stream, some in records.items():
            self.out[stream] += [json.loads(record.value) for record in some]
        self.engine.partitions[partition].published()

    def see(self, time, page="a.example", user="ann", **fields):
        self.feed([Pageview(T0 + time, page, user, **fields)])

    def reach(self, time):
        self.step(SourceRange("source", Batch(), self.wall, T0 + time))

    def execute(self, command):
        self.step(SourceRange("source", Batch(commands=[(0, command)]), self.wall))

    @property
    def alerts(self):
        return [(alert["finding_info"]["uid"], alert["unmapped"]["status"]) for alert in self.out["alerts"]]

    @property
    def statuses(self):
        return [status for _, status in self.alerts]

    @property
    def totals(self):
        return self.queries.checkpoints()[0].totals


class PartitionedRig(Rig):
    """For a store of several partitions. Each takes its share of a step, and then the letters settle."""

    def step(self, *ranges):
        self.step_once(*ranges)
        self.settle()

    def step_once(self, *ranges):
        self.wall += SECOND // 4
        shares = [one.batch.shares(len(self.queries.partitions), 0) for one in ranges]
        for partition in self.queries.partitions:
            self.step_in(
                partition, [replace(one, batch=own[partition]) for one, own in zip(ranges, shares, strict=True)]
            )

    def settle(self, rounds=5):
        for _ in range(rounds):
            self.step_once()
