"""False alerts and takeovers caught on generated traffic of several kinds. `python -m benchmarks.conditions`.

Early alerts count too. Takeovers of three sessions begin in the last third, which is all that is
scored. A victim's own sessions are left out.
"""

from collections import Counter

import numpy as np

from clickprint.models.pipeline.config import PipelineConfig
from clickprint.models.pipeline.replay import Replay
from clickprint.models.simulation.traffic import START, Takeover, Traffic
from clickprint.models.time import DAY
from clickprint.streams.config import Settings
from clickprint.streams.config.build import make_scorer, make_tagger

# Each has its traffic, its number of victims, and the days over which their takeovers begin.
CONDITIONS = {
    "5 users": ({"users": 5, "days": 240}, 2, 60),
    "200 users": ({"users": 200, "days": 24}, 40, 7),
    "200 users, with devices": ({"users": 200, "days": 24, "clients": True}, 40, 7),
    "200 users, half taken over in a day": ({"users": 200, "days": 24}, 100, 1),
    "200 users, 1 or 2 pageviews": ({"users": 200, "days": 24, "session_pageviews": 1.5}, 40, 7),
    "200 users, 150 pageviews": ({"users": 200, "days": 18, "session_pageviews": 150}, 40, 5),
    "10,000 users": ({"users": 10_000, "days": 7.5}, 200, 2),
}


def play(options, victims, days, seed):
    rng, scored = np.random.default_rng(seed), START + int(options["days"] * 2 / 3 * DAY)
    takeovers = tuple(Takeover(f"u{user}", scored + int(rng.random() * days * DAY)) for user in range(victims))
    traffic = Traffic(**{"clients": False} | options, seed=seed, takeovers=takeovers)
    intrusions = {(visit.user, visit.start) for visit in traffic.visits() if visit.intruder}
    taken, counts, verdicts, findings = {takeover.victim for takeover in takeovers}, Counter(), {}, {}
    for out in Replay(PipelineConfig(), make_scorer(Settings(), make_tagger(Settings())), wall=1 << 62).run(
        traffic.batches()
    ):
        for finding in out.findings:
            findings.setdefault(finding.id, []).append(finding)
        for session, assessment in out.identifications:
            if (session.user, session.start) in intrusions:
                verdicts.setdefault(session.user, []).append(assessment.verdict == "mismatch")
            elif session.start > scored and session.user not in taken and assessment.risk is not None:
                counts.update(genuine=1, mismatch=assessment.verdict == "mismatch")
    for first, *later in findings.values():
        if first.created > scored and first.user not in taken:
            counts.update(findings=1, high=any(one.severity in ("high", "critical") for one in (first, *later)))
    return counts + Counter(takeovers=len(verdicts), caught=sum(map(any, verdicts.values())))


if __name__ == "__main__":
    for name, (options, victims, days) in CONDITIONS.items():
        total = sum((play(options, victims, days, seed) for seed in range(-(-30 // victims))), Counter())
        shares = ", ".join(f"{key} {total[key] / total['genuine']:.2%}" for key in ("mismatch", "findings", "high"))
        print(f"{name}: {shares}; caught {total['caught']} of {total['takeovers']}", flush=True)
