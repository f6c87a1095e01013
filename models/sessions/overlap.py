"""Counting once the events that several logs hold."""

from collections import Counter
from collections.abc import Iterable, Iterator
from operator import attrgetter

from clickprint.models.records import Pageview

_IDENTITY = attrgetter("user", "client", "page", "item", "id")


def without_overlap(batches: Iterable[list[Pageview]], counts: Counter[str]) -> Iterator[list[Pageview]]:
    """Pass on pageviews that are in time order, and whose `offset` numbers their log. Count the others as repeats.

    Equal events within one log are all kept, so an event is kept as often as the log with most of it has it.

    >>> logs = [[Pageview(5, "a.example", "ann", offset=log) for log in (0, 0, 1, 1, 1)]]
    >>> [len(batch) for batch in without_overlap(logs, Counter())]
    [3]
    """
    first: Pageview | None = None  # The first event at the current time.
    copies: dict[object, dict[int, int]] = {}  # Of each event at that time, by log.
    for batch in batches:
        kept = []
        for event in batch:
            if first is None or event.time != first.time:
                first, copies = event, {}
            else:
                copies = copies or {_IDENTITY(first): {first.offset: 1}}
                by_log = copies.setdefault(_IDENTITY(event), {})
                most = max(by_log.values(), default=0)
                by_log[event.offset] = by_log.get(event.offset, 0) + 1
                if by_log[event.offset] <= most:
                    counts["skipped:repeat"] += 1
                    continue
            kept.append(event)
        if kept:
            yield kept
