"""When to name the user behind an anonymous session."""

from msgspec import Struct, field

_BINS = 50
_FLOOR = 0.78  # Calibrated probabilities above this are right a little over nine times in ten, strangers included.
_PRECISION = 0.93  # Asked of claimed sessions, which have no strangers among them.
_PRIOR = 10.0  # Sessions, all named rightly.
_MEMORY = 500


class NamingGate(Struct, array_like=True):
    """Claimed sessions show how often a first candidate is right. If too seldom, only surer ones are named.

    >>> naming = NamingGate()
    >>> for _ in range(20):
    ...     naming.observe(0.8, right=False)
    >>> naming.names(0.8), naming.names(0.9)
    (False, True)
    """

    surplus: list[float] = field(default_factory=lambda: [0.0] * _BINS)  # Right ones, less those that we ask for.
    seen: int = 0

    def names(self, probability: float) -> bool:
        return probability >= _FLOOR and sum(self.surplus[_bin(probability) :]) + _PRIOR * (1 - _PRECISION) > 0

    def observe(self, probability: float, right: bool) -> None:
        if probability < _FLOOR:
            return
        self.surplus[_bin(probability)] += right - _PRECISION
        self.seen += 1
        if self.seen % _MEMORY == 0:
            self.surplus = [surplus / 2 for surplus in self.surplus]


def _bin(probability: float) -> int:
    return min(int(probability * _BINS), _BINS - 1)
