"""One partition's pipeline: pageviews and event time in; identifications, findings and interests out.

A step is any number of `add` calls, an `advance`, and a `drain` that hands over the outputs together
with the changes of state, for the caller to commit as one.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import inf
from operator import attrgetter

from msgspec import Struct, field, msgpack

from clickprint.models.account import Account, Span, Visit
from clickprint.models.accounts import Accounts
from clickprint.models.days import stretches
from clickprint.models.findings import Findings
from clickprint.models.interests.profile import Change
from clickprint.models.judge.identifier import CHECKPOINTS, Identifier
from clickprint.models.keys import owner_key, session_id
from clickprint.models.open_session import OpenSession
from clickprint.models.records import DAY, MINUTE, Finding, Interest, Judgement, Pageview, Ruling, Session
from clickprint.models.sessions import Sessionizer
from clickprint.models.tables import Entry, Shelf, Writes
from clickprint.models.visits import retract, tags_by_hour

_TIME, _PAGE_AND_TAGS = attrgetter("time"), attrgetter("page", "tags")
_NEARBY_CLIENTS = 16

decode_session = msgpack.Decoder(OpenSession).decode


class Rules(Struct, frozen=True):
    gap: int = 30 * MINUTE
    grace: int = 2 * MINUTE
    retention: int = 365 * DAY
    watchlist: frozenset[str] = frozenset()
    shadow: bool = False


class Outputs(Struct):
    """`counts` has keys such as `accepted`, `skipped:repeat`, `verdict:match` and `pattern:C4`."""

    identifications: list[tuple[Session, Judgement]] = []
    findings: list[Finding] = []
    interests: list[Interest] = []
    counts: Counter[str] = field(default_factory=Counter)


class Core:
    """`now` is event time. `wall` is the wall clock, which the caller sets, for muting and retention."""

    live = True  # In a backlog, an early alert on a session that is already over would help nobody.

    def __init__(self, rules: Rules, identifier: Identifier, shelf: Shelf, now: int = 0) -> None:
        self.rules, self.identifier, self.now, self.wall = rules, identifier, now, 0
        self.tagger, self.calendar = identifier.tagger, identifier.calendar
        stored = (decode_session(value) for _, value in shelf.scan("sessions"))
        self.sessions = Sessionizer(rules.gap, rules.grace, CHECKPOINTS, stored)
        self.accounts = Accounts(shelf, rules.retention)
        self.findings = Findings(shelf, identifier.policy.hold, rules.shadow)
        self.out = Outputs()

    def add(self, pageviews: Iterable[Pageview]) -> list[Pageview]:
        """Take pageviews in any order, and return those that are late."""
        runs: defaultdict[tuple[str | None, str | None], list[Pageview]] = defaultdict(list)
        for pageview in pageviews:
            runs[pageview.user, pageview.client].append(pageview)
        keys = [owner_key(*lane) for lane in runs]
        self.accounts.load(keys)
        late: list[Pageview] = []
        for key, run in zip(keys, runs.values(), strict=True):
            account = self.accounts.get(key)
            run.sort(key=_TIME)
            if account.erased_until:
                run = self._skip(run, [(0, account.erased_until)], "erased")
            if spans := self._fed_before(account):
                run = self._skip(run, spans, "enrolled")
            if run and run[0].time <= account.closed_until:
                run, too_late = _split(run, [zone[1:] for zone in account.closed if zone[0] == run[0].client])
                late += too_late
            if run:
                kept = self.sessions.add(run, self.now)
                self.out.counts["accepted"] += len(kept)
                if len(kept) < len(run):
                    self.out.counts["skipped:repeat"] += len(run) - len(kept)
                if kept and kept[0].user is not None:
                    self._observe(key, account, kept)
        return late

    def advance(self, now: int, most: float = inf) -> None:
        """Move event time on: glance at open sessions, and close those that are over, in time order."""
        self.now = max(self.now, now)
        if self.live:
            lanes = {(session.user, session.client) for session in self.sessions.next_up(self.now, most)}
            self.accounts.load(owner_key(*lane) for lane in lanes)
        self._run_timers(self.now, most)
        self.findings.expire(self.now)

    def drain(self) -> tuple[Outputs, Writes]:
        out, self.out = self.out, Outputs()
        out.findings, writes = self.findings.drain()
        writes |= self.accounts.drain()
        changed, still_open = self.sessions.changed, self.sessions.open
        writes["sessions"] = {
            str(serial): Entry(msgpack.encode(still_open[serial])) if serial in still_open else None
            for serial in changed
        }
        changed.clear()
        return out, writes

    def touch(self, key: str, account: Account, user: str | None) -> None:
        account.user, account.seen = user, self.wall
        self.accounts.put(key, account)

    def _view(self, session: OpenSession, until: int | None = None) -> Session:
        """The session as the models see it, whole or up to a moment."""
        times, pages, end, pageviews = session.times, session.pages, session.end, session.pageviews
        if until is not None and until < end:
            pageviews = bisect_right(times, until)
            times, pages, end = times[:pageviews], pages[:pageviews], times[pageviews - 1]
        own, tags = session.tags or {}, self.tagger.tags
        return Session(
            session_id(session.user, session.client, session.start),
            session.user,
            session.client,
            session.start,
            end,
            pageviews,
            times,
            pages,
            {page: tags(page, own.get(page, ())) for page in dict.fromkeys(pages)},
            session.ip,
            session.user_agent,
            self._alongside(session, end),
        )

    def apply_ruling(self, account: Account, user: str, session_ids: Sequence[str], ruling: Ruling) -> None:
        """Learn closed sessions as the user's, or take them out of the user's memory and interests."""
        visits = [visit for visit in account.visits if visit.id in session_ids and visit.ruling != "intruder"]
        for visit in visits:
            visit.ruling = ruling
        if ruling == "user":
            self.identifier.confirm(user, account.dossier, session_ids)
        else:
            self.identifier.disown(user, account.dossier, session_ids)
            still_open = [tags_by_hour(one, self.tagger, self.calendar) for one in self.sessions.of(user)]
            self._announce(user, retract(account, visits, still_open), self.now)

    def _fed_before(self, account: Account) -> list[Span]:
        return account.enrolled

    def _skip(self, run: list[Pageview], spans: list[Span], why: str) -> list[Pageview]:
        run, skipped = _split(run, spans)
        self.out.counts[f"skipped:{why}"] += len(skipped)
        return run

    def _observe(self, key: str, account: Account, run: list[Pageview]) -> None:
        user, day_of, tags = run[0].user, self.calendar.day, self.tagger.tags
        assert user is not None
        for day, events in stretches(run, lambda event: day_of(event.time)):
            seen = {tag: None for page in dict.fromkeys(map(_PAGE_AND_TAGS, events)) for tag in tags(*page)}
            if (changes := account.interests.observe(day, seen)) is not None:
                self.touch(key, account, user)
                self._announce(user, changes, events[0].time)

    def _announce(self, user: str, changes: list[Change], time: int) -> None:
        counts, may_name = self.out.counts, self.tagger.may_name_tag
        for tag, pattern, previous in changes:
            if pattern:
                counts["pattern:" + pattern] += 1
            if previous:
                counts["pattern:" + previous] -= 1
            if may_name(tag):
                self.out.interests.append(Interest(user, tag, pattern, previous, time))

    def _run_timers(self, now: int, most: float = inf) -> None:
        for session, checkpoint in self.sessions.due(now, most, self.live):
            if checkpoint is None:
                self._close(session, now)
            else:
                self._glance(session, checkpoint)

    def _glance(self, session: OpenSession, checkpoint: int) -> None:
        pageviews = bisect_right(session.times, checkpoint)
        if session.flagged or session.ruling or pageviews == session.glanced:
            return
        session.glanced = pageviews
        account = self.accounts.get(key := owner_key(session.user))
        view = self._view(session, checkpoint)
        if judgement := self.identifier.glance(view, account.dossier, account.interests):
            session.flagged = view.id
            self.touch(key, account, session.user)
            self.out.counts["early"] += 1
            self._report(key, account, view, judgement, checkpoint, early=True)

    def _close(self, session: OpenSession, now: int) -> None:
        view, moment = self._view(session), min(self.sessions.closes_at(session), now)
        account = self.accounts.get(key := owner_key(session.user, session.client))
        self._remember(key, account, session, now)
        if session.user is None:
            judgement = self.identifier.judge(view, None, None)
            if judgement.verdict == "identified" and (user := judgement.candidates[0].user) in self.rules.watchlist:
                summary = f"An anonymous session was identified as {user}, who is on the watchlist."
                sighting = Judgement("identified", None, judgement.candidates, judgement.evidence, "high", summary)
                self._report(key, account, view, sighting, moment)
        else:
            judgement = self.identifier.judge(view, account.dossier, account.interests)
            hours, verdict = tags_by_hour(session, self.tagger, self.calendar), judgement.verdict
            visit = Visit(view.id, view.client, view.start, view.end, view.pageviews, verdict, judgement.risk, hours)
            account.record(visit, self.calendar.day(view.end))
            for counts in hours.values():
                account.interests.count(counts)
            if session.flagged:
                self.findings.settle(key, session.flagged, view.id if verdict == "mismatch" else None, moment)
            if session.ruling:
                self.apply_ruling(account, session.user, [view.id], session.ruling)
            elif verdict == "mismatch":
                self._report(key, account, view, judgement, moment)
        self.out.identifications.append((view, judgement))
        self.out.counts["verdict:" + judgement.verdict] += 1

    def _remember(self, key: str, account: Account, session: OpenSession, now: int) -> None:
        account.close(session.client, self.sessions.late_zone(session, now), now)
        account.serve(session.start, session.end)
        self.touch(key, account, session.user)

    def _report(
        self, key: str, account: Account, session: Session, judgement: Judgement, now: int, early: bool = False
    ) -> None:
        before, muted = account.finding, account.muted_until > self.wall
        account.finding = self.findings.report(key, session, judgement, now, early=early, muted=muted)
        if account.finding != before:
            self.out.counts["finding:" + self.findings.open[key].severity] += 1

    def _alongside(self, session: OpenSession, end: int) -> tuple[str | None, ...]:
        if session.user is None:
            return ()
        visits = self.accounts.get(owner_key(session.user)).visits[-_NEARBY_CLIENTS:]
        nearby: list[OpenSession | Visit] = [*self.sessions.of(session.user, _NEARBY_CLIENTS), *visits]
        start, client = session.start, session.client
        return tuple(
            {one.client: 0 for one in nearby if one.client != client and one.start <= end and one.end >= start}
        )


def _split(run: list[Pageview], spans: Sequence[Span]) -> tuple[list[Pageview], list[Pageview]]:
    """Part a run that is in time order into the events outside the spans and those inside."""
    inside: list[Pageview] = []
    for first, last in spans:
        if run and first <= run[-1].time and last >= run[0].time:
            start, stop = bisect_right(run, first - 1, key=_TIME), bisect_right(run, last, key=_TIME)
            inside += run[start:stop]
            del run[start:stop]
    return run, inside
