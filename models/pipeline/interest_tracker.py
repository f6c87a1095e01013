"""Keeps each user's interests in step with their pageviews, and takes an intruder's part out again."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from operator import attrgetter

from clickprint.models.interests.profile import Change, InterestChange
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.pipeline.account import Account, SessionSummary
from clickprint.models.pipeline.account_cache import AccountCache
from clickprint.models.pipeline.step import Step
from clickprint.models.records import Pageview
from clickprint.models.sessions.open_session import OpenSession
from clickprint.models.time import Calendar, stretches

Hours = dict[int, dict[str, int]]

_PAGE_AND_TAGS = attrgetter("page", "tags")


class InterestTracker:
    """Updates the interests in accounts, and adds each change of class to the step's outputs."""

    def __init__(self, tagger: Tagger, calendar: Calendar, accounts: AccountCache, step: Step) -> None:
        self._tagger, self._calendar, self._accounts, self._step = tagger, calendar, accounts, step

    def observe(self, key: str, account: Account, run: list[Pageview]) -> None:
        """Take pageviews of one client, in time order, as soon as they arrive. Anonymous ones have no interests."""
        if (user := run[0].user) is None:
            return
        day_of, tags = self._calendar.day, self._tagger.tags
        for day, events in stretches(run, lambda event: day_of(event.time)):
            seen = {tag: None for page in dict.fromkeys(map(_PAGE_AND_TAGS, events)) for tag in tags(*page)}
            if (changes := account.interests.observe(day, seen)) is not None:
                self._accounts.touch(key, account, user)
                self._announce(user, changes, events[0].time)

    def tags_of(self, session: OpenSession, pages: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """The tags of each of these pages of a session."""
        own, tags = session.tags or {}, self._tagger.tags
        return {page: tags(page, own.get(page, ())) for page in dict.fromkeys(pages)}

    def count(self, account: Account, session: OpenSession) -> Hours:
        """Add a closed session's pageviews to its tags, and return them by local hour and tag."""
        hours = self._tags_by_hour(session)
        for counts in hours.values():
            account.interests.count(counts)
        return hours

    def retract(self, account: Account, intruders: list[SessionSummary], still_open: Iterable[OpenSession]) -> None:
        """Take sessions out of the interests, but for the tags and days that another session also had."""
        theirs, counts = _by_day(summary.hours for summary in intruders)
        for summary in intruders:
            summary.hours = {}
        others, _ = _by_day([*(summary.hours for summary in account.visits), *map(self._tags_by_hour, still_open)])
        only_theirs = {day: sorted(tags - others[day]) for day, tags in theirs.items()}
        changes = account.interests.retract(only_theirs, [day for day in theirs if not others[day]], counts)
        self._announce(str(account.user), changes, self._step.now)

    def erase(self, account: Account) -> None:
        """Take an erased user out of the counts of each class, and out of this step's outputs."""
        out = self._step.out
        for tag in account.interests.tags:
            out.counts[f"pattern:{account.interests.pattern(tag)}"] -= 1
        out.interests = [change for change in out.interests if change.user != account.user]

    def _announce(self, user: str, changes: list[Change], time: int) -> None:
        out, may_name = self._step.out, self._tagger.may_name_tag
        for tag, pattern, previous in changes:
            if pattern:
                out.counts["pattern:" + pattern] += 1
            if previous:
                out.counts["pattern:" + previous] -= 1
            if may_name(tag):
                out.interests.append(InterestChange(user, tag, pattern, previous, time))

    def _tags_by_hour(self, session: OpenSession) -> Hours:
        """Pageviews that the session only counted are put in its last hour."""
        hours: Hours = {}
        own, tags, first = session.tags or {}, self._tagger.tags, 0

        def count(hour: int, pages: Mapping[str, int]) -> None:
            counts = hours.setdefault(hour, {})
            for page, pageviews in pages.items():
                for tag in tags(page, own.get(page, ())):
                    counts[tag] = counts.get(tag, 0) + pageviews

        for hour, times in stretches(session.times, self._calendar.hour):
            count(hour, Counter(session.pages[first : first + len(times)]))
            first += len(times)
        if session.beyond:
            count(self._calendar.hour(session.end), session.beyond)
        return hours


def _by_day(sessions: Iterable[Hours]) -> tuple[defaultdict[int, set[str]], Counter[str]]:
    days: defaultdict[int, set[str]] = defaultdict(set)
    pageviews: Counter[str] = Counter()
    for hours in sessions:
        for hour, counts in hours.items():
            days[hour // 24].update(counts)
            pageviews.update(counts)
    return days, pageviews
