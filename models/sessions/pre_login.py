"""Which of a cookie's anonymous pageviews belong to the person who then logs in.

They are those since the cookie was last used under any name, so no pageview is given to two logins. If that name was
somebody else's, the first of them may be that person's, after a logout. The device is then taken to have changed hands
in the longest pause.
"""

from bisect import bisect_right
from collections.abc import Sequence

from clickprint.models.sessions.open_session import OpenSession, PreLogin
from clickprint.models.time import MINUTE

MOST_JOINED = 200
"""Pageviews. Of more, the latest are joined."""

_LOGGING_IN = 5 * MINUTE  # A shorter pause just before a login is spent on its form.

Use = tuple[int, str]
"""The time and the user of a claimed pageview on a cookie."""


def latest_before(lane: Sequence[OpenSession], time: int) -> OpenSession | None:
    """The last of a lane's sessions to have started by some time."""
    return lane[at - 1] if (at := bisect_right(lane, time, key=lambda session: session.start)) else None


def leading_to(login: Use, anonymous: OpenSession, previous: Use | None, gap: int) -> PreLogin | None:
    """The part of an anonymous session that led up to a login, if any did. `previous` is the claim before the login."""
    (time, user), times = login, anonymous.times
    first, last = bisect_right(times, previous[0]) if previous else 0, bisect_right(times, time)
    if first >= last or time - times[last - 1] > gap:
        return None
    if previous and previous[1] != user and times[first] - previous[0] <= gap:
        moments = [previous[0], *times[first:last], *([time] if time - times[last - 1] > _LOGGING_IN else [])]
        first += max(range(len(moments) - 1), key=lambda at: moments[at + 1] - moments[at])
    if (first := max(first, last - MOST_JOINED)) == last:
        return None
    pages, items, tags = anonymous.pages[first:last], anonymous.items, anonymous.tags
    tags = tags and {page: tags[page] for page in pages if page in tags}
    return PreLogin(anonymous.session_id, times[first:last], pages, items and items[first:last], tags or None)
