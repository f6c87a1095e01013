"""One user's interests: the days on which each tag was seen, and its class, kept up as days arrive."""

from collections.abc import Iterable, Iterator, Mapping
from zlib import crc32

from msgspec import Struct

from clickprint.models.interests.classes import CONSTANT, HABITS, PERIOD, classify, without_habit
from clickprint.models.interests.day_set import DaySet

MAX_TAGS = 2000
CARRIED_TAGS = 1500  # Into a new day, so that there is always room for that day's new tags.

Change = tuple[str, str | None, str | None]  # A tag, its class, and its class before.
_Touched = dict[str, str | None]  # Tags to classify again, with the classes that they had.


class InterestChange(Struct, frozen=True, gc=False):
    """A change of a tag's class. `pattern` is None once the tag has left the logging period."""

    user: str
    tag: str
    pattern: str | None
    previous: str | None
    time: int


class Interests(Struct, array_like=True):
    """
    >>> interests = Interests()
    >>> interests.observe(100, ["sport"]), interests.observe(100, ["sport"]), interests.observe(101, ["sport"])
    ([('sport', 'C1', None)], None, [('sport', 'C7', 'C1')])
    """

    active: DaySet | None = None  # The user's active days. Its ends are those of the logging period.
    tags: dict[str, DaySet] = {}
    habits: dict[str, str] = {}  # The C2, C3 and C4 tags. Any other class follows from the curve alone.
    were_constant: list[str] | None = None  # As the last active day began. None once an earlier day has changed.
    main_sites: tuple[int, ...] = ()  # Settled as such when the user was last seen. They go with the account.

    @property
    def period(self) -> int:
        """Days in the logging period."""
        return self.active.curve.bit_length() if self.active else 0

    def pattern(self, tag: str) -> str | None:
        """The tag's class, C1 to C7, or None if the user does not have the tag."""
        day_set = self.tags.get(tag)
        return None if day_set is None else self.habits.get(tag) or without_habit(day_set.curve)

    def classified(self) -> Iterator[tuple[str, DaySet, str]]:
        """Each tag, with its days and its class."""
        for tag, day_set in self.tags.items():
            yield tag, day_set, self.habits.get(tag) or without_habit(day_set.curve)

    def observe(self, day: int, tags: Iterable[str]) -> list[Change] | None:
        """Record an active day and its tags. Return the changes of class, or None if nothing at all was new."""
        active, known = self.active, self.tags
        last = active.last if active else day
        if day <= last - PERIOD:
            return None
        touched: _Touched = {}
        if day > last:
            self._begin(day, touched)
        new_day = (day != last or not active) and self._activate(day, touched)
        unknown = []
        for tag in tags:
            if (day_set := known.get(tag)) is None:
                unknown.append(tag)
            elif (curve := day_set.add(day)) and tag not in touched:
                touched[tag] = self.habits.get(tag) or without_habit(curve)
        if unknown:
            self._admit(day, unknown, touched)
        if not touched and not new_day:
            return None
        if day < last:
            self.were_constant = None
        return self._classify(touched)

    def count(self, visits: Mapping[str, int]) -> None:
        """Add pageviews to tags that have been observed."""
        for tag, number in visits.items():
            if day_set := self.tags.get(tag):
                day_set.visits = total if (total := day_set.visits + number) > 0 else 0

    def retract(
        self, days: Mapping[int, Iterable[str]], idle_days: Iterable[int], visits: Mapping[str, int]
    ) -> list[Change]:
        """Take back tags from days, whole days, and pageviews. Days that have left the period stay gone."""
        idle = list(idle_days)
        self.count({tag: -number for tag, number in visits.items()})
        touched: _Touched = {tag: pattern for tag, _, pattern in self.classified()}
        unseen = {tag: idle.copy() for tag in self.tags}
        for day, tags in days.items():
            for tag in unseen.keys() & tags:
                unseen[tag].append(day)
        self.tags = {tag: day_set for tag, day_set in self.tags.items() if day_set.remove(day_set.among(unseen[tag]))}
        if self.active and not self.active.remove(self.active.among(idle)):
            self.active = None
        self.were_constant = None
        return self._classify(touched)

    def merge(self, into: Mapping[str, str | None]) -> list[Change]:
        """Move each of these tags' days and visits to another tag, or drop the tag if that is None."""
        touched: _Touched = {}
        for tag, target in into.items():
            if (day_set := self.tags.get(tag)) is None:
                continue
            self._drop([tag], touched)
            if target is not None:
                touched.setdefault(target, self.pattern(target))
                merged = self.tags.setdefault(target, DaySet(day_set.first))
                merged.visits += day_set.visits
                for day in day_set.days():
                    merged.add(day)
        self.were_constant = None
        return self._classify(touched)

    def constant(self, before_day: int) -> list[str]:
        """The tags that were C2 or C3 at the end of the last active day before a given one, in sorted order."""
        if self.active is None:
            return []
        last = self.active.last
        if before_day > last:
            return sorted([tag for tag, pattern in self.habits.items() if pattern in CONSTANT])
        if before_day == last and self.were_constant is not None:
            return self.were_constant.copy()
        period = self.active.before(before_day).bit_length()
        end = self.active.first + period
        return sorted(
            tag
            for tag, day_set in self.tags.items()
            if (curve := day_set.before(before_day)) > 1
            and classify(curve, end - day_set.first - curve.bit_length(), period) in CONSTANT
        )

    def _begin(self, day: int, touched: _Touched) -> None:
        """Before a new last day: let the oldest days go, and make room."""
        self.were_constant = self.constant(day) if self.habits else []
        start = day - PERIOD + 1
        if self.active and self.active.first < start:
            period = self.period
            if not self.active.remove(self.active.before(start)):
                self.active = None
            shrinks = self.active is None or day - self.active.first + 1 < period
            # In a shorter period, any tag of several days may become a habit.
            for tag in [tag for tag, t in self.tags.items() if t.first < start or (shrinks and t.curve > 1)]:
                touched[tag] = self.pattern(tag)
                self._expire(tag, start)
        if len(self.tags) > CARRIED_TAGS:
            worth = {
                tag: (day_set.curve.bit_count(), day_set.last, _tie_breaker(tag)) for tag, day_set in self.tags.items()
            }
            self._drop(sorted(worth, key=worth.__getitem__)[:-CARRIED_TAGS], touched)

    def _expire(self, tag: str, start: int) -> None:
        """Visits are not kept by day, so days that leave take an even share of them."""
        day_set = self.tags[tag]
        days = day_set.curve.bit_count()
        if day_set.remove(day_set.before(start)):
            day_set.visits = round(day_set.visits * day_set.curve.bit_count() / days)
        else:
            del self.tags[tag]

    def _activate(self, day: int, touched: _Touched) -> bool:
        """Return whether the day is new. It may lengthen the period, which can end any habit."""
        if self.active is None:
            self.active = DaySet(day)
        elif not self.active.add(day):
            return False
        touched.update(self.habits)
        return True

    def _admit(self, day: int, tags: list[str], touched: _Touched) -> None:
        """Past the cap, the day's new tags draw lots among themselves, so a crawl displaces no older interest."""
        if len(self.tags) + len(tags) > MAX_TAGS:
            rivals = {tag for tag, day_set in self.tags.items() if day_set.first == day and day_set.curve == 1}
            room = MAX_TAGS - len(self.tags) + len(rivals)
            winners = sorted(rivals.union(tags), key=_tie_breaker)[:room]
            self._drop(sorted(rivals.difference(winners)), touched)
            tags = [tag for tag in winners if tag not in rivals]
        for tag in tags:
            touched.setdefault(tag, None)
            self.tags[tag] = DaySet(day)

    def _drop(self, tags: list[str], touched: _Touched) -> None:
        for tag in tags:
            touched.setdefault(tag, self.pattern(tag))
            del self.tags[tag]

    def _classify(self, touched: _Touched) -> list[Change]:
        period, tags = self.period, self.tags
        end = self.active.first + period if self.active else 0
        changes: list[Change] = []
        for tag, previous in touched.items():
            pattern = None
            if day_set := tags.get(tag):
                curve = day_set.curve
                pattern = classify(curve, end - day_set.first - curve.bit_length(), period)
            if pattern != previous:
                changes.append((tag, pattern, previous))
                if pattern in HABITS:
                    self.habits[tag] = pattern
                elif previous in HABITS:
                    self.habits.pop(tag, None)
        return changes


def _tie_breaker(tag: str) -> tuple[int, str]:
    """An order that is the same in every process, and unrelated to the order of a crawl."""
    return crc32(tag.encode()), tag
