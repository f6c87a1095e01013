"""What identification says of a session."""

from msgspec import Struct


class Candidate(Struct, frozen=True):
    """A user who may be behind a session."""

    user: str
    probability: float
