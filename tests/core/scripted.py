"""An engine on a real store, fed by hand, with a memory whose answers a test can foresee."""

import json
from collections import defaultdict

from msgspec import msgpack

from clickprint.models.records import DAY, Candidate, Evidence, Judgement, Pageview
from clickprint.streams.assembly import make_tagger
from clickprint.streams.engine import Engine
from clickprint.streams.metrics import Metrics
from clickprint.streams.packs import Load, Pack, Section, Sources
from clickprint.streams.stores.layout import open_store
from clickprint.streams.stores.reader import Reader

T0 = 20_000 * DAY


class ScriptedIdentifier:
    """A session is wrong if its latest page is on `wrong.example`. An anonymous one is named as its client."""

    def __init__(self, real):
        self.tagger, self.calendar, self.policy = real.tagger, real.calendar, real.policy
        self.memories, self.changed = defaultdict(list), set()

    def judge(self, session, dossier, interests):
        if session.user is None:
            return Judgement("identified", None, [Candidate(session.client, 0.95)])
        if judgement := self.glance(session, dossier, interests):
            return judgement
        self.confirm(session.user, dossier, [session.id])
        return Judgement("match", 0.1, [Candidate(session.user, 0.9)])

    def glance(self, session, dossier, interests):
        if session.pages[-1].startswith("wrong.example"):
            evidence = [Evidence("resembles", 2, "it resembles eve", ("eve",)), Evidence("hour", 1, "the hour is odd")]
            return Judgement("mismatch", 0.99, [Candidate("eve", 0.9)], evidence, "medium", "It resembles eve.")

    def confirm(self, user, dossier, session_ids):
        self.memories[user] += session_ids
        self.changed.add(user)

    def disown(self, user, dossier, session_ids):
        self.memories[user] = [known for known in self.memories[user] if known not in session_ids]
        self.changed.add(user)

    def drain(self):
        changed, self.changed = self.changed, set()
        return {user: msgpack.encode(self.memories[user]) for user in changed}

    def mirror(self, user, blob):
        self.changed.discard(user)
        self.memories[user] = msgpack.decode(blob) if blob else []

    def calibration(self):
        return b""


class Rig:
    def __init__(self, settings):
        self.settings, self.wall, self.store = settings, T0 + 100 * DAY, open_store(settings)
        self.out = defaultdict(list)
        self.start()
        self.reader = Reader(self.store)

    def restart(self):
        self.engine.release()
        self.start()

    def start(self):
        self.engine = Engine(self.settings, self.store, make_tagger(self.settings), Metrics(), lambda: self.wall)
        self.identifier = self.engine.load().identifier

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
        return self.reader.heads()[0].totals
