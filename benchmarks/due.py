"""How often a tag returns within a week, by whether it was due then, due later or not due.

python -m benchmarks.due LOG
"""

import sys
from collections import defaultdict
from itertools import chain
from statistics import fmean

from clickprint.models.interests.classes import HISTORY
from clickprint.models.interests.forecast import due_day
from clickprint.models.interests.profile import Interests
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.time import DAY
from clickprint.streams.config import Settings
from clickprint.streams.jobs.evaluate import read_log


def tags_by_user_and_day(log: str) -> dict[str, dict[int, set[str]]]:
    tagger, users = Tagger(), defaultdict(lambda: defaultdict(set))
    seen = {(one.user, one.time // DAY, one.page) for one in chain(*read_log([log], Settings())) if one.user}
    for user, day, page in seen:
        users[user][day].update(tagger.tags(page))
    return users


def measure(log: str) -> dict[str, float]:
    returned = defaultdict(list)
    for days in tags_by_user_and_day(log).values():
        interests = Interests()
        for today in sorted(days):
            interests.observe(today, days[today])
            next_week = set().union(*(days.get(today + ahead, ()) for ahead in range(1, 8)))
            if interests.period >= HISTORY and next_week:
                for tag, day_set, pattern in interests.classified():
                    due = due_day(day_set, pattern, today)
                    forecast = "not due" if due is None else "within a week" if due <= today + 7 else "later"
                    returned[forecast].append(tag in next_week)
    return {forecast: fmean(outcomes) for forecast, outcomes in returned.items()}


if __name__ == "__main__":
    print(measure(sys.argv[1]))
