"""The wall clock, which the service takes as an argument so that the demo and tests can give their own."""

from collections.abc import Callable
from time import time_ns

Clock = Callable[[], int]


def wall_clock() -> int:
    """Microseconds since the Unix epoch."""
    return time_ns() // 1000
