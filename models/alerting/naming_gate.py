"""When to name the user behind an anonymous session."""

from msgspec import Struct, field

from clickprint.models.identification.base import STRANGERS, Scores

_BINS = 50
_FLOOR = 0.7  # Nobody less likely is named, however well the likelier ones do.
_PRECISION = 0.92  # A little over nine in ten, since the estimate is noisy.
_PROOF = 10 * (1 - _PRECISION)  # The surplus of ten right answers.
_MEMORY = 500


class NamingGate(Struct, array_like=True):
    """A sample of claimed sessions shows how often a first candidate is right, and so how sure one must be to be named.

    Every other one also stands for a stranger's, in which whoever would have come first without its user is wrong.

    >>> from clickprint.models.identification import Candidate
    >>> gate = NamingGate()
    >>> for _ in range(20):
    ...     gate.observe(Scores([Candidate("ann", 0.8)]), "bob")
    ...     gate.observe(Scores([Candidate("ann", 0.9)]), "ann")
    >>> gate.names(0.8), gate.names(0.9)
    (False, True)
    """

    surplus: list[float] = field(default_factory=lambda: [0.0] * _BINS)  # Right ones, less those that we ask for.
    seen: int = 0

    def names(self, probability: float) -> bool:
        """Whether first candidates of about this probability and more are right often enough."""
        if probability < _FLOOR:
            return False
        first = _bin(probability)
        return sum(self.surplus[first:]) >= _PROOF or sum(self.surplus[_bin(_FLOOR) :]) >= _PROOF

    def observe(self, scores: Scores, claimed: str) -> None:
        if scores.stranger and scores.stranger >= _FLOOR:
            self.surplus[_bin(scores.stranger)] -= 2 * _PRECISION * STRANGERS / (1 - STRANGERS)
        if scores.candidates and (first := scores.candidates[0]).probability >= _FLOOR:
            self.surplus[_bin(first.probability)] += (first.user == claimed) - _PRECISION
            self.seen += 1
            if self.seen % _MEMORY == 0:
                self.surplus = [surplus / 2 for surplus in self.surplus]


def _bin(probability: float) -> int:
    return min(int(probability * _BINS), _BINS - 1)
