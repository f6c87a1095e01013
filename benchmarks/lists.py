"""How long the console's lists take over HTTP, in milliseconds, with many accounts and a finding on one in a hundred.

python -m benchmarks.lists ACCOUNTS
"""

import json
import sys
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.client import post_pageviews, seconds_to_get
from benchmarks.processes import resident_bytes
from clickprint.models.alerting.risk_state import AccountRiskState
from clickprint.models.findings import FindingTracker, FlaggedSession
from clickprint.models.ids import owner_key
from clickprint.models.pipeline.accounts.account import Account, SessionSummary
from clickprint.models.pipeline.accounts.account_cache import AccountCache
from clickprint.models.pipeline.step import Step
from clickprint.models.state import EmptyState
from clickprint.models.time import DAY, rfc3339
from clickprint.streams.clock import wall_clock
from clickprint.streams.config import Settings
from clickprint.streams.stores.schema import open_store, settle_layout
from deploy.local.worker import Worker

NOW = wall_clock()
NAMES = ("ada", "grace", "alan", "zoë", "linus", "margaret", "søren", "barbara")
PATHS = (
    "/v1/status",
    "/v1/findings?sort=risk&limit=50",
    "/v1/findings?q=grace.12&limit=50",
    "/v1/users?sort=risk",
    "/v1/users?sort=name&offset=1000",
    "/v1/users?sort=last_session&state=alerted",
    "/v1/users?sort=risk&q=zoe.123",
)


def plant(folder, accounts):
    rng, step, settings = Random(0), Step(NOW, NOW - DAY), Settings(state=folder)
    findings, users = FindingTracker(EmptyState(), 365 * DAY, shadow=False), defaultdict(list)
    for number in range(accounts):
        user = f"{rng.choice(NAMES)}.{number}@example.com"
        users[(key := owner_key(user))[:2]].append((key, user))  # In order of key, which SQLite writes fastest.
    with closing(open_store(settings)) as store, store.held(settle_layout(store, settings).partitions) as [token]:
        while users:
            cache = AccountCache(EmptyState(), 365 * DAY, step)
            for key, user in sorted(users.pop(min(users))):
                time, risk = NOW - rng.randrange(DAY, 20 * DAY), rng.random()
                account = Account(latest=[SessionSummary(key, None, time, time, 1, "match", risk, {})])
                account.risk_state = AccountRiskState(learned=6, risk=risk)
                if risk > 0.99:
                    flagged = FlaggedSession(key, None, time, time, False, "high", risk, "The hour is odd.")
                    account.finding = findings.report(key, "takeover", user, flagged, time, muted=False)
                cache.touch(key, account, user)
            token = store.commit(0, token, cache.drain() | findings.drain()[1])


def measure(folder):
    with Worker(folder / "worker", ["serve", "--state", str(folder)]) as worker:
        before = resident_bytes(worker.process)
        for path in PATHS:
            times = []
            for turn in range(8):
                event = {"timestamp": rfc3339(NOW), "url": "https://news.example/", "user": f"new{turn}{path}"}
                post_pageviews(worker.url, json.dumps(event).encode())  # Each request has a change to follow.
                times.append(1000 * seconds_to_get(worker.url + path))
            print(f"{path:45} first {times[0]:6.0f}   later {median(times[1:]):5.0f}")
        print(f"The indexes added {resident_bytes(worker.process) - before >> 20} MB.")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        plant(Path(name), int(sys.argv[1]))
        measure(Path(name))
