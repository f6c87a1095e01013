"""Which pageviews may enter a session: not those of an erased user, those already enrolled, or late ones."""

from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter

from clickprint.models.pipeline.account import Account, Span, widened
from clickprint.models.pipeline.account_cache import AccountCache
from clickprint.models.pipeline.config import Mode
from clickprint.models.pipeline.step import Step
from clickprint.models.records import Pageview
from clickprint.models.sessions.open_session import OpenSession

_TIME = attrgetter("time")


class Admission:
    def __init__(self, mode: Mode, accounts: AccountCache, step: Step) -> None:
        self._mode, self._accounts, self._step = mode, accounts, step
        self._enrolled: dict[str, Span] = {}

    def filter(self, account: Account, run: list[Pageview]) -> tuple[list[Pageview], list[Pageview]]:
        """Take one client's pageviews in time order. Return those that may enter, and those that are late."""
        if account.erased_until:
            run = self._skip(run, [(0, account.erased_until)], "erased")
        if (
            spans := account.enrolled
            if self._mode == "live" or not account.served
            else [*account.enrolled, account.served]
        ):
            run = self._skip(run, spans, "enrolled")
        if run and run[0].time <= account.closed_until:
            return _split(run, [zone[1:] for zone in account.closed if zone[0] == run[0].client])
        return run, []

    def record_close(self, key: str, account: Account, session: OpenSession, late_zone: Span, now: int) -> None:
        """Remember the times that a closed session covers."""
        if self._mode == "live":
            account.close(session.client, late_zone, now)
            account.serve(session.start, session.end)
        elif self._mode == "enrol":
            self._enrolled[key] = widened(self._enrolled.get(key), session.start, session.end)
        if self._mode != "replay" or session.user is not None:
            self._accounts.touch(key, account, session.user)

    def record_enrolment(self) -> None:
        """At the end of a log, note in each account the span that the log covered."""
        for key, span in self._enrolled.items():
            self._accounts.get(key).enrolled.append(span)
        self._enrolled = {}

    def _skip(self, run: list[Pageview], spans: list[Span], why: str) -> list[Pageview]:
        run, skipped = _split(run, spans)
        self._step.out.counts[f"skipped:{why}"] += len(skipped)
        return run


def _split(run: list[Pageview], spans: Sequence[Span]) -> tuple[list[Pageview], list[Pageview]]:
    """Part a run that is in time order into the events outside the spans and those inside."""
    inside: list[Pageview] = []
    for first, last in spans:
        if run and first <= run[-1].time and last >= run[0].time:
            start, stop = bisect_right(run, first - 1, key=_TIME), bisect_right(run, last, key=_TIME)
            inside += run[start:stop]
            del run[start:stop]
    return run, inside
