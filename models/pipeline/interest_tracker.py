"""Keeps each user's interests in step with their pageviews, and takes an intruder's part out again."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter

from msgspec import msgpack

from clickprint.models.ids import owner_key
from clickprint.models.interests.classes import PATTERNS
from clickprint.models.interests.profile import Change, InterestChange
from clickprint.models.interests.tagging.main_sites import MainSites
from clickprint.models.interests.tagging.site_tagger import SiteTagger, Tags
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.pipeline.accounts.account import Account, SessionSummary
from clickprint.models.pipeline.accounts.account_cache import AccountCache
from clickprint.models.pipeline.step import Step
from clickprint.models.records import Pageview, Session
from clickprint.models.sessions.open_session import OpenSession
from clickprint.models.state import Entry, Writes
from clickprint.models.time import Calendar, stretches

Hours = dict[int, dict[str, int]]
Run = tuple[str, Account, list[Pageview]]
"""An account with its key, and pageviews of one of its clients, in time order."""

SITES = "sites"  # The key of the partition's `MainSites`, in the table `head`.
_PAGE = attrgetter("page")
_TOTALS = {pattern: "pattern:" + pattern for pattern in PATTERNS}


def decode_main_sites(stored: bytes | None) -> MainSites:
    """A partition's main sites, from what its table `head` has under `SITES`."""
    return msgpack.decode(stored, type=MainSites) if stored else MainSites()


class InterestTracker:
    """Updates the interests in accounts, and adds each change of class to the step's outputs."""

    def __init__(self, tagger: Tagger, calendar: Calendar, accounts: AccountCache, step: Step) -> None:
        self._tagger, self._calendar, self._accounts, self._step = tagger, calendar, accounts, step
        self._sites = decode_main_sites(dict(accounts.state.scan("head")).get(SITES))
        self.pages = SiteTagger(tagger, self._sites)

    def observe(self, runs: Sequence[Run]) -> None:
        """Take pageviews as soon as they arrive. Anonymous ones only count for sites."""
        sites, pages, any_own = self._sites, dict[str, int](), False
        for _, account, run in runs:
            if (main_sites := account.interests.main_sites) and main_sites != sites.settled:
                self.pages.adopt(main_sites)
            for event in run:
                if event.tags:
                    any_own = True
                else:
                    pages[event.page] = pages.get(event.page, 0) + 1
        for site_id, keys in self.pages.count(pages) if runs else ():
            self._merge_sections(site_id, keys, runs[0][2][0].time)
        day_of = self._calendar.day
        for key, account, run in runs:
            if (user := run[0].user) is None:
                continue
            if (day := day_of(run[0].time)) == day_of(run[-1].time):
                self._observe_day(key, account, user, day, run, any_own)
            else:
                for day, events in stretches(run, lambda event: day_of(event.time)):
                    self._observe_day(key, account, user, day, events, any_own)

    def count(self, account: Account, source: OpenSession, session: Session) -> Hours:
        """Add a closed session's pageviews to its tags, and return them by local hour and tag.

        `session` is the snapshot of `source`. Pageviews that were only counted are put in its last hour.
        """
        hours, interests = self._by_hour(session.times, session.pages, session.tags), account.interests
        if source.beyond:
            counts = hours.setdefault(self._calendar.hour(session.end), {})
            for page, tags in self.pages.tags(source.beyond, source.tags, source.user).items():
                for tag in tags:
                    counts[tag] = counts.get(tag, 0) + source.beyond[page]
        for hour, counts in hours.items():
            # Anonymous pageviews have not been observed. Nor has a section, if its site has just become a main site.
            if session.pre_login or not counts.keys() <= interests.tags.keys():
                self._note_settled(self.pages.visit(session.pages, owner_key(session.user), hour // 24))
                self._announce(str(session.user), interests.observe(hour // 24, counts) or [], session.end)
            interests.count(counts)
        return hours

    def drain(self) -> Writes:
        """Return what to commit with a step, apart from the accounts."""
        changed, self.pages.changed = self.pages.changed, False
        return {"head": {SITES: Entry(msgpack.encode(self._sites))}} if changed else {}

    def retract(self, account: Account, intruders: list[SessionSummary], still_open: Iterable[OpenSession]) -> None:
        """Take sessions out of the interests, but for the tags and days that another session also had."""
        theirs, counts = _by_day(summary.hours for summary in intruders)
        for summary in intruders:
            summary.hours = {}
        others, _ = _by_day([*(summary.hours for summary in account.summaries), *map(self._so_far, still_open)])
        only_theirs = {day: sorted(tags - others[day]) for day, tags in theirs.items()}
        changes = account.interests.retract(only_theirs, [day for day in theirs if not others[day]], counts)
        self._announce(str(account.user), changes, self._step.now)

    def erase(self, account: Account) -> None:
        """Take an erased user out of the counts of each class, any site's trial, and this step's outputs."""
        out = self._step.out
        for trial in self._sites.trials.values():
            self.pages.changed |= trial.accounts.pop(owner_key(account.user), None) is not None
        for tag in account.interests.tags:
            out.counts[f"pattern:{account.interests.pattern(tag)}"] -= 1
        out.interests = [change for change in out.interests if change.user != account.user]

    def _observe_day(
        self, key: str, account: Account, user: str, day: int, events: Sequence[Pageview], any_own: bool
    ) -> None:
        """`any_own` says that some events may have brought their own tags."""
        time = events[0].time
        seen: dict[str, None] = {}
        if any_own:
            seen = {tag: None for event in events if event.tags for tag in self._tagger.tags(event.page, event.tags)}
            events = [event for event in events if not event.tags]
        if self._sites.trials:
            self._note_settled(self.pages.visit(map(_PAGE, events), key, day))
        for tags in self.pages.tags(map(_PAGE, events), None, user).values():
            for tag in tags:
                seen[tag] = None
        if (changes := account.interests.observe(day, seen)) is not None:
            account.interests.main_sites = self._sites.settled
            self._accounts.touch(key, account, user)
            if changes:
                self._announce(user, changes, time)

    def _note_settled(self, keys: list[str]) -> None:
        for key in keys:
            if (account := self._accounts.get(key)).user is not None:
                account.interests.main_sites = self._sites.settled
                self._accounts.put(key, account)

    def _merge_sections(self, site_id: int, keys: list[str], time: int) -> None:
        """Leave these accounts as they would be if the site had never been on trial."""
        for key in keys:
            account = self._accounts.get(key)
            if not (into := self.pages.sections(account.interests.tags, site_id)):
                continue
            for counts in (counts for summary in account.summaries for counts in summary.hours.values()):
                for tag in sorted(into.keys() & counts.keys()):
                    pageviews = counts.pop(tag)
                    if target := into[tag]:
                        counts[target] = counts.get(target, 0) + pageviews
            self._announce(str(account.user), account.interests.merge(into), time)
            self._accounts.put(key, account)

    def _announce(self, user: str, changes: list[Change], time: int) -> None:
        out, may_name = self._step.out, self._tagger.may_name_tag
        for tag, pattern, previous in changes:
            if pattern:
                out.counts[_TOTALS[pattern]] += 1
            if previous:
                out.counts[_TOTALS[previous]] -= 1
            if may_name(tag):
                out.interests.append(InterestChange(user, tag, pattern, previous, time))

    def _so_far(self, session: OpenSession) -> Hours:
        beyond = list(session.beyond or ())
        times, pages = session.times + [session.end] * len(beyond), session.pages + beyond
        return self._by_hour(times, pages, self.pages.tags(pages, session.tags, session.user))

    def _by_hour(self, times: list[int], pages: list[str], tags: Mapping[str, Tags]) -> Hours:
        hours: Hours = {}
        first = 0
        for hour, some in stretches(times, self._calendar.hour):
            counts = hours.setdefault(hour, {})
            for page in pages[first : (first := first + len(some))]:
                for tag in tags[page]:
                    counts[tag] = counts.get(tag, 0) + 1
        return hours


def _by_day(sessions: Iterable[Hours]) -> tuple[defaultdict[int, set[str]], Counter[str]]:
    days: defaultdict[int, set[str]] = defaultdict(set)
    pageviews: Counter[str] = Counter()
    for hours in sessions:
        for hour, counts in hours.items():
            days[hour // 24].update(counts)
            pageviews.update(counts)
    return days, pageviews
