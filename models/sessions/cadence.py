"""How steadily one client requests one URL. People browse in bursts and sleep; programs do neither."""

from collections.abc import Iterable

from msgspec import Struct

from clickprint.models.time import HOUR, MINUTE, SECOND

LONGEST_PAUSE = 2 * HOUR + 15 * MINUTE
"""A longer one ends a run of requests. So an hourly poll may be missed once."""
FEWEST_REQUESTS = 12

_BURST = 20 * SECOND  # Requests this close are one.


class Cadence(Struct, gc=False):
    """The latest run of requests: its ends, the number of its pauses, and the sum of their squares.

    >>> polled, browsed = Cadence(0, 0), Cadence(0, 0)
    >>> polled.extend(minutes * MINUTE for minutes in range(0, 200, 10))
    >>> browsed.extend(minutes * MINUTE for minutes in (*range(10), *range(100, 110)))
    >>> polled.unevenness, round(browsed.unevenness)
    (1.0, 13)
    """

    first: int
    last: int
    pauses: int = 0
    squares: int = 0

    def extend(self, times: Iterable[int]) -> None:
        """Take further requests, in time order. Any that are earlier than the last are overlooked."""
        for time in times:
            if (pause := time - self.last) > LONGEST_PAUSE:
                self.first, self.last, self.pauses, self.squares = time, time, 0, 0
            elif pause >= _BURST:
                self.last, self.pauses, self.squares = time, self.pauses + 1, self.squares + pause * pause

    @property
    def length(self) -> int:
        return self.last - self.first

    @property
    def unevenness(self) -> float:
        """The mean square of the pauses over the square of their mean, or infinite for too few requests.

        It is 1 for a clock, 1.33 with full jitter, 2 for requests at random moments, and higher for bursts.
        """
        return self.squares * self.pauses / self.length**2 if self.pauses + 1 >= FEWEST_REQUESTS else float("inf")
