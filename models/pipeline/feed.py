"""Feeds a live pipeline from one source, whose latest event is the event time."""

from bisect import bisect_right
from operator import attrgetter

from clickprint.models.pipeline.driver import Pipeline
from clickprint.models.records import Pageview

_TIME = attrgetter("time")


def feed(pipeline: Pipeline, pageviews: list[Pageview]) -> None:
    """Take pageviews in time order.

    Sessions are checked and closed as if the pageviews came one by one, so how a stream is cut into calls changes no
    verdict. Pageviews with no timer between them go in together, which is faster.
    """
    sessions, first = pipeline.sessions, 0
    soonest_new_timer = min(sessions.gap, *sessions.checkpoints)
    while first < len(pageviews):
        pipeline.advance(pageviews[first].time, check_finished=True)
        until = pipeline.step.now + soonest_new_timer
        until = min([until, *(session.timer for session in sessions.next_up(until, 1))])
        last = bisect_right(pageviews, until, first + 1, key=_TIME)
        pipeline.add(pageviews[first:last])
        if pageviews[last - 1].time > pipeline.step.now:
            pipeline.advance(pageviews[last - 1].time, check_finished=True)
        first = last
