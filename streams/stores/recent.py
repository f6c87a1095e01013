"""What became of a partition's latest input, so that the status page need not judge by lifetime totals.

Records and claimed sessions each have a short list of tallies, oldest first. A step adds one, and older ones are
merged, as in an exponential histogram: the latest few are told apart, and the distant past is one sum.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

Unit = Literal["records", "sessions"]

_MOST_TALLIES = 12
_OUTCOMES: dict[Unit, tuple[str, ...]] = {
    "records": ("accepted", "skipped", "rejected"),
    "sessions": ("verdict:enrolling", "verdict:match", "verdict:mismatch"),
}


class Tally(Struct, array_like=True):
    """`counts` of so many records or sessions, of which the last came at `time` on the wall clock.

    Its keys are as in a step's outputs, such as `verdict:match`. `anonymous` is part of `accepted`.
    """

    time: int
    size: int
    counts: dict[str, int]
    unit: Unit = "records"


def note_input(recent: list[Tally], counts: Mapping[str, int], wall: int) -> None:
    """Add a step's counts to a partition's tallies of both units.

    >>> recent = []
    >>> for step in range(1000):
    ...     note_input(recent, {"accepted": 1, "early": 1}, step)
    >>> len(recent), sum(one.size for one in recent), recent[-1].counts
    (12, 1000, {'accepted': 1})
    """
    for unit, prefixes in _OUTCOMES.items():
        outcomes = {name: count for name, count in counts.items() if count and name.startswith(prefixes)}
        if not (size := sum(outcomes.values())):
            continue
        if unit == "records" and counts.get("anonymous"):
            outcomes["anonymous"] = counts["anonymous"]
        tallies = [*(one for one in recent if one.unit == unit), Tally(wall, size, outcomes, unit)]
        if len(tallies) > _MOST_TALLIES:
            _merge_a_pair(tallies)
        recent[:] = [*(one for one in recent if one.unit != unit), *tallies]


def _merge_a_pair(tallies: list[Tally]) -> None:
    """Merge the two neighbours that are smallest beside all that came after them."""
    newer, blur = 0, {}
    for at in range(len(tallies) - 3, -1, -1):
        newer += tallies[at + 2].size
        blur[at] = (tallies[at].size + tallies[at + 1].size) / newer
    at = min(blur, key=blur.__getitem__)
    first, second = tallies[at : at + 2]
    counts = dict(Counter(first.counts) + Counter(second.counts))
    tallies[at : at + 2] = [Tally(second.time, first.size + second.size, counts, first.unit)]
