"""What identification says of a session."""

from msgspec import Struct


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
