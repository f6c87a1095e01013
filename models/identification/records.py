"""What identification is told of a session, and says of it."""

from collections.abc import Callable

from msgspec import Struct
from xxhash import xxh32_intdigest


class Place(Struct, frozen=True):
    """What is known of an address. `position` is a latitude, a longitude, and how many kilometres they may be off."""

    provider: str | None = None
    country: str | None = None
    position: tuple[float, float, float] | None = None


Locate = Callable[[str], Place | None]


class Candidate(Struct, frozen=True):
    """A user who may be behind a session."""

    user: str
    probability: float


class ModelStatus(Struct, frozen=True):
    """Where the weights in use came from. `fitted` is the event time of their fit, or None for the shipped ones.

    They were fitted on `sessions` claimed sessions, and measured on `tested` later ones. `top1` is the share whose
    user came first, and `caught` the share of false claims that they tell in one session at 1% false alerts.
    """

    fitted: int | None = None
    sessions: int = 0
    tested: int = 0
    top1: float | None = None
    caught: float | None = None


def client_hash(client: str | None) -> int:
    """The number that stands for a client in histories and risk states. 0 is no client."""
    return xxh32_intdigest(client.encode(errors="replace")) or 1 if client else 0
