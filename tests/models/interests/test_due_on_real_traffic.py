import csv
import gzip
from collections import defaultdict
from datetime import date
from pathlib import Path
from statistics import fmean

import pytest

from clickprint.models.interests.classes import HISTORY
from clickprint.models.interests.forecast import due_day
from clickprint.models.interests.profile import Interests
from clickprint.models.interests.tagging.tagger import Tagger

LOG = Path(__file__).parents[4] / "shared/data/proxy75.csv.gz"


def tags_by_user_and_day():
    tagger, users = Tagger(), defaultdict(lambda: defaultdict(set))
    with gzip.open(LOG, "rt") as file:
        for user, day, host in {(row["user"], row["timestamp"][:10], row["host"]) for row in csv.DictReader(file)}:
            users[user][date.fromisoformat(day).toordinal()].update(tagger.tags(host))
    return users


@pytest.mark.skipif(not LOG.exists(), reason="../shared/data/proxy75.csv.gz is absent")
def test_tags_that_are_due_return_more_often_than_others():
    returned = {"within a week": [], "later": [], "not due": []}
    for days in tags_by_user_and_day().values():
        interests = Interests()
        for today in sorted(days):
            interests.observe(today, days[today])
            next_week = set().union(*(days.get(today + ahead, ()) for ahead in range(1, 8)))
            if interests.period >= HISTORY and next_week:
                for tag, day_set, pattern in interests.classified():
                    due = due_day(day_set, pattern, today)
                    forecast = "not due" if due is None else "within a week" if due <= today + 7 else "later"
                    returned[forecast].append(tag in next_week)
    shares = {forecast: fmean(outcomes) for forecast, outcomes in returned.items()}
    print(shares)
    assert shares["within a week"] > 0.5 > shares["later"] > 0.1 > shares["not due"]
