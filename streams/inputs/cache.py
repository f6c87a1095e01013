"""A bounded cache whose hits cost one dictionary look-up."""

from collections.abc import Callable, Hashable
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

_KEY_CHARS = 256


class BoundedCache(dict[Key, Value]):
    """`cache[key]` is `compute(key)`. It is emptied when it is full, and keeps no long text as a key.

    >>> doubles = BoundedCache(lambda n: 2 * n, size=2)
    >>> doubles[1], doubles[2], doubles[3], len(doubles)
    (2, 4, 6, 1)
    """

    __slots__ = ("_compute", "_size")

    def __init__(self, compute: Callable[[Key], Value], size: int = 1 << 15) -> None:
        self._compute, self._size = compute, size

    def __missing__(self, key: Key) -> Value:
        value = self._compute(key)
        if not isinstance(key, str) or len(key) <= _KEY_CHARS:
            if len(self) >= self._size:
                self.clear()
            self[key] = value
        return value
