"""Turns sessions back into a log, so that an evaluation can relabel them and then run the real pipeline on them."""

from collections.abc import Iterable
from itertools import repeat
from operator import attrgetter

from msgspec.structs import replace

from clickprint.models.alerting import Assessment, RiskScorer
from clickprint.models.pipeline import PipelineConfig, Replay
from clickprint.models.records import Pageview, Session


def without_device(session: Session) -> Session:
    return replace(session, client=None, ip=None, user_agent=None, alongside=())


def replay_sessions(
    sessions: Iterable[Session], config: PipelineConfig, scorer: RiskScorer
) -> list[tuple[Session, Assessment]]:
    """Replay the sessions' pageviews, and return the identifications in order of their end."""
    log = [
        Pageview(time, page, one.user, one.client, 0, one.tags[page], None, one.ip, one.user_agent, item=item)
        for one in sessions
        for time, page, item in zip(one.times, one.pages, one.items or repeat(0), strict=False)
    ]
    log.sort(key=attrgetter("time"))
    found = [pair for out in Replay(config, scorer, wall=0).run([log]) for pair in out.identifications]
    return sorted(found, key=lambda pair: pair[0].end)
