"""An engine on a real store, fed by hand, with a memory whose answers a test can foresee."""

import json
from collections import defaultdict

from msgspec import msgpack

from clickprint.models.alerting.records import Assessment, Evidence
from clickprint.models.identification.records import Candidate
from clickprint.models.records import Pageview
from clickprint.models.time import DAY
from clickprint.streams.config.build import make_tagger
from clickprint.streams.monitoring.metrics import Metrics
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.schema import open_store
from clickprint.streams.worker.engine import Engine
from clickprint.streams.worker.packs import Load, Pack, Section, Sources

T0 = 20_000 * DAY


class ScriptedIdentifier:
    """A session is wrong if its latest page is on `wrong.example`. An anonymous one is named as its client."""

    def __init__(self, real):
        self.tagger, self.calendar, self.policy = real.tagger, real.calendar, real.policy
        self.memories, self.changed = defaultdict(list), set()

    def judge(self, session, risk_state, interests):
        if session.user is None:
            return Assessment("identified", None, [Candidate(session.client, 0.95)])
        if assessment := self.score_open_session(session, risk_state, interests):
            return assessment
        self.mark_owner(session.user, risk_state, [session.id])
        return Assessment("match", 0.1, [Candidate(session.user, 0.9)])

    def score_open_session(self, session, risk_state, interests):
        if session.pages[-1].startswith("wrong.example"):
            evidence = [Evidence("resembles", 2, "it resembles eve", ("eve",)), Evidence("hour", 1, "the hour is odd")]
            return Assessment("mismatch", 0.99, [Candidate("eve", 0.9)], evidence, "medium", "It resembles eve.")

    def mark_owner(self, user, risk_state, session_ids):
        self.memories[user] += session_ids
        self.changed.add(user)

    def mark_intruder(self, user, risk_state, session_ids):
        self.memories[user] = [known for known in self.memories[user] if known not in session_ids]
        self.changed.add(user)

    def drain(self):
        changed, self.changed = self.changed, set()
        return {user: msgpack.encode(self.memories[user]) for user in changed}

    def mirror(self, user, blob):
        self.changed.discard(user)
        self.memories[user] = msgpack.decode(blob) if blob else []

    def erase(self, user):
        self.mirror(user, None)

    def calibration(self):
        return b""


class Rig:
    def __init__(self, settings):
        self.settings, self.wall, self.store = settings, T0 + 100 * DAY, open_store(settings)
        self.out = defaultdict(list)
        self.start()
        self.reader = StateQueries(self.store)

    def restart(self):
        self.engine.release()
        self.start()

    def start(self):
        self.engine = Engine(self.settings, self.store, make_tagger(self.settings), Metrics(), lambda: self.wall)
        self.scorer = self.engine.load().scorer

    def step(self, *sections):
        self.wall += 1
        records = self.engine.step(0, [Pack(Sources(self.wall, ["source"]), list(sections))])
        for stream, some in records.items():
            self.out[stream] += [json.loads(record.value) for record in some]
        self.engine.partitions[0].published()

    def see(self, time, page="a.example", user="ann", **fields):
        self.step(Section("source", Load([Pageview(T0 + time, page, user, **fields)]), self.wall, T0 + time))

    def reach(self, time):
        self.step(Section("source", Load(), self.wall, T0 + time))

    def control(self, control):
        self.step(Section("source", Load(controls=[(0, control)]), self.wall))

    @property
    def alerts(self):
        return [(alert["finding_info"]["uid"], alert["unmapped"]["status"]) for alert in self.out["alerts"]]

    @property
    def totals(self):
        return self.reader.checkpoints()[0].totals
