"""The traffic that the contenders get, and the sessions that they must find in it."""

import functools
from operator import attrgetter
from typing import NamedTuple

import msgspec

from benchmarks.processes import BenchmarkError
from clickprint.models.simulation.traffic import START, Traffic, as_record
from clickprint.models.time import DAY, MINUTE, rfc3339
from clickprint.streams.clock import wall_clock
from clickprint.streams.config.build import make_parser, make_tagger
from clickprint.streams.config.settings import Settings
from clickprint.streams.inputs.files import read_files
from deploy.local.programs import UnavailableError

GAP = 30 * MINUTE
SEED = 5150  # Used nowhere else, so that nothing is tuned to this traffic.
VISITOR = "visitor-"  # Begins the name of an anonymous client.
SITE_WARM_UP, SITE_TIMED = 100_000, 200_000  # Events.


class Event(NamedTuple):
    time: int
    user: str
    url: str

    def json(self):
        name = "client" if self.user.startswith(VISITOR) else "user"
        return msgspec.json.encode({"timestamp": rfc3339(self.time), "url": self.url, name: self.user})


class Session(NamedTuple):
    user: str
    start: int
    end: int
    pageviews: int


def sessions_of(events):
    """The sessions of events in time order, by the plainest method."""
    latest, closed = {}, set()
    for time, user, _ in events:
        session = latest.get(user)
        if session and time - session[1] > GAP:
            closed.add(Session(user, *session))
            session = None
        latest[user] = (session[0], time, session[2] + 1) if session else (time, time, 1)
    return closed | {Session(user, *session) for user, session in latest.items()}


class Lap:
    """Events in time order, then one more for each user some hours later, which lets every session close."""

    def __init__(self, events):
        self.sessions = sessions_of(events)
        self.first, self.last = events[0].time, events[-1].time
        users = sorted({event.user for event in events})
        self.events = events + [Event(self.last + DAY // 4, user, "https://example.com/") for user in users]
        self.values = [event.json() for event in self.events]


class Workload:
    """An untimed lap that starts a contender up and warms it, and then the timed one."""

    def __init__(self, name, warm_up, timed):
        self.name, self._warm_up, self._timed = name, warm_up, timed
        self.laps = functools.cache(self._laps)

    def _laps(self, limit=None):
        """Both laps. With a limit, that many timed events and a tenth as many to warm up."""
        return Lap(self._warm_up[: limit and limit // 10]), Lap(self._timed[:limit])


@functools.cache
def log_events(log):
    """The claimed pageviews of a file that `clickprint replay` reads with no flags, in time order."""
    if log is None:
        raise UnavailableError("it needs --log FILE.")
    settings = Settings()
    blocks = read_files([log], make_parser(settings, make_tagger(settings)), wall_clock)
    claimed = (one for block in blocks for one in block.pageviews if one.user)
    events = sorted((Event(one.time, one.user, _url(one)) for one in claimed), key=attrgetter("time"))
    if not events:
        raise BenchmarkError(f"{log} has no pageview with a timestamp, a user, and a url or host.")
    return events


@functools.cache
def log_workload(log):
    """The whole log, after its own first tenth played earlier."""
    events = log_events(log)
    head = events[: len(events) // 10]
    shift = (head[-1].time - head[0].time) // (7 * DAY) * 7 * DAY + 14 * DAY
    return Workload("proxy log", [event._replace(time=event.time - shift) for event in head], events)


@functools.cache
def site_workload(log, anonymous=False):
    """A stretch of one site's log, a week after the stretch before it. Half of the timed sessions may be anonymous."""
    if log is None:
        raise UnavailableError("it needs --site-log FILE.")
    events = log_events(log)
    first = min(SITE_WARM_UP, len(events) // 3)
    timed = [event._replace(time=event.time + 7 * DAY) for event in events[first : first + SITE_TIMED]]
    if anonymous:
        return Workload("one site, half anonymous", events[:first], list(_half_anonymous(timed)))
    return Workload("one site", events[:first], timed)


def _half_anonymous(events):
    """Every other session loses its user, and gets a cookie of that user's."""
    latest, sessions = {}, 0
    for event in events:
        time, name = latest.get(event.user, (None, None))
        if time is None or event.time - time > GAP:
            name, sessions = VISITOR * (sessions % 2) + event.user, sessions + 1
        latest[event.user] = event.time, name
        yield event._replace(user=name)


@functools.cache
def short_workload(users=75, warm_up_days=10, days=70):
    """Generated sessions of about ten pageviews."""

    def generate(start, days):
        traffic = Traffic(users=users, days=days, start=start, seed=SEED, session_pageviews=10, clients=False)
        return [Event(pageview.time, pageview.user, as_record(pageview)["url"]) for pageview in traffic.pageviews()]

    name = f"short sessions, {users:,} users"
    return Workload(name, generate(START - 14 * DAY, warm_up_days), generate(START, days))


def _url(pageview):
    """The parser keeps no readable id, so the hash of the item stands in for it."""
    page = pageview.page.replace("*", str(10_000 + pageview.item))
    return f"http://{page}" if "/" in page else f"http://{page}/"
