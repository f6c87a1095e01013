"""A store with very many open findings, written without a model. Their risks are all different, and in no order."""

from contextlib import closing

from clickprint.models.alerting.records import Assessment, Evidence
from clickprint.models.findings import FindingTracker
from clickprint.models.findings.flagged import flag
from clickprint.models.ids import owner_key
from clickprint.models.records import Device, Session
from clickprint.models.state import EmptyState
from clickprint.models.time import DAY, MINUTE
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.schema import open_store, settle_layout
from tests.streams.web.running import NOW

WORST = "Zoë Ørsted"


def plant_findings(folder, how_many):
    tracker, evidence = FindingTracker(EmptyState(), 7 * DAY, shadow=False), [Evidence("hour", 2, "the hour is odd")]
    for number in range(how_many):
        user, risk = (
            (WORST, 0.9999) if number == 112 else (f"p{number}", 0.5 + number * 37 % how_many / how_many / 2.01)
        )
        time, client = NOW - (how_many - number) * MINUTE, f"client{number % 100}"
        devices = (Device(f"203.0.113.{number % 200}", "Agent/1", time, time),)
        session = Session(f"s{number}", user, client, time, time, 1, [time], ["a.example"], {}, devices=devices)
        assessment = Assessment("mismatch", risk, [], evidence, "critical" if risk > 0.9 else "low", "The hour is odd.")
        tracker.report(owner_key(user), "takeover", user, flag(session, assessment, early=False), time, muted=False)
    with closing(open_store(settings := Settings(state=folder))) as store:
        settle_layout(store, settings)
        with store.held(1) as [token]:
            store.commit(0, token, tracker.drain()[1])
