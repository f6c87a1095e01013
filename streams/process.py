"""The process itself: its garbage collector, and its end."""

import gc
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = 100_000, 20, 100


def collect_rarely() -> None:
    """Events and sessions form no cycles, so frequent collections would only walk a large heap for nothing."""
    gc.freeze()
    gc.set_threshold(*_RARELY)


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """As `collect_rarely`, for the length of one call in a process that is not ours."""
    before = gc.get_threshold()
    if before == _RARELY or not before[0]:  # Another call has done it, or the collector is off.
        yield
        return
    gc.set_threshold(*_RARELY)
    try:
        yield
    finally:
        gc.set_threshold(*before)


def exit_within(seconds: float, error: str = "") -> None:
    """Each step is atomic, so a server that keeps us from a tidy end need not be waited for."""

    def leave() -> None:
        sys.stderr.write(error)
        os._exit(1 if error else 0)

    timer = threading.Timer(seconds, leave)
    timer.daemon = True
    timer.start()
