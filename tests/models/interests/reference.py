"""The rule table of docs/interests.md, read literally, over lists of days and from scratch each time."""

from itertools import pairwise
from statistics import median_low


def classify(days, first, last):
    days = sorted(days)
    span, silence, period = days[-1] - days[0] + 1, last - days[-1], last - first + 1
    starts = [day for day in days if day - 1 not in days]
    weekdays, cycle, density = usual_weekdays(days), even_cycle(starts) if span >= 14 else None, len(days) / span
    lasting = (span >= 21 or (span >= 7 and span >= 0.75 * period)) and silence <= span / 4
    short_drops = all(later - day - 1 <= 5 for day, later in pairwise(days))
    if weekdays:
        habit = ("C3", lasting) if weekdays >= 4 else ("C4", silence <= 21)
    elif density >= 0.8:
        habit = ("C2", lasting)
    elif density >= 0.55:
        habit = ("C3", lasting and span >= 14 and (cycle or short_drops))
    else:
        habit = ("C4", cycle and silence <= 3 * cycle)
    if habit[1]:
        return habit[0]
    if len(starts) == 1:
        return "C1" if len(days) == 1 else "C7"
    return "C6" if len(days) / len(starts) >= 1.5 else "C5"


def usual_weekdays(days):
    seen, possible = [day % 7 for day in days], [day % 7 for day in range(days[0], days[-1] + 1)]
    usual = [weekday for weekday in range(7) if seen.count(weekday) >= max(3, 0.6 * possible.count(weekday))]
    strays = sum(weekday not in usual for weekday in seen)
    return len(usual) if len(usual) < 7 and strays <= 0.3 * len(days) * (7 - len(usual)) / 7 else 0


def even_cycle(starts):
    cycles = [later - start for start, later in pairwise(starts)]
    if len(cycles) < 2:
        return None
    median = median_low(cycles)
    deviations = sorted(abs(cycle - median) for cycle in cycles)
    if median >= 7 and cycles.count(median) > 1 and max(cycles) == 2 * median:
        deviations.pop()
    return median if sum(deviations) <= min(0.25, 0.07 * (len(cycles) - 1)) * sum(cycles) else None


class Reference:
    def __init__(self):
        self.days = {}  # Each active day, with its tags.

    def observe(self, day, tags):
        self.days.setdefault(day, set()).update(tags)
        self.days = {day: tags for day, tags in self.days.items() if max(self.days) - day < 182}

    def retract(self, days, idle_days):
        self.days = {day: tags - set(days.get(day, ())) for day, tags in self.days.items() if day not in idle_days}

    def classes(self, before=float("inf")):
        active = [day for day in self.days if day < before]
        return {
            tag: classify([day for day in active if tag in self.days[day]], min(active), max(active))
            for tag in set().union(*(self.days[day] for day in active))
        }
