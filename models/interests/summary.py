"""Interests as plain data, for the command line and the HTTP API. No sensitive tag is named."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice
from random import Random
from typing import Any, NamedTuple

import numpy as np

from clickprint.models.errors import ClickprintError
from clickprint.models.interests.classes import HISTORY, PATTERNS
from clickprint.models.interests.clustering import aligned, as_rows, directions, repeated_bisection
from clickprint.models.interests.forecast import due_day
from clickprint.models.interests.profile import Interests
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.time import Calendar

MAX_CLUSTERS = 30
MAX_CLUSTERED = 100_000  # Curves. Where there are more, a random sample is clustered.
_EXAMPLES = 8


class _Member(NamedTuple):
    curve: int
    tag: str
    pattern: str


def describe_user(user: str, interests: Interests, tagger: Tagger) -> dict[str, Any]:
    """One user's tags, by class and then by visits. `days` count from `first_day`."""
    active = interests.active
    if active is None:
        return {"user": user, "first_day": None, "last_day": None, "period": 0, "active_days": [], "tags": []}
    tags: list[dict[str, Any]] = []
    for tag, day_set, pattern in interests.classified():
        if tagger.may_name_tag(tag):
            due = due_day(day_set, pattern, active.last)
            tags.append(
                {
                    "tag": tag,
                    "pattern": pattern,
                    "visits": day_set.visits,
                    "days": [day - active.first for day in day_set.days()],
                    "last_seen": Calendar.date(day_set.last),
                    "due": None if due is None else Calendar.date(due),
                }
            )
    return {
        "user": user,
        "first_day": Calendar.date(active.first),
        "last_day": Calendar.date(active.last),
        "period": interests.period,
        "active_days": [day - active.first for day in active.days()],
        "tags": sorted(tags, key=lambda row: (row["pattern"], -row["visits"], row["tag"])),
    }


def describe_population(
    profiles: Iterable[Interests], tagger: Tagger, clusters: int = 6, min_days: int = HISTORY
) -> dict[str, Any]:
    """The share of tags and of visits in each class, and the clusters of curves. One pass, in bounded memory.

    It covers users whose logging period is at least `min_days`. Raises ClickprintError for too many clusters.
    """
    if not 0 <= clusters <= MAX_CLUSTERS:
        raise ClickprintError(f"The number of clusters must be from 0 to {MAX_CLUSTERS}, not {clusters}.")
    tags, visits = dict.fromkeys(PATTERNS, 0), dict.fromkeys(PATTERNS, 0)
    users = short_history = seen = 0
    sample: list[_Member] = []
    random = Random(0)
    for interests in profiles:
        if interests.period < min_days:
            short_history += 1
            continue
        users += 1
        for tag, day_set, pattern in interests.classified():
            tags[pattern] += 1
            visits[pattern] += day_set.visits
            seen += 1
            if seen <= MAX_CLUSTERED:
                sample.append(_Member(aligned(day_set), tag, pattern))
            elif (slot := int(random.random() * seen)) < MAX_CLUSTERED:
                sample[slot] = _Member(aligned(day_set), tag, pattern)
    distribution = [
        {
            "pattern": pattern,
            "name": name,
            "tags": tags[pattern],
            "visits": visits[pattern],
            "tag_share": tags[pattern] / max(seen, 1),
            "visit_share": visits[pattern] / max(sum(visits.values()), 1),
        }
        for pattern, name in PATTERNS.items()
    ]
    found = _clusters(sample, tagger, clusters) if sample and clusters else []
    return {
        "users": users,
        "short_history": short_history,
        "distribution": distribution,
        "clustered": sum(cluster["size"] for cluster in found),
        "clusters": found,
    }


def _clusters(sample: list[_Member], tagger: Tagger, clusters: int) -> list[dict[str, Any]]:
    """Largest first. Equal curves are clustered as one, and in sorted order, so the users' order changes nothing."""
    alike = defaultdict(list)
    for member in sample:
        alike[member.curve].append(member)
    curves = sorted(alike)
    rows, weights = directions(curves), np.array([len(alike[curve]) for curve in curves], np.float32)
    width = curves[-1].bit_length()
    found: list[dict[str, Any]] = []
    for group in repeated_bisection(rows, weights, clusters):
        own = [curves[index] for index in group]
        members = [member for curve in own for member in alike[curve]]
        found.append(
            {
                "size": len(members),
                "similarity": round(float(np.linalg.norm(weights[group] @ rows[group])) / len(members), 3),
                "patterns": dict(_commonest(member.pattern for member in members)),
                "examples": _examples(members, tagger),
                "curve": [round(days / len(members), 4) for days in (weights[group] @ as_rows(own))[:width].tolist()],
            }
        )
    return sorted(found, key=lambda cluster: -cluster["size"])


def _examples(members: list[_Member], tagger: Tagger) -> list[str]:
    nameable = (tag for tag, _ in _commonest(member.tag for member in members) if tagger.may_name_tag(tag))
    return list(islice(nameable, _EXAMPLES))


def _commonest(names: Iterable[str]) -> list[tuple[str, int]]:
    return sorted(Counter(names).items(), key=lambda item: (-item[1], item[0]))
