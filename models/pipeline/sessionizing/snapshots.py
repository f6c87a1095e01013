"""Turns an open session into the `Session` that the models see."""

from bisect import bisect_right

from clickprint.models.interests.tagging.site_tagger import SiteTagger
from clickprint.models.pipeline.accounts.account import BY_END, Account
from clickprint.models.records import Device, Session
from clickprint.models.sessions.devices import devices_until, joined_devices
from clickprint.models.sessions.open_session import OpenSession
from clickprint.models.sessions.sessionizer import Sessionizer

_NEARBY_CLIENTS = 16


class Snapshots:
    """Takes snapshots of the sessions in one sessionizer."""

    def __init__(self, sessions: Sessionizer, tagger: SiteTagger) -> None:
        self._sessions, self._tagger = sessions, tagger

    def take(self, source: OpenSession, account: Account, until: int | None = None) -> Session:
        """The session whole, once it has closed, or up to a moment."""
        times, pages, items, end, pageviews = source.times, source.pages, source.items, source.end, source.pageviews
        devices, ip, user_agent, tags = source.shown(), source.ip, source.user_agent, source.tags
        if until is not None:  # These are copies, since the session goes on growing.
            kept = bisect_right(times, until)
            times, pages, items = times[:kept], pages[:kept], items and items[:kept]
            if until < end:
                end, pageviews = times[-1] if kept < len(source.times) else until, kept
                latest = max(reversed(devices := devices_until(devices, end)), key=BY_END, default=None)
                ip, user_agent = (latest.ip, latest.user_agent) if latest else (None, None)
        if before := source.pre_login:
            if items or before.items:
                items = (before.items or [0] * len(before.times)) + (items or [0] * len(times))
            times, pages = before.times + times, before.pages + pages
            tags = before.tags | (tags or {}) if before.tags else tags
        clients, other_devices = self._alongside(source, account, end)
        page_tags, guard = self._tagger.tags(pages, tags, source.user), self._sessions.guard
        return Session(
            source.session_id,
            source.user,
            source.client,
            source.start,
            end,
            pageviews,
            times,
            pages,
            page_tags,
            ip,
            user_agent,
            clients,
            items,
            devices,
            source.revision,
            source.continues,
            other_devices,
            before.id if before else None,
            len(before.times) if before else 0,
            tuple(map(pages.index, filter(guard, page_tags))) if guard else (),
            source.logins,
        )

    def closed(self, source: OpenSession) -> None:
        """Leave a closed session's devices with the user's sessions that are still open."""
        for other in self._sessions.beside(source, _NEARBY_CLIENTS):
            if other.start <= source.end + self._sessions.gap and (shown := source.shown()):
                other.alongside_devices = joined_devices([*other.alongside_devices, *shown])
                self._sessions.changed.add(other.serial)

    def _alongside(
        self, source: OpenSession, account: Account, end: int
    ) -> tuple[tuple[str | None, ...], tuple[Device, ...]]:
        """The user's other clients that were active between the session's start and `end`, and the devices nearby."""
        start, client = source.start, source.client
        clients: dict[str | None, None] = {}
        devices = source.alongside_devices
        for other in self._sessions.beside(source, _NEARBY_CLIENTS):
            if other.start <= end and other.end + self._sessions.gap >= start:
                devices = (*devices, *other.shown())
                if other.end >= start:
                    clients[other.client] = None
        if account.latest and account.latest[-1].end >= start:
            for summary in account.ending_from(start, _NEARBY_CLIENTS):
                if summary.client != client and summary.start <= end:
                    clients[summary.client] = None
        return tuple(clients), devices_until(joined_devices(devices), end) if devices else ()
