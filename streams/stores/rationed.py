"""Keeps work that grows with the store to a small share of the time."""

from time import monotonic, thread_time

_SHARE = 0.01


class Rationed:
    """Do the work inside `with`, when `is_due`. Work that takes the processor under `quick` seconds always is."""

    def __init__(self, quick: float = 0.005) -> None:
        self._quick, self._took, self._started, self._next = quick, 0.0, 0.0, 0.0

    def is_quick(self) -> bool:
        """Whether it was quick the last time."""
        return self._took < self._quick

    def is_due(self) -> bool:
        """Whether doing it again now would keep it within its share."""
        return self.is_quick() or monotonic() >= self._next

    def __enter__(self) -> None:
        self._started = thread_time()

    def __exit__(self, *_: object) -> None:
        self._took = thread_time() - self._started
        self._next = monotonic() + self._took / _SHARE
