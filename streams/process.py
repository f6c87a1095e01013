"""The process itself: its garbage collector, and its end."""

import gc
import os
import sys
import threading


def collect_rarely() -> None:
    """Events and sessions form no cycles, so frequent collections would only walk a large heap for nothing."""
    gc.freeze()
    gc.set_threshold(100_000, 20, 100)


def exit_within(seconds: float, error: str = "") -> None:
    """Each step is atomic, so a server that keeps us from a tidy end need not be waited for."""

    def leave() -> None:
        sys.stderr.write(error)
        os._exit(1 if error else 0)

    timer = threading.Timer(seconds, leave)
    timer.daemon = True
    timer.start()
