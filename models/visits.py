"""What a session added to a user's interests, kept so that an intruder's part can be taken out again."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from clickprint.models.account import Account, Visit
from clickprint.models.days import Calendar, stretches
from clickprint.models.interests.profile import Change
from clickprint.models.interests.tagger import Tagger
from clickprint.models.open_session import OpenSession

Hours = dict[int, dict[str, int]]


def tags_by_hour(session: OpenSession, tagger: Tagger, calendar: Calendar) -> Hours:
    """Pageviews that the session only counted are put in its last hour."""
    hours: Hours = {}
    own, first = session.tags or {}, 0

    def count(hour: int, pages: Mapping[str, int]) -> None:
        counts = hours.setdefault(hour, {})
        for page, visits in pages.items():
            for tag in tagger.tags(page, own.get(page, ())):
                counts[tag] = counts.get(tag, 0) + visits

    for hour, times in stretches(session.times, calendar.hour):
        count(hour, Counter(session.pages[first : first + len(times)]))
        first += len(times)
    if session.beyond:
        count(calendar.hour(session.end), session.beyond)
    return hours


def retract(account: Account, intruders: list[Visit], still_open: list[Hours]) -> list[Change]:
    """Take these visits out of the interests, but for the tags and days that another session also had."""
    theirs, counts = _by_day(visit.hours for visit in intruders)
    for visit in intruders:
        visit.hours = {}
    others, _ = _by_day([*(visit.hours for visit in account.visits), *still_open])
    only_theirs = {day: sorted(tags - others[day]) for day, tags in theirs.items()}
    return account.interests.retract(only_theirs, [day for day in theirs if not others[day]], counts)


def _by_day(sessions: Iterable[Hours]) -> tuple[defaultdict[int, set[str]], Counter[str]]:
    days: defaultdict[int, set[str]] = defaultdict(set)
    visits: Counter[str] = Counter()
    for hours in sessions:
        for hour, counts in hours.items():
            days[hour // 24].update(counts)
            visits.update(counts)
    return days, visits
