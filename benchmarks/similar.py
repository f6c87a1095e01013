"""How often the first of an account's similar accounts is its own person's. `python -m benchmarks.similar LOG`.

Each user with 20 sessions or more is split by time into two accounts, and the later one is asked about.
"""

import json
import sys
from collections import Counter
from operator import attrgetter
from statistics import fmean, median
from time import thread_time

from benchmarks.sessions import claimed_sessions
from clickprint.models.evaluation.report import FEWEST_SESSIONS
from clickprint.models.pipeline import Replay
from clickprint.models.records import Pageview
from clickprint.streams.config import Settings
from clickprint.streams.config.build import make_config, make_scorer, make_tagger


def measure(log, weights=None):
    sessions, seen, pageviews = claimed_sessions(log), Counter(), []
    totals = Counter(one.user for one in sessions)
    split = [user for user, total in totals.items() if total >= FEWEST_SESSIONS]
    for one in sessions:
        seen[one.user] += 1
        account = one.user + " later" * (one.user in split and 2 * seen[one.user] > totals[one.user])
        shown = zip(one.times, one.pages, one.items or [0] * len(one.times), strict=True)
        pageviews += [Pageview(time, page, account, item=item) for time, page, item in shown]
    settings = Settings(weights=weights)
    scorer = make_scorer(settings, make_tagger(settings))
    for _ in Replay(make_config(settings), scorer, 0).run([sorted(pageviews, key=attrgetter("time"))]):
        pass
    answers, seconds = [], []
    for user in split:
        began = thread_time()
        answers += [(one.user == user, one.probability) for one in scorer.model.similar(f"{user} later")[:1]]
        seconds.append(thread_time() - began)
    return {
        "accounts": len(split),
        "first_right": round(sum(right for right, _ in answers) / len(split), 3),
        "mean_probability": round(fmean(probability for _, probability in answers), 3),
        "median_ms": round(1000 * median(seconds), 1),
    }


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1])))
