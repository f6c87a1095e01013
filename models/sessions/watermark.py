"""Event time, from what the sources report.

- It is the progress of the slowest source, so a backlog or a slow partition holds it back.
- A source that is read to its end takes the progress that the others showed two seconds earlier.
- While every source stays read to its end, it advances by elapsed wall time. A silence in a
  source's reports is a stall, and does not count.
- It never passes the wall clock, and never goes back.
"""

from collections.abc import Iterable

from msgspec import Struct, field

from clickprint.models.time import MINUTE, SECOND

BORROW_AFTER = 2 * SECOND
STALL = 3 * SECOND
DORMANT_AFTER = MINUTE
_TICK, _MOST_TICKS = SECOND // 10, 64  # The furthest progress is remembered in ticks, for some seconds.


class Source(Struct, array_like=True):
    """`progress` is an event time. The other times are on the wall clock."""

    optional: bool = False
    progress: int = 0
    reported: int = 0
    active: int = 0
    drained: int = 0
    drained_since: int = 0


class Watermark(Struct):
    """
    >>> clock = Watermark()
    >>> clock.expect(["a", "b"])
    >>> clock.report("a", progress=900, wall=1000, drained=0)
    >>> clock.report("b", progress=500, wall=1000, drained=0)
    >>> clock.advance(wall=1000)
    500
    """

    now: int = 0
    sources: dict[str, Source] = {}
    # When on the wall clock the furthest source reached what progress.
    history: list[tuple[int, int]] = field(default_factory=list, name="shown")
    idle_until: int = 0

    def expect(self, names: Iterable[str], optional: Iterable[str] = ()) -> None:
        """Name every source. An optional one holds nothing back while it has been empty for a minute."""
        kinds = dict.fromkeys(names, False) | dict.fromkeys(optional, True)
        self.sources = {name: self.sources.get(name) or Source(kind) for name, kind in kinds.items()}

    def report(self, name: str, progress: int, wall: int, drained: int) -> None:
        """`progress` is the latest event, read at `wall`, or 0. `drained` is when all was known to be read, or 0.

        A report may be repeated.
        """
        if (source := self.sources.get(name)) is None:
            return
        if not drained:
            source.drained_since = 0
        elif not source.drained_since or drained - source.drained > STALL:
            source.drained_since = drained
        source.drained, source.reported = max(source.drained, drained), max(source.reported, wall, drained)
        if progress:
            source.active, source.progress = max(source.active, wall), max(source.progress, min(progress, wall))
            if not self.history or source.progress > self.history[-1][1]:
                tick = wall + -wall % _TICK
                if self.history and self.history[-1][0] >= tick:
                    tick = self.history.pop()[0]
                self.history.append((tick, source.progress))

    def advance(self, wall: int) -> int:
        """Move event time on as far as the reports allow at this wall-clock time, and return it."""
        latest = max((source.reported for source in self.sources.values()), default=0)
        sources = [source for source in self.sources.values() if not _dormant(source, latest)]
        if not sources:
            return self.now
        now = self.now
        if all(source.drained_since for source in sources):
            until = min(source.drained for source in sources)
            since = max(self.idle_until, *(source.drained_since for source in sources))
            if now and until > since:
                now += until - since
            self.idle_until = max(self.idle_until, until)
        now = max(
            now, min(max(source.progress, self._progress_at(source.drained - BORROW_AFTER)) for source in sources)
        )
        self.now = max(self.now, min(now, wall))
        self.history = [entry for entry in self.history[:-1] if entry[1] > self.now][-_MOST_TICKS:] + self.history[-1:]
        return self.now

    def _progress_at(self, wall: int) -> int:
        return max((progress for at, progress in self.history if at <= wall), default=0)


def _dormant(source: Source, latest: int) -> bool:
    quiet = source.drained_since and source.drained - source.active > DORMANT_AFTER
    return bool(source.optional and quiet and latest - source.reported <= STALL)
