"""How far one source has got in event time, when a few of its clients' clocks are wrong.

An event moves the progress to its own time, unless that is a jump and the events after it go on from where the progress
stood. Then its clock is taken to be fast. A jump that nothing contradicts is believed, so a quiet night passes, and the
last event of a log closes the sessions before it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from clickprint.models.records import Pageview
from clickprint.models.time import MINUTE

_JUMP = 2 * MINUTE
_WITNESSES = 64  # The events after a jump that are asked about it.
_SAME_ERROR = 10 * MINUTE
_MOST_FAST = 10_000

_Lane = tuple[str | None, str | None]


@dataclass
class Progress:
    """
    >>> progress = Progress(MINUTE)
    >>> events = [Pageview(minutes * MINUTE, "a.example", user) for minutes, user in ((61, "a"), (2, "b"), (3, "c"))]
    >>> progress.read(events, wall=9999 * MINUTE)
    >>> progress.time // MINUTE
    3
    """

    time: int = 0
    _fast: dict[_Lane, int] = field(default_factory=dict)  # How far ahead each fast clock was.

    def read(self, pageviews: Sequence[Pageview], wall: int) -> None:
        """Take the source's next events, and note on each that is out of order how far the source had got."""
        time = self.time
        for at, pageview in enumerate(pageviews):
            if (step := pageview.time - time) < 0:
                pageview.arrival = min(time, wall)
            elif step <= _JUMP or abs(pageview.time - wall) <= _JUMP or self._believes(pageviews, at, time):
                time = pageview.time
        self.time = time

    def _believes(self, pageviews: Sequence[Pageview], at: int, before: int) -> bool:
        event, following = pageviews[at], pageviews[at + 1 : at + 1 + _WITNESSES]
        lane, floor = (event.user, event.client), event.time - _JUMP
        behind = {(one.user, one.client): one.time for one in following if before - _JUMP <= one.time < floor}
        if not behind and lane not in self._fast:
            return True
        ahead = {(one.user, one.client) for one in following if one.time >= floor}
        agreeing = [other for other in ahead if other != lane and other not in self._fast]
        if len(behind) > 2 * len(agreeing):
            if len(self._fast) >= _MOST_FAST:
                self._fast.clear()
            self._fast[lane] = event.time - min(behind.values())
            return False
        # With nobody to ask, as at the end of a batch, a clock that was this fast before still is.
        return bool(agreeing) or abs(event.time - before - self._fast[lane]) > _SAME_ERROR
