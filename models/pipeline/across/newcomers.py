"""Tells the sessions whose cookie or network is new to their account, and describes them as openings.

An account remembers its devices as a few bytes each, so an ordinary session costs two searches of a short string.
The model's history is not asked: it may not be in memory, and it learns a session only once that has closed.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from xxhash import xxh32_intdigest

from clickprint.models.findings.campaigns.openings import BRIEF, MOST_PAGEVIEWS, Novelty, Opening
from clickprint.models.findings.campaigns.sources import address_of, browser_key, cookie_key, network_key
from clickprint.models.pipeline.accounts.account import Account
from clickprint.models.records import Pageview, Session
from clickprint.models.sessions.guarded import Guard
from clickprint.models.sessions.open_session import OpenSession

_MARK = 8  # The characters that an account keeps of a key.
_MOST_MARKS = 24
_FRESH_COOKIES = 3  # An account whose last few sessions each had another client keeps no cookie.


def remember_devices(account: Account, session: Session) -> None:
    """Have an account know the cookie, networks and browsers of a session. The longest unused make room."""
    if not (session.client or session.devices):
        return
    known = account.devices
    keys = [cookie_key(session.client)]
    for device in session.devices[-2:]:
        keys += network_key(address_of(session.client, device.ip)), browser_key(device.user_agent)
    if not session.devices:
        keys.append(network_key(address_of(session.client, None)))
    for key in keys:
        if mark := key[:_MARK]:
            known = known.replace(mark, "", 1) + mark
    account.devices = known[-_MARK * _MOST_MARKS :]


def is_familiar(account: Account, client: str | None, ip: str | None) -> bool:
    """Whether an account knows all that is shown of this cookie and network."""
    known = account.devices
    return cookie_key(client)[:_MARK] in known and network_key(address_of(client, ip))[:_MARK] in known


def opening_of(
    account: Account, source: OpenSession, ip: str | None, user_agent: str | None, wall: int
) -> Opening | None:
    """A claimed session's opening from one device, with no pageviews yet. None if the account knows the device."""
    client, known = source.client, account.devices
    if source.user is None or is_familiar(account, client, ip):
        return None
    earlier = [summary.client for summary in account.last(_FRESH_COOKIES) if summary.id != source.id]
    cookie, ip = cookie_key(client), address_of(client, ip)
    new_cookie = cookie[:_MARK] not in known and (bool(known) or client not in earlier)  # Format 1 kept no devices.
    new_browser = bool(known) and browser_key(user_agent)[:_MARK] not in known
    novelty: Novelty
    if not earlier:
        novelty = "first"
    elif ip and network_key(ip)[:_MARK] in known:
        novelty = "local"
    elif new_browser or (new_cookie and len(set(earlier)) < _FRESH_COOKIES):
        novelty = "stranger"
    else:
        novelty = "doubtful" if new_cookie or not cookie else "traveller"
    muted = account.muted_until > wall
    return Opening(source.user, source.session_id, client, ip, user_agent, novelty, new_cookie, muted, source.start, [])


def openings_in(
    account: Account, lane: Sequence[OpenSession], run: list[Pageview], guarded: Guard, wall: int
) -> Iterator[Opening]:
    """The openings that some pageviews of one client make or add to. `lane` has their sessions."""
    for source in lane:
        times = source.times
        if source.end < run[0].time or source.start > run[-1].time or source.id:
            continue
        until = times[min(MOST_PAGEVIEWS, len(times)) - 1]
        lingering = times[at] if (at := bisect_right(times, source.start + BRIEF)) < len(times) else None
        first = bisect_left(run, source.start, key=lambda one: one.time)
        events = [one for one in run[first : first + MOST_PAGEVIEWS] if one.time <= until]
        if lingering and lingering > until:
            at = bisect_left(run, lingering, key=lambda one: one.time)
            events += [one for one in run[at : at + 1] if one.time == lingering]
        openings: dict[str | None, Opening | None] = {}
        for event in events:
            if event.ip not in openings:
                openings[event.ip] = opening_of(account, source, event.ip, event.user_agent, wall)
            if opening := openings[event.ip]:
                item = 0 if guarded(event.page) else event.item & 0xFFFFFFFF  # There, an id is the account's own.
                opening.pageviews.append((event.time, xxh32_intdigest(event.page.encode(errors="replace"), item)))
                if opening.guarded is None and guarded(event.page):
                    opening.guarded = event.time
        for opening in openings.values():
            # A traveller only speaks for the network, and its first pageview does that.
            if opening and (opening.novelty != "traveller" or opening.pageviews[0][0] == source.start):
                yield opening
