"""Puts pageviews into sessions, each one once, however late it is.

An event goes straight to the sessionizer, unless a row fits it. Then the first that fits holds:

    The event                                       Becomes
    is an erased user's, from before the erasure    `skipped:erased`
    was counted in a closed session                 `skipped:repeat`
    is in a span whose events are not remembered    `skipped:enrolled`
    is background polling                           `skipped:background`
    belongs to a session that is still kept whole   part of that session, which opens again as its next revision
    belongs to any other closed session             part of a new session, which `continues` that one
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from operator import attrgetter

from clickprint.models.alerting.judge import FEWEST_UNFAMILIAR
from clickprint.models.ids import session_id
from clickprint.models.pipeline.accounts.account import Account, Span
from clickprint.models.pipeline.accounts.account_cache import AccountCache
from clickprint.models.pipeline.accounts.ledger import Ledger
from clickprint.models.pipeline.accounts.revision import RecentlyClosed
from clickprint.models.pipeline.config import Mode
from clickprint.models.pipeline.sessionizing.background import Background
from clickprint.models.pipeline.step import Step
from clickprint.models.records import Pageview
from clickprint.models.sessions.counted import CountedSession
from clickprint.models.sessions.open_session import OpenSession
from clickprint.models.sessions.sessionizer import LONGEST_WAIT, Sessionizer

_TIME = attrgetter("time")
_LATENESS_KEPT = 31 / 32  # Of an account's lateness, by each late session that it was enough for.


class Admission:
    """`key` is always that of the account. A replay with no store has no earlier sessions, and remembers none."""

    def __init__(
        self,
        mode: Mode,
        sessions: Sessionizer,
        accounts: AccountCache,
        ledger: Ledger,
        closed: RecentlyClosed,
        background: Background,
        step: Step,
    ) -> None:
        self._mode, self._sessions, self._accounts = mode, sessions, accounts
        self._ledger, self._closed, self._background, self._step = ledger, closed, background, step
        self._left_open: dict[tuple[str | None, str | None], list[CountedSession]] = {}

    def leave_open(self, sessions: Iterable[OpenSession]) -> None:
        """Count the events of sessions that the service has open, and that this pipeline must not touch."""
        for session in sessions:
            self._left_open.setdefault((session.user, session.client), []).append(CountedSession.of(session))

    def admit(self, key: str, account: Account, run: list[Pageview]) -> list[Pageview]:
        """Take one client's pageviews in time order, and return those that entered a session."""
        user, client, counts = run[0].user, run[0].client, self._step.out.counts
        nearby = self._near(key, account, user, client, run[0].time, run[-1].time)
        if account.erased_until:
            self._skip(run, [(0, account.erased_until)], "erased")
        if account.enrolled:
            self._skip(run, account.enrolled, "enrolled")
        if account.served and self._mode != "live":
            self._skip(run, [account.served], "enrolled")
        for closed in nearby:
            self._skip_repeats(run, closed)
        if not (run := run and self._background.without(key, account, run)):
            return run
        continued = self._reopen(key, account, run, nearby) if nearby else ()
        # With fewer pageviews, no device and no incident, the scorer would not look at an open session.
        unchecked = 0 if account.risk_state.suspects else FEWEST_UNFAMILIAR - 1
        kept = self._sessions.add(run, self._step.now, account.lateness, unchecked)
        for closed in continued:
            self._link(user, client, closed)
        counts["accepted"] += len(kept)
        if user is None:
            counts["anonymous"] += len(kept)
        if len(kept) < len(run):
            counts["skipped:repeat"] += len(run) - len(kept)
        return kept

    def record_close(self, key: str, account: Account, session: OpenSession) -> None:
        """Give a session that has closed its final id, and remember it."""
        user, client = session.user, session.client
        if session.continues and not session.id:  # It may start at the same moment as the session that it continues.
            nearby = self._near(key, account, user, client, session.start, session.start)
            taken, session.id = {one.session_id(user, client) for one in nearby}, session.session_id
            while session.id in taken:
                session.id = session_id(user, session.id, session.start)
        if self._mode != "replay":
            counted = CountedSession.of(session)
            # A session that was closed before its time, by a flush or a flood, stays closed. So does one that led up
            # to a login, so that the user's erasure leaves no copy of it.
            if self._mode == "live" and not session.logins and self._sessions.closes_at(session) < self._step.now:
                counted.slot = self._closed.keep(key, self._ledger.counted(account), session)
            self._ledger.record(key, account, client, counted)
            if session.lateness and not session.revision:
                account.lateness = int(account.lateness * _LATENESS_KEPT)
        session.id = session.session_id
        if self._mode != "replay" or user is not None:
            self._accounts.touch(key, account, user)

    def _near(
        self, key: str, account: Account, user: str | None, client: str | None, first: int, last: int
    ) -> list[CountedSession]:
        if self._mode == "replay":
            return []
        nearby = self._ledger.near(key, account, client, first, last)
        return nearby + self._left_open.get((user, client), []) if self._left_open else nearby

    def _skip(self, run: list[Pageview], spans: Sequence[Span], why: str) -> None:
        for span in spans:
            if skipped := len(run[inside := _within(run, span)]):
                self._step.out.counts[f"skipped:{why}"] += skipped
                del run[inside]

    def _skip_repeats(self, run: list[Pageview], closed: CountedSession) -> None:
        inside, fresh = _within(run, closed.reach(self._sessions.gap)), []
        for event in run[inside]:
            if closed.has(event):
                self._step.out.counts["skipped:repeat"] += 1
            elif closed.may_have(event):
                self._step.out.counts["skipped:enrolled"] += 1
            else:
                fresh.append(event)
        run[inside] = fresh

    def _reopen(
        self, key: str, account: Account, run: list[Pageview], nearby: list[CountedSession]
    ) -> list[CountedSession]:
        """Open a closed session again for each event that has one. Return those that events can only continue."""
        user, client, unplaced, continued = run[0].user, run[0].client, run.copy(), []
        reopened = {session.id for session in self._sessions.lane(user, client)}
        for closed in sorted(nearby, key=lambda one: one.session_id(user, client) not in reopened):
            if not (events := unplaced[inside := _within(unplaced, closed.reach(self._sessions.gap))]):
                continue
            if (wanted := closed.session_id(user, client)) not in reopened:
                revisable = self._mode == "live" and closed.slot is not None
                if not (session := revisable and self._closed.take(key, closed.slot or 0, wanted)):
                    continued.append(closed)
                    continue
                self._sessions.reopen(session, self._step.now)
                reopened.add(wanted)
                lag = max(self._step.now, events[0].arrival) - events[0].time
                account.lateness = max(account.lateness, min(lag, LONGEST_WAIT))
                self._accounts.touch(key, account, user)
            del unplaced[inside]
        return continued

    def _link(self, user: str | None, client: str | None, closed: CountedSession) -> None:
        """Have the new sessions that belong to a closed one name it."""
        first, last = closed.reach(self._sessions.gap)
        for session in self._sessions.lane(user, client):
            if session.start <= last and session.end >= first and not (session.continues or session.id):
                session.continues = closed.session_id(user, client)
                if session.start <= closed.end:  # The session is over, so there is nobody to stop early.
                    self._sessions.end_checks(session)
                self._sessions.changed.add(session.serial)


def _within(run: list[Pageview], span: Span) -> slice:
    """The part of a run, which is in time order, from the first time of a span to its last."""
    return slice(bisect_left(run, span[0], key=_TIME), bisect_right(run, span[1], key=_TIME))
