"""Finds background polling, and keeps it out of sessions.

Theory of operation
-------------------

A *target* is a page with its item. Its requests are skipped once either row holds:

    For          When
    one client   it has requested the target steadily for longer than people stay awake
    everybody    over a day or more, several users have requested it like clockwork for hours, and fewer have browsed it

So a computer that is left on overnight changes nothing, nor do a few screens that reload a popular page. Skipped
requests are watched too, and a target counts again once its polling has stopped for some time.

Ordinary sessions cost nothing here. A client is watched from a session that is very long, or one of many in a row.
What is found is stored, and the runs that are being watched are not. When an account is first seen to poll, the recent
sessions that may hold its polling are taken out of its history again.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, repeat

from msgspec import Struct, msgpack
from msgspec.structs import replace

from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.interests.tagging.site_tagger import SiteTagger
from clickprint.models.pipeline.accounts.account import Account
from clickprint.models.pipeline.accounts.account_cache import AccountCache
from clickprint.models.pipeline.accounts.revision import uncount
from clickprint.models.pipeline.config import PipelineConfig
from clickprint.models.pipeline.step import Step
from clickprint.models.records import Pageview
from clickprint.models.sessions.cadence import FEWEST_REQUESTS, LONGEST_PAUSE, Cadence
from clickprint.models.sessions.guarded import guard
from clickprint.models.sessions.open_session import LONGEST, OpenSession
from clickprint.models.state import Entry, Writes
from clickprint.models.time import DAY, HOUR, SECOND

BACKGROUND = "background"
"""The key of a partition's `Polling`, in the table `head`."""

# fmt: off
AWAKE       = 20 * HOUR  # A run this long is one client's polling,
STEADY      = 2.5        # if its unevenness is at most this.
SHIFT       = 6 * HOUR   # A run this long is a user's vote for everybody's,
CLOCKWORK   = 1.5        # if its unevenness is at most this.
FEWEST      = 5          # Votes that are needed,
VOTING      = DAY        # no sooner than this after the first,
ABANDONED   = 7 * DAY    # and no later than this.
LAPSES      = 14 * DAY   # After its last steady run, a target counts again.
LONG        = 3 * HOUR   # A client is watched from a session this long,
RESTLESS    = 6          # or from so many in a row.
MOST_FOUND  = 256        # Targets for everybody, for one account, and pages that are named.
MOST_BALLOTS, MOST_VOTERS = 1024, 4096
# fmt: on

Target = tuple[str, int]


class Found(Struct, array_like=True):
    """A target that everybody polls: from when `until` when it entered sessions, and its `last` steady run."""

    since: int
    until: int
    last: int


class Polling(Struct):
    """What one partition has found, in event time."""

    everybody: dict[Target, Found] = {}
    pages: dict[str, int] = {}  # Everybody's pages and single clients' hosts, if they may be named, and when last seen.


class _Ballot(Struct):
    """The keys of the users who have polled a target since it was `opened`, and of all who have requested it."""

    opened: int
    pollers: set[str] = set()
    others: set[str] = set()


def decode_polling(stored: bytes | None) -> Polling:
    """A partition's findings, from what its table `head` has under `BACKGROUND`."""
    return msgpack.decode(stored, type=Polling) if stored else Polling()


class Background:
    """One partition's watch. `key` is always that of the account."""

    def __init__(
        self, config: PipelineConfig, scorer: RiskScorer, tagger: SiteTagger, accounts: AccountCache, step: Step
    ) -> None:
        self._scorer, self._tagger, self._accounts, self._step = scorer, tagger, accounts, step
        self._guard, self._on = guard(config.guarded_pages), not config.keep_background
        self.found = decode_polling(dict(accounts.state.scan("head")).get(BACKGROUND) if self._on else None)
        self._watched: dict[tuple[str, str | None], dict[Target, Cadence]] = {}
        self._ballots: dict[Target, _Ballot] = {}
        self._changed, self._swept = False, 0

    def pages(self) -> list[str]:
        """The pages that everybody polls and the hosts that anybody does, in order. Sensitive ones are left out."""
        return sorted(self.found.pages)

    def without(self, key: str, account: Account, run: list[Pageview]) -> list[Pageview]:
        """One client's pageviews, in time order, but for its polling."""
        if not (self.found.everybody or (account.polled and self._on)):
            return run
        user, client = run[0].user, run[0].client
        if not (polled := self._polled(account, client, {(one.page, one.item) for one in run}, run[0].time)):
            return run
        self._watch(key, account, user, client, ((one.time, one.page, one.item) for one in run), polled)
        kept = [one for one in run if (one.page, one.item) not in polled]
        self._step.out.counts["skipped:background"] += len(run) - len(kept)
        return kept

    def review(self, key: str, account: Account, session: OpenSession) -> OpenSession | None:
        """Look for polling in a session that is closing. Return it, or a copy whose pages are free of polling.

        None if it was nothing but polling, and has had no effect yet.
        """
        if not self._on:
            return session
        client, follows = session.client, account.latest and session.start - account.latest[-1].end <= LONGEST_PAUSE
        account.in_a_row = account.in_a_row + 1 if follows else 0
        if session.end - self._swept > HOUR:
            self._sweep(session.end)
        if not session.revision and (
            session.end - session.start >= LONG
            or account.in_a_row >= RESTLESS
            or ((follows or not account.latest) and (key, client) in self._watched)
        ):
            self._watch(key, account, session.user, client, chain(_requests(session), _only_counted(session)))
        if not (self._ballots or self.found.everybody or account.polled):
            return session
        targets = set(zip(session.pages, session.items or repeat(0), strict=False))
        for target in self._ballots.keys() & targets if session.user is not None else ():
            if len(others := self._ballots[target].others) < MOST_VOTERS:
                others.add(key)
        if not (polled := self._polled(account, client, targets, session.end)):
            return session
        self._watch(key, account, session.user, client, (), polled)
        if browsed := _without(session, polled):
            return browsed
        if session.revision or session.early_alert_id or session.ruling:
            return session
        self._step.out.counts["background"] += session.pageviews
        return None

    def erase(self, key: str) -> None:
        """Stop watching an account."""
        self._watched = {lane: runs for lane, runs in self._watched.items() if lane[0] != key}

    def drain(self) -> Writes:
        """Return what to commit with a step, apart from the accounts."""
        changed, self._changed = self._changed, False
        return {"head": {BACKGROUND: Entry(msgpack.encode(self.found))}} if changed else {}

    def _polled(self, account: Account, client: str | None, targets: set[Target], time: int) -> set[Target]:
        polled = targets & self.found.everybody.keys()
        if own := account.polled:
            polled.update(one for one in targets if time - own.get((client, *one), -LAPSES) < LAPSES)
        return polled

    def _watch(
        self,
        key: str,
        account: Account,
        user: str | None,
        client: str | None,
        requests: Iterable[tuple[int, str, int]],
        only: set[Target] | None = None,
    ) -> None:
        """Follow the cadence of some requests, or `only` of those that are known to be polling."""
        times: defaultdict[Target, list[int]] = defaultdict(list)
        for time, page, item in requests:
            times[page, item].append(time)
        runs = self._watched.setdefault((key, client), {})
        for target in times if only is None else sorted(only):
            found = self.found.everybody.get(target)
            if found and user is not None and (client, *target) not in account.polled:
                self._note(key, account, user, client, target, found.since, found.until)
            if not (some := times.get(target)):
                continue
            (run := runs.get(target) or runs.setdefault(target, Cadence(some[0], some[0]))).extend(some)
            if run.length < SHIFT or self._guard(target[0]):
                continue
            if user is not None and run.unevenness <= CLOCKWORK:
                self._vote(key, target, run.last)
            if run.length >= AWAKE:
                if run.unevenness <= STEADY:
                    self._note(key, account, user, client, target, run.first - DAY, run.last)
                    if not found:  # One client's page may hold its user's name.
                        self._name(target[0].partition("/")[0], run.last)
                del runs[target]

    def _vote(self, key: str, target: Target, time: int) -> None:
        everybody = self.found.everybody
        if found := everybody.get(target):
            if time - found.last > DAY:
                found.last = time
                self._name(target[0], time)
            return
        if target not in self._ballots and len(self._ballots) >= MOST_BALLOTS:
            return
        ballot = self._ballots.setdefault(target, _Ballot(time))
        if len(ballot.pollers) < MOST_VOTERS:
            ballot.pollers.add(key)
        if time - ballot.opened < VOTING or len(ballot.pollers) < FEWEST or len(everybody) >= MOST_FOUND:
            return
        if len(ballot.pollers) > len(ballot.others - ballot.pollers):
            everybody[target] = Found(ballot.opened - DAY, time, time)
            del self._ballots[target]
            self._name(target[0], time)

    def _note(
        self, key: str, account: Account, user: str | None, client: str | None, target: Target, since: int, until: int
    ) -> None:
        """Record in an account that it polled a target between two times."""
        polled = {one: last for one, last in account.polled.items() if until - last < LAPSES}
        if polled.pop((client, *target), None) is None and user is not None:
            self._unlearn(user, account, target[0], since, until)
        account.polled = dict([*polled.items(), ((client, *target), until)][-MOST_FOUND:])
        self._accounts.touch(key, account, user)

    def _unlearn(self, user: str, account: Account, page: str, since: int, until: int) -> None:
        """A summary has no pages, so a session goes if it has the page's tags. One that an analyst may see stays."""
        tags = self._tagger.tags([page], None, user)[page]
        for summary in [one for one in account.summaries if since <= one.end and one.start <= until]:
            suspect = any(not counts.keys().isdisjoint(tags) for counts in summary.hours.values())
            if suspect and not summary.ruling and summary.verdict != "mismatch":
                self._scorer.withdraw(user, account.risk_state, summary.id)
                account.take_summary(summary.id)
                uncount(account, summary.hours)

    def _name(self, page: str, time: int) -> None:
        self._changed, pages = True, self.found.pages
        if (host := page.partition("/")[0]) != page and (host, 0) not in self.found.everybody:
            pages.pop(host, None)
        if self._scorer.tagger.may_name_site(page) and (page in pages or len(pages) < MOST_FOUND):
            pages[page] = max(time, pages.get(page, 0))

    def _sweep(self, now: int) -> None:
        self._swept, found = now, self.found
        over = now - LONGEST_PAUSE - LONGEST  # A run's next requests may be in a session that is still open.
        for lane, runs in list(self._watched.items()):
            self._watched[lane] = {target: run for target, run in runs.items() if run.last > over}
            if not self._watched[lane]:
                del self._watched[lane]
        self._ballots = {one: ballot for one, ballot in self._ballots.items() if now - ballot.opened < ABANDONED}
        current = Polling(
            {target: one for target, one in found.everybody.items() if now - one.last < LAPSES},
            {page: last for page, last in found.pages.items() if now - last < LAPSES},
        )
        self.found, self._changed = current, self._changed or current != found


def _requests(session: OpenSession) -> Iterator[tuple[int, str, int]]:
    return zip(session.times, session.pages, session.items or repeat(0), strict=False)


def _only_counted(session: OpenSession) -> Iterator[tuple[int, str, int]]:
    """A full session keeps no more times by page. Spread the requests evenly for targets that went on at their rate."""
    if not session.beyond:
        return
    last = session.times[-1]
    kept_for, rest = last - session.start, session.end - last
    for (page, item), kept in Counter(one[1:] for one in _requests(session)).items():
        counted = session.beyond.get(page, 0)
        if kept >= FEWEST_REQUESTS and rest and 0.5 * kept * rest < counted * kept_for < 2 * kept * rest:
            yield from ((time, page, item) for time in range(last, session.end, max(rest // counted, SECOND)))


def _without(session: OpenSession, polled: set[Target]) -> OpenSession | None:
    """Its span and its number of pageviews stay. Pages that it only counted stand in, if it kept none but polling."""
    pages = {page for page, _ in polled}
    beyond = {page: count for page, count in (session.beyond or {}).items() if page not in pages}
    kept = [one for one in _requests(session) if one[1:] not in polled]
    if not kept:
        kept, beyond = [(session.end, page, 0) for page in beyond], {}
    if not kept:
        return None
    times, kept_pages, items = map(list, zip(*kept, strict=True))
    return replace(session, times=times, pages=kept_pages, items=items if any(items) else None, beyond=beyond or None)
