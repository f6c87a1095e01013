"""Generated traffic as it really arrives: with repeats and malformed records, late, and with days missing."""

import json
import random

from clickprint.models.simulation.traffic import START, Traffic, as_record
from clickprint.models.time import DAY, HOUR

FLAWED = [b"{not json", b'{"user": "u1", "url": "a.example"}', b'{"timestamp": 1767600000, "url": "a.example"}']

HOURLY, BEHIND, OFFLINE, UNSEEN = ({f"u{number}" for number in range(first, first + 4)} for first in (0, 4, 8, 12))
"""The users of a source that ships every hour, and of one that runs three hours behind. Then those who upload every
fifth day three days later, and those whose every fifth day reaches only a later `replay`."""
LATE = HOURLY | BEHIND | OFFLINE | UNSEEN


def as_json(pageview):
    return json.dumps(as_record(pageview) | {"id": str(pageview.offset)}).encode()


def as_segment(pageview):
    record = as_record(pageview)
    names = {"userId": pageview.user, "anonymousId": pageview.client, "messageId": str(pageview.offset)}
    context = {"ip": pageview.ip, "userAgent": pageview.user_agent}
    call = {"type": "page", "timestamp": record["timestamp"], "properties": {"url": record["url"]}, "context": context}
    return json.dumps(call | names).encode()


def with_flaws(values, chance):
    """One record in fifty is sent twice, and one in two hundred is followed by a malformed one."""
    flawed = []
    for value in values:
        flawed += [value] * (2 if chance.random() < 0.02 else 1)
        if chance.random() < 0.005:
            flawed.append(chance.choice(FLAWED))
    return flawed


def pageviews(seed, days):
    return list(Traffic(users=30, days=days, seed=seed, anonymous=0.1).pageviews())


def flawed_input(seed, days):
    """JSON records in time order."""
    return with_flaws(map(as_json, pageviews(seed, days)), random.Random(seed))


def late_input(seed, days):
    """Segment's page calls in the order of their arrival, and those that never arrive."""
    sent, unseen = [], []
    for pageview in pageviews(seed, days):
        (unseen if pageview.user in UNSEEN and _on_a_fifth_day(pageview) else sent).append(pageview)
    sent.sort(key=_arrival)
    return with_flaws(map(as_segment, sent), random.Random(seed)), list(map(as_segment, unseen))


def _on_a_fifth_day(pageview):
    return (pageview.time - START) // DAY % 5 == 2


def _arrival(pageview):
    if pageview.user in HOURLY:
        return pageview.time + -pageview.time % HOUR
    if pageview.user in OFFLINE and _on_a_fifth_day(pageview):
        return pageview.time + -pageview.time % DAY + 3 * DAY
    return pageview.time + 3 * HOUR * (pageview.user in BEHIND)
