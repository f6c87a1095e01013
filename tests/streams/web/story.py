"""Three weeks of twelve users, ending in two takeovers. One victim has markup wherever a log can hold it."""

from itertools import groupby

from msgspec.structs import replace

from clickprint.models.simulation.traffic import START, Takeover, Traffic, as_record
from clickprint.models.time import DAY, HOUR
from tests.streams.web.running import NOW, pageview

MARKUP = '"><img src=x onerror=alert(1)><script>alert(2)</script>'
VICTIM, MARKED_VICTIM = "u1", f"eve/{MARKUP}"
MARKED_TAG = "<b onclick=alert(3)>tag</b>"

_TAKEOVERS = tuple(Takeover(victim, START + 20 * DAY + 9 * HOUR, sessions=6) for victim in ("u1", "u2"))
_TRAFFIC = Traffic(users=12, days=21, session_pageviews=30, takeovers=_TAKEOVERS)


def days():
    """A list of records for each day, and then one record that closes every session."""
    for _, some in groupby(_TRAFFIC.pageviews(), lambda one: one.time // DAY):
        yield [_marked(_record(one), one.offset) if one.user == "u2" else _record(one) for one in some]
    yield [pageview("newcomer")]


def next_week_of(user):
    pageviews = replace(_TRAFFIC, days=29).pageviews()
    return [as_record(one) for one in pageviews if one.user == user and one.time > NOW]


def stuffing(users, **device):
    """One client that logs in to an account a minute."""
    device = {"client": "thief", "ip": "203.0.113.9", "user_agent": "Thief/1.0"} | device
    return [pageview(user, 60 - at, "https://shop.example/account", **device) for at, user in enumerate(users)]


def _record(pageview):
    """The intruders go only to sites that nobody has seen, so that they are caught by a wide margin."""
    record = as_record(pageview)
    if record["ip"].startswith("203.0.113."):
        record["url"] = f"https://strange{pageview.offset % 40}-{pageview.user}.example/page"
    return record


def _marked(record, offset):
    record |= {"user": MARKED_VICTIM, "client": record["client"] + MARKUP, "user_agent": MARKUP + record["user_agent"]}
    if record["ip"].startswith("203.0.113."):  # The intruder.
        return record | {"url": f"{record['url']}/{MARKUP}"}
    if offset % 5 == 0:
        return record | {"url": f"https://own.example/{MARKUP}?secret=1", "tags": [MARKED_TAG]}
    return record if offset % 7 else record | {"url": "https://clinic.example/", "tags": ["health"]}
