"""A set of days as a bit mask, small when stored: a tag seen on one day takes about six bytes."""

from collections.abc import Iterable

from msgspec import Struct

from clickprint.models.interests.classes import PERIOD

_from_bytes = int.from_bytes  # Looking it up on the type costs as much as the call.


class DaySet(Struct, array_like=True, gc=False):
    """One or more days, less than a logging period apart, and the pageviews on them.

    A long curve is kept as bytes: msgpack's integers stop at 64 bits, and past 32 they always take nine bytes.

    >>> day_set = DaySet(10)
    >>> day_set.add(13), day_set.add(9), day_set.add(10)
    (1, 9, 0)
    >>> day_set.days(), bin(day_set.curve)
    ([9, 10, 13], '0b10011')
    """

    first: int
    visits: int = 0
    bits: int | bytes = 1

    @property
    def curve(self) -> int:
        """The days as a bit mask, whose lowest bit is `first`."""
        bits = self.bits
        return bits if isinstance(bits, int) else _from_bytes(bits)

    @property
    def last(self) -> int:
        """The latest day."""
        return self.first + self.curve.bit_length() - 1

    def days(self) -> list[int]:
        """Every day, earliest first."""
        return [day for day, bit in enumerate(reversed(f"{self.curve:b}"), self.first) if bit == "1"]

    def before(self, day: int) -> int:
        """The part of the curve that is earlier than a day."""
        return self.curve & ((1 << min(max(day - self.first, 0), PERIOD)) - 1)

    def among(self, days: Iterable[int]) -> int:
        """The part of the curve that falls on some days."""
        return self.curve & sum({1 << (day - self.first) for day in days if 0 <= day - self.first < PERIOD})

    def add(self, day: int) -> int:
        """Return the curve as it was if the day is new, and otherwise 0."""
        curve, offset = self.curve, day - self.first
        if offset < 0:
            self._set(day, curve << -offset | 1)
        elif curve >> offset & 1:
            return 0
        else:
            self._set(self.first, curve | 1 << offset)
        return curve

    def remove(self, part: int) -> bool:
        """Take out a part of the curve. Return False if no day would be left: the set must then be dropped."""
        curve = self.curve & ~part
        if curve:
            skipped = (curve & -curve).bit_length() - 1
            self._set(self.first + skipped, curve >> skipped)
        return curve > 0

    def _set(self, first: int, curve: int) -> None:
        self.first = first
        self.bits = curve if curve < 1 << 32 else curve.to_bytes((curve.bit_length() + 7) // 8)
