"""The input and the output of the diagnosis."""

from collections import Counter
from typing import Literal

from msgspec import Struct

from clickprint.models.time import DAY, HOUR, MINUTE, SECOND
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.checkpoint import Checkpoint
from clickprint.streams.stores.recent import Tally, Unit
from clickprint.streams.web.refusals import Refused

Level = Literal["problem", "notice", "fine"]


class Reason(Struct, frozen=True):
    """One line of the status page's diagnosis."""

    kind: str
    level: Level
    detail: str


class Situation(Struct, frozen=True):
    """`checkpoints` and `refused` speak for all workers, and the three problems for the one that was asked."""

    settings: Settings
    now: int
    checkpoints: list[Checkpoint]
    problem: str | None = None
    input_problem: str | None = None
    delivery_problem: str | None = None
    refused: Refused = Refused()

    def totals(self, kind: str) -> Counter[str]:
        """The counts named `kind` or `kind:label`, by label."""
        found: Counter[str] = Counter()
        for checkpoint in self.checkpoints:
            for name, count in checkpoint.totals.items():
                if (parts := name.partition(":"))[0] == kind:
                    found[parts[2]] += count
        return +found

    def tallies(self, unit: Unit) -> list[Tally]:
        """The recent tallies of all partitions, the latest first."""
        found = (one for checkpoint in self.checkpoints for one in checkpoint.recent if one.unit == unit)
        return sorted(found, key=lambda one: one.time)[::-1]


def roughly(duration: int) -> str:
    """A duration in words.

    >>> roughly(95 * MINUTE), roughly(50 * HOUR)
    ('95 minutes', '2 days')
    """
    units = {"days": DAY, "hours": HOUR, "minutes": MINUTE, "seconds": SECOND}
    name = next((name for name, size in units.items() if duration >= 2 * size), "seconds")
    return f"{duration // units[name]:,} {name}"
