"""Feeds a live pipeline from one source, whose latest event is the event time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter

from clickprint.models.pipeline.driver import Pipeline
from clickprint.models.pipeline.due import Due
from clickprint.models.records import Pageview

_TIME = attrgetter("time")


def feed(pipeline: Pipeline, pageviews: list[Pageview]) -> None:
    """Take pageviews in time order.

    Sessions are checked and closed as if the pageviews came one by one, so how a stream is cut into calls changes no
    verdict.
    """
    late = bisect_left(pageviews, pipeline.step.now, key=_TIME)
    pipeline.add(pageviews[:late])
    pipeline.verdicts.give(_add_between_timers(pipeline, pageviews, late))
    pipeline.findings.expire(pipeline.step.now)


def _add_between_timers(pipeline: Pipeline, pageviews: list[Pageview], first: int) -> Iterator[Due]:
    sessions = pipeline.sessions
    soonest_new_timer = min(sessions.gap, *sessions.checkpoints)
    while first < len(pageviews):
        yield from pipeline.due_by(pageviews[first].time)
        until = sessions.first_timer(pipeline.step.now + soonest_new_timer)
        last = bisect_right(pageviews, until, first + 1, key=_TIME)
        pipeline.add(pageviews[first:last])
        first = last
    yield from pipeline.due_by(pageviews[-1].time if pageviews else 0)
