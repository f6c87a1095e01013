"""What became of a partition's latest input, so that the status page need not judge by lifetime totals.

The input is kept as a short list of tallies, oldest first. Each step that had input adds one, and older ones are
merged, as in an exponential histogram: the latest few records are told apart, and the distant past is one sum.
"""

from collections import Counter
from collections.abc import Mapping

from msgspec import Struct

_MOST_TALLIES = 12
_OUTCOMES = ("accepted", "skipped", "rejected")


class Tally(Struct, array_like=True):
    """`counts` of some `records`, of which the last came at `time` on the wall clock.

    Its keys are as in a step's outputs: `accepted`, of which some are `anonymous`, `skipped:...` and `rejected:...`.
    """

    time: int
    records: int
    counts: dict[str, int]


def note_input(tallies: list[Tally], counts: Mapping[str, int], wall: int) -> None:
    """Add a step's counts to the tallies, if it had any input.

    >>> tallies = []
    >>> for step in range(1000):
    ...     note_input(tallies, {"accepted": 1, "verdict:match": 1}, step)
    >>> len(tallies), sum(one.records for one in tallies), tallies[-1]
    (12, 1000, Tally(time=999, records=1, counts={'accepted': 1}))
    """
    outcomes = {name: count for name, count in counts.items() if count and name.startswith(_OUTCOMES)}
    if not outcomes:
        return
    records = sum(outcomes.values())
    if anonymous := counts.get("anonymous"):
        outcomes["anonymous"] = anonymous
    tallies.append(Tally(wall, records, outcomes))
    if len(tallies) > _MOST_TALLIES:
        _merge_a_pair(tallies)


def _merge_a_pair(tallies: list[Tally]) -> None:
    """Merge the two neighbours that are smallest beside all that came after them."""
    newer, blur = 0, {}
    for at in range(len(tallies) - 3, -1, -1):
        newer += tallies[at + 2].records
        blur[at] = (tallies[at].records + tallies[at + 1].records) / newer
    at = min(blur, key=blur.__getitem__)
    first, second = tallies[at : at + 2]
    counts = dict(Counter(first.counts) + Counter(second.counts))
    tallies[at : at + 2] = [Tally(second.time, first.records + second.records, counts)]
