"""Turns sessions back into a log, so that an evaluation can relabel them and then run the real pipeline on them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count, repeat
from operator import attrgetter

from msgspec.structs import replace

from clickprint.models.alerting import Assessment, RiskScorer
from clickprint.models.pipeline import PipelineConfig, Replay
from clickprint.models.records import Pageview, Session

Judged = tuple[Session, Assessment]
ReplaySessions = Callable[[list[Session]], list[Judged]]


def without_device(session: Session) -> Session:
    """A copy that shows no client, address or user agent. The pages from before the login become its own."""
    return replace(
        session,
        client=None,
        ip=None,
        user_agent=None,
        alongside=(),
        devices=(),
        alongside_devices=(),
        start=session.times[0],
        pageviews=session.pageviews + session.pre_login,
        preceded_by=None,
        pre_login=0,
    )


def replay_sessions(sessions: Iterable[Session], config: PipelineConfig, scorer: RiskScorer) -> list[Judged]:
    """Replay the sessions' pageviews, and return the claimed sessions with their verdicts, in order of their end."""
    log = sorted((pageview for session in sessions for pageview in _pageviews(session)), key=attrgetter("time"))
    outputs = Replay(config, scorer, wall=0).run([log])
    found = [pair for out in outputs for pair in out.identifications if pair[0].user is not None]
    return sorted(found, key=lambda pair: pair[0].end)


def _pageviews(session: Session) -> Iterator[Pageview]:
    devices, ip, user_agent = session.devices if len(session.devices) > 1 else (), session.ip, session.user_agent
    for at, time, page, item in zip(count(), session.times, session.pages, session.items or repeat(0)):
        if devices:  # Of those in use at the time, the one that came last.
            device = next((one for one in reversed(devices) if one.start <= time <= one.end), devices[0])
            ip, user_agent = device.ip, device.user_agent
        user = None if at < session.pre_login else session.user
        yield Pageview(time, page, user, session.client, 0, session.tags[page], None, ip, user_agent, item=item)
