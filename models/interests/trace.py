"""A set of days as a bit mask, small when stored: a tag seen on one day takes five bytes."""

from collections.abc import Iterable

from msgspec import Struct

from clickprint.models.interests.rules import PERIOD


class Trace(Struct, array_like=True, omit_defaults=True, gc=False):
    """One or more days, less than a logging period apart, and the pageviews on them.

    The curve is kept as bytes, because msgpack's integers stop at 64 bits.

    >>> trace = Trace(10)
    >>> trace.add(13), trace.add(9), trace.add(10)
    (True, True, False)
    >>> trace.days(), bin(trace.curve)
    ([9, 10, 13], '0b10011')
    """

    first: int
    visits: int = 0
    bits: bytes = b"\x01"

    @property
    def curve(self) -> int:
        return int.from_bytes(self.bits)

    @property
    def last(self) -> int:
        return self.first + int.from_bytes(self.bits).bit_length() - 1

    def days(self) -> list[int]:
        return [day for day, bit in enumerate(reversed(f"{self.curve:b}"), self.first) if bit == "1"]

    def before(self, day: int) -> int:
        """The part of the curve that is earlier than a day."""
        return self.curve & ((1 << min(max(day - self.first, 0), PERIOD)) - 1)

    def among(self, days: Iterable[int]) -> int:
        """The part of the curve that falls on some days."""
        return self.curve & sum({1 << (day - self.first) for day in days if 0 <= day - self.first < PERIOD})

    def add(self, day: int) -> bool:
        """Return whether the day is new."""
        curve, offset = int.from_bytes(self.bits), day - self.first
        if offset < 0:
            self._set(day, curve << -offset | 1)
        elif curve >> offset & 1:
            return False
        else:
            self._set(self.first, curve | 1 << offset)
        return True

    def remove(self, part: int) -> bool:
        """Take out a part of the curve. Return False if no day would be left: the trace must then be dropped."""
        curve = self.curve & ~part
        if curve:
            skipped = (curve & -curve).bit_length() - 1
            self._set(self.first + skipped, curve >> skipped)
        return curve > 0

    def _set(self, first: int, curve: int) -> None:
        self.first, self.bits = first, curve.to_bytes((curve.bit_length() + 7) // 8)
