"""The parts of a session that are scored by themselves."""

from bisect import bisect_left

from msgspec.structs import replace

from clickprint.models.records import Session
from clickprint.models.sessions.devices import devices_until


def up_to(session: Session, page: int) -> Session:
    """The session as it stood at the pageview with this index in its `pages`."""
    kept = page + 1
    times, pages, items = session.times[:kept], session.pages[:kept], session.items and session.items[:kept]
    devices = devices_until(session.devices, times[-1])
    guarded, pageviews = tuple(at for at in session.guarded if at < kept), kept - session.pre_login
    shown = {"times": times, "pages": pages, "items": items, "devices": devices, "guarded": guarded}
    return replace(session, end=times[-1], pageviews=pageviews, **shown)


def since_change_of_device(session: Session) -> Session:
    """The pages from the first on the latest device, so that whoever joins a session is not hidden by its owner's."""
    latest = max(reversed(session.devices), key=lambda one: one.end, default=None)
    if latest is None or not session.start < latest.start <= session.times[-1]:
        return session
    first = bisect_left(session.times, latest.start)
    times, pages, items = session.times[first:], session.pages[first:], session.items and session.items[first:]
    guarded = sorted({pages.index(page) for at in session.guarded if (page := session.pages[at]) in pages})
    return replace(session, pageviews=len(times), times=times, pages=pages, items=items, guarded=tuple(guarded))
