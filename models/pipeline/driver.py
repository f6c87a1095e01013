"""One partition's pipeline: pageviews and event time in; identifications, findings and interests out.

Theory of operation
-------------------

    add      admission (repeats, late events, background) -> sessionizer -> interests, logins, campaigns
    advance  sessionizer -> snapshots -> verdicts (identification, alerting) -> incidents (findings)
    apply    feedback and mutes -> incidents; erasures -> erasure

A step is any number of those calls, and then a `drain` that hands over the outputs together with the changes of
state, for the caller to commit as one. Nothing here reads a clock or does I/O, other than through the `StateReader`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from math import inf
from operator import attrgetter

from clickprint.models.alerting.judge import CHECKPOINTS
from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.findings.tracker import FindingTracker
from clickprint.models.ids import owner_key
from clickprint.models.pipeline.accounts.account import Account, SessionSummary
from clickprint.models.pipeline.accounts.account_cache import AccountCache
from clickprint.models.pipeline.accounts.ledger import Ledger
from clickprint.models.pipeline.accounts.revision import RecentlyClosed, supersede
from clickprint.models.pipeline.across.across_accounts import AcrossAccounts
from clickprint.models.pipeline.commands import Command, Forget
from clickprint.models.pipeline.config import Mode, PipelineConfig
from clickprint.models.pipeline.due import Due
from clickprint.models.pipeline.erasure import Erasure
from clickprint.models.pipeline.incidents import Incidents
from clickprint.models.pipeline.interest_tracker import InterestTracker, Run
from clickprint.models.pipeline.sessionizing.admission import Admission
from clickprint.models.pipeline.sessionizing.background import Background
from clickprint.models.pipeline.sessionizing.logins import Logins
from clickprint.models.pipeline.sessionizing.open_table import OpenTable
from clickprint.models.pipeline.sessionizing.snapshots import Snapshots
from clickprint.models.pipeline.step import Outputs, Step
from clickprint.models.pipeline.verdicts import Verdicts
from clickprint.models.records import Claim, Pageview
from clickprint.models.sessions.cookies import is_cookie
from clickprint.models.sessions.guarded import guard
from clickprint.models.sessions.open_session import OpenSession
from clickprint.models.sessions.sessionizer import Check, Sessionizer
from clickprint.models.state import EmptyState, StateReader, Writes
from clickprint.models.time import END_OF_TIME

_TIME = attrgetter("time")
_PREFETCHED, _READY = 256, 128

_Timed = tuple[OpenSession, Check | None]


class Pipeline:
    """A live pipeline goes on with the open sessions and findings in `state`. Any other leaves them as they are."""

    def __init__(
        self, config: PipelineConfig, scorer: RiskScorer, state: StateReader, now: int = 0, mode: Mode = "live"
    ) -> None:
        self.scorer, self.step, self._live = scorer, Step(now), mode == "live"
        self.accounts = AccountCache(state, config.retention, self.step)
        self._table = OpenTable(state)
        stored = self._table.load()
        going_on = stored if self._live else ()
        self.sessions = Sessionizer(config.gap, config.grace, CHECKPOINTS, going_on, guard(config.guarded_pages))
        self.ledger, self.closed = Ledger(state, config, self.step), RecentlyClosed(state, self.step)
        self.interests = InterestTracker(scorer.tagger, scorer.calendar, self.accounts, self.step)
        self.background = Background(config, scorer, self.interests.pages, self.accounts, self.step)
        self.admission = Admission(
            mode, self.sessions, self.accounts, self.ledger, self.closed, self.background, self.step
        )
        self.admission.leave_open(() if self._live else stored)
        self.logins = Logins(self.sessions, state, self.step)
        self._snapshots = Snapshots(self.sessions, self.interests.pages)
        self.findings = FindingTracker(state if self._live else EmptyState(), scorer.policy.hold, config.shadow)
        stages = self.findings, scorer, self.sessions, self.interests, self.accounts
        self.incidents = Incidents(*stages, config.watchlist, self.step)
        self.across = AcrossAccounts(self.incidents, config, self._live)
        self.verdicts = Verdicts(scorer, self.incidents, self.step)
        self.erasure = Erasure(*stages, self.ledger, self.closed, self.step)

    def add(self, pageviews: Iterable[Pageview], claims: Iterable[Claim] = ()) -> None:
        """Take pageviews in any order, however late. `claims` are other partitions' pageviews on this one's cookies."""
        runs: defaultdict[tuple[str | None, str | None], list[Pageview]] = defaultdict(list)
        for pageview in pageviews:
            runs[pageview.user, pageview.client].append(pageview)
        keys = [owner_key(*lane) for lane in runs]
        self.accounts.load(keys)
        admitted: list[Run] = []
        for key, run in zip(keys, runs.values(), strict=True):
            account = self.accounts.get(key)
            if len(run) > 1:
                run.sort(key=_TIME)
            if kept := self.admission.admit(key, account, run):
                admitted.append((key, account, kept))
                self.across.observe(account, kept)
                if (client := kept[0].client) and is_cookie(client):
                    self.logins.note(kept, client)
        self.interests.observe(admitted)
        self.logins.note_claims(claims)
        self.logins.hand_over()
        self.across.deliver()

    def advance(self, now: int, most: float = inf) -> None:
        """Move event time on: check open sessions, and close those that are over, up to `most`, in time order.

        In a live backlog, an early alert on a session that is already over would help nobody. So a live pipeline
        closes such a session without its early checks.
        """
        now = self.step.now = max(self.step.now, now)
        if self._live:
            until = self.logins.ready_until(now)
            due = chain(self.sessions.due(until, most, skip_finished=True), self.sessions.guarded_ahead(until))
            self.verdicts.give(self._handed_on(self._prefetching(due, until), until))
        else:
            self.verdicts.give(self._due(now))
        self.findings.expire(now)

    def due_by(self, now: int) -> Iterator[Due]:
        """Move event time on, and give every session that is due, unscored. The caller hands them to `verdicts`."""
        self.step.now = max(self.step.now, now)
        return self._due(self.step.now)

    def flush(self) -> None:
        """Close every session, without moving event time."""
        self.verdicts.give(self._due(END_OF_TIME))
        self.across.announce(END_OF_TIME)

    def apply(self, command: Command, owns: Callable[[str], bool]) -> list[str]:
        """Carry out a command. `owns` says whether a key is this partition's. Return the keys of erased users."""
        if isinstance(command, Forget):
            self.logins.erase(command.key)
            self.background.erase(command.key)
            self.across.forget(command.key, owns(command.key))
            return self.erasure.forget(command, owns(command.key))
        self.incidents.apply(command, owns)
        self.across.deliver()
        return []

    def drain(self) -> tuple[Outputs, Writes]:
        """End a step, and return its outputs and what to commit with them.

        Only a live pipeline commits as it goes. Any other keeps its accounts until `drain_accounts` is called.
        """
        across = self.across.drain()
        out, self.step.out = self.step.out, Outputs()
        out.findings, writes = self.findings.drain()
        changed, self.sessions.changed = self.sessions.changed, set()
        if not self._live:
            self.accounts.trim()
            self.ledger.trim()
            return out, {}
        writes["sessions"] = self._table.drain(changed, self.sessions.open)
        writes["head"] = self.interests.drain().get("head", {}) | self.background.drain().get("head", {})
        return out, writes | across | self.closed.drain() | self.logins.drain() | self.drain_accounts()

    def drain_accounts(self) -> Writes:
        """The writes for the accounts that changed, and for their rows, whose keys start with the account's."""
        return self.accounts.drain() | self.ledger.drain()

    def _due(self, now: int) -> Iterator[Due]:
        return self._handed_on(self.sessions.due(now), now)

    def _prefetching(self, sessions: Iterable[_Timed], now: int) -> Iterator[_Timed]:
        """Fetch what a session needs from the store together with what those after it will."""
        fetched: set[int] = set()
        for timed in sessions:
            if timed[0].serial not in fetched:
                coming = [timed[0], *self.sessions.next_up(now, _PREFETCHED)]
                fetched.update([session.serial for session in coming])
                self.accounts.load([owner_key(session.user, session.client) for session in coming])
                self.scorer.histories.need([session.user for session in coming])
                self.logins.fetch(coming)
            yield timed

    def _handed_on(self, sessions: Iterable[_Timed], now: int) -> Iterator[Due]:
        """Some are made ready before any is scored: taking turns with the scorer would keep the CPU's caches cold."""
        ready: list[Due] = []
        keys: set[str] = set()
        for source, check in sessions:
            key = owner_key(source.user, source.client)
            if len(ready) == _READY or (check is None and key in keys):  # A close needs the account's verdicts so far.
                yield from filter(_still_due, ready)
                ready, keys = [], set()
            keys.add(key)
            account = self.accounts.get(key)
            if check:
                session = self._snapshots.take(source, account, check.until)
                ready.append(Due(key, account, source, session, check.moment, False, None, check.guarded))
            elif due := self._close(key, account, source, now):
                ready.append(due)
        yield from filter(_still_due, ready)

    def _close(self, key: str, account: Account, source: OpenSession, now: int) -> Due | None:
        self.admission.record_close(key, account, source)
        if not (browsed := self.background.review(key, account, source)):
            return None
        session = self._snapshots.take(browsed, account)
        if source.ip or source.user_agent:
            self._snapshots.closed(source)
        due = Due(key, account, source, session, min(self.sessions.closes_at(source), now), True)
        if source.revision:
            self.step.out.counts["revised"] += 1
        if source.user is not None:
            hours = self.interests.count(account, browsed, session)
            if source.revision:
                self.scorer.withdraw(source.user, account.risk_state, session.id)
                supersede(account, source)
            source.hours = hours
            due.summary = SessionSummary(
                session.id, session.client, session.start, session.end, session.pageviews, "enrolling", None, hours
            )
            account.record(due.summary, self.scorer.calendar)
        return due


def _still_due(due: Due) -> bool:
    """An open session is checked no more once it has raised an alert, or has been ruled on."""
    return due.closed or not (due.source.early_alert_id or due.source.ruling)
