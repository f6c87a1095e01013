"""What happens in the demo: the traffic, the takeovers in it, and who goes to pay."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from clickprint.models.records import Pageview
from clickprint.models.simulation.traffic import START, Takeover, Traffic, TrueSession, as_record
from clickprint.models.time import DAY, HOUR, MINUTE, rfc3339

USERS = 40
HISTORY_DAYS = 29
ENROLLED_UNTIL = START + HISTORY_DAYS * DAY + 4 * HOUR
LIVE_FROM = ENROLLED_UNTIL + 4 * HOUR

POLLED_HOST = "updates.example"
_CHECKOUT = "https://shop.example/checkout"
_BUYS_EVERY = 3  # Of the owners' sessions.

TAKEOVERS = tuple(
    Takeover(f"u{(17 + 7 * number) % USERS}", LIVE_FROM + 30 * MINUTE + number // 3 * DAY + number % 3 * 4 * HOUR, 4)
    for number in range(3 * 365)
)
TRAFFIC = Traffic(users=USERS, days=36_500, session_pageviews=30, anonymous=0.12, strangers=0.2, takeovers=TAKEOVERS)


class Checkout(NamedTuple):
    """Someone goes to pay during a session."""

    time: int
    visit: TrueSession


def all_checkouts() -> Iterator[Checkout]:
    """Every intruder goes to pay in the first minute, and so do some owners."""
    for number, visit in enumerate(TRAFFIC.visits()):
        if visit.user and visit.start >= LIVE_FROM and (visit.intruder or number % _BUYS_EVERY == 0):
            yield Checkout(visit.start + MINUTE, visit)


def as_asked(checkout: Checkout) -> dict[str, Any]:
    """The body that the shop would post to `/v1/assess`."""
    visit = checkout.visit
    device = {"client": visit.client, "ip": visit.ip, "user_agent": visit.user_agent}
    return {"timestamp": rfc3339(checkout.time), "url": _CHECKOUT, "user": visit.user, **device}


def as_sent(pageview: Pageview) -> Iterator[dict[str, Any]]:
    """The pageview's record, with some of the noise of a real log: background polling, and a few broken records."""
    yield (record := as_record(pageview))
    if pageview.offset % 40 == 0:
        yield record | {"url": f"https://{POLLED_HOST}/poll"}
    if pageview.offset % 150 == 0:
        yield record | {"timestamp": "yesterday"}
