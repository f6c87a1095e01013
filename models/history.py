"""The core, run over a finished log in time order."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from operator import attrgetter

from clickprint.models.account import Account, Span, widened
from clickprint.models.core import Core, Outputs, Rules, decode_session
from clickprint.models.judge.identifier import Identifier
from clickprint.models.keys import owner_key
from clickprint.models.open_session import OpenSession
from clickprint.models.records import MINUTE, Pageview
from clickprint.models.tables import EmptyShelf, Shelf, Writes

_STRIDE = 15 * MINUTE
_END_OF_TIME = 1 << 62


class History(Core):
    """With a shelf it enrols: it goes on from the stored accounts, and notes in each what it was fed.

    The sessions and findings that a service left open stay as they are.
    """

    live = False

    def __init__(self, rules: Rules, identifier: Identifier, wall: int, shelf: Shelf | None = None) -> None:
        super().__init__(rules, identifier, EmptyShelf())
        self.wall = wall
        self.late: list[Pageview] = []
        self._enrolling = shelf is not None
        self._fed: dict[str, Span] = {}
        if shelf is not None:
            self.accounts.shelf = shelf
            for session in (decode_session(value) for _, value in shelf.scan("sessions")):
                account = self.accounts.get(key := owner_key(session.user, session.client))
                account.serve(session.start, session.end)
                self.touch(key, account, session.user)

    def run(self, batches: Iterable[list[Pageview]]) -> Iterator[Outputs]:
        """Feed in strides of a quarter of an hour, however the input is batched, and close everything at the end."""
        pending: list[Pageview] = []
        for batch in batches:
            pending += batch
            if not pending:
                continue
            first = 0
            while (end := _stride_end(pending[first].time)) <= pending[-1].time:
                last = bisect_left(pending, end, first, key=attrgetter("time"))
                self._feed(pending[first:last])
                first = last
            del pending[:first]
            if len(pending) > 100_000:  # A dense stride goes in parts, to bound memory.
                self._feed(pending)
                pending = []
            yield self._take()
        if pending:
            self._feed(pending)
        self._run_timers(_END_OF_TIME)
        yield self._take()

    def enrolled(self) -> Writes:
        """The accounts to store, once the run is over."""
        for key, span in self._fed.items():
            self.accounts.get(key).enrolled.append(span)
        return self.accounts.drain()

    def _feed(self, pageviews: list[Pageview]) -> None:
        self.advance(pageviews[0].time)
        self.late += self.add(pageviews)

    def _take(self) -> Outputs:
        out, self.out = self.out, Outputs()
        out.findings, _ = self.findings.drain()
        self.sessions.changed.clear()
        self.accounts.trim()
        return out

    def _fed_before(self, account: Account) -> list[Span]:
        return [*account.enrolled, account.served] if account.served else account.enrolled

    def _remember(self, key: str, account: Account, session: OpenSession, now: int) -> None:
        if self._enrolling:
            self._fed[key] = widened(self._fed.get(key), session.start, session.end)
        if self._enrolling or session.user is not None:
            self.touch(key, account, session.user)


def _stride_end(time: int) -> int:
    return time - time % _STRIDE + _STRIDE
