"""The shared log as labelled sessions, also reshaped to stand for other traffic, and scored as `accuracy.py` does."""

import runpy
from functools import cache
from types import SimpleNamespace

import pandas as pd
from msgspec.structs import replace

from benchmarks.workloads import SHARED
from clickprint.models.records import Session
from clickprint.models.time import SECOND

LOG = SHARED / "data" / "proxy75.csv.gz"

# Each takes a session's events, as (seconds, host).
SHAPES = {
    "as logged": lambda events: events,
    "one site": lambda events: [(time, f"shop.example/{page}") for time, page in events],
    "clicks only": lambda events: [
        event for before, event in zip([(0, ""), *events], events, strict=False) if event[0] - before[0] > 3
    ],
    "one or two pageviews": lambda events: events[: 1 + events[0][0] % 2],
}


@cache
def accuracy():
    """The functions of the shared benchmark."""
    return SimpleNamespace(**runpy.run_path(str(SHARED / "bench" / "accuracy.py")))


def as_sessions(log, shape):
    """Each row of `read_sessions` as its owner's session, in order of its end. The row's label is the session's id."""
    sessions = []
    for row, owner, seconds, hosts in zip(log.index, log.owner, log.times, log.hosts, strict=True):
        events = SHAPES[shape](list(zip(map(int, seconds), hosts, strict=True)))
        times, pages = [time * SECOND for time, _ in events[:2000]], [page for _, page in events[:2000]]
        start, end, tags = times[0], events[-1][0] * SECOND, dict.fromkeys(pages, ())
        sessions.append(Session(str(row), owner, None, start, end, len(events), times, pages, tags))
    return sorted(sessions, key=lambda session: session.end)


def answer(fold, sessions, court):
    """What `run_product` returns for a fold, without the command line and its early alerts."""
    claims, answers = fold.user.to_dict(), {}
    for session in sessions:
        if (row := int(session.id)) in claims:
            judged = court.judge(replace(session, user=None if pd.isna(claims[row]) else claims[row]))
            best, risk = judged.candidates, -1 if judged.risk is None else judged.risk
            answers[row] = [one.user for one in best], best[0].probability if best else 0, risk, judged.verdict
    return fold.join(pd.DataFrame.from_dict(answers, "index", columns=["ranking", "confidence", "risk", "verdict"]))
