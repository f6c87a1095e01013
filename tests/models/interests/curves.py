"""Ways to make a user's interests from the days of each tag."""

from clickprint.models.interests.profile import Interests

MONDAY = 7 * 2930  # 23 February 2026.


def browse(days_by_tag, length=70):
    """A user who is active on each of `length` days, from a Monday on."""
    interests = Interests()
    for day in range(length):
        interests.observe(MONDAY + day, [tag for tag, days in days_by_tag.items() if day in days])
    return interests


def class_of(days, length=70):
    return browse({"tag": set(days)}, length).pattern("tag")


def on_weekdays(weekdays, length=70):
    return {day for day in range(length) if day % 7 in weekdays}
