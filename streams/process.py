"""Tuning of the interpreter, for the commands that handle many events."""

import gc


def collect_rarely() -> None:
    """Events and sessions form no cycles, so frequent collections would only walk a large heap for nothing."""
    gc.freeze()
    gc.set_threshold(100_000, 20, 100)
