"""What the risk scorer needs of a model of users. The ensemble and the paper's methods both provide it."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from clickprint.models.identification.records import Candidate, ModelStatus
from clickprint.models.records import Ruling, Session

CANDIDATES = 5
STRANGERS = 0.2  # The share of anonymous sessions that we suppose are by nobody enrolled.
PRIOR_LOGIT = -4.0  # The log-odds that a claimed session is an intruder's, before it is looked at.


class Suspect(Struct, array_like=True):
    """A recent session of an account that may have been an intruder's.

    `ratio` is the log of how much better the session alone fits somebody else than the owner. `follows` names the
    earlier suspects that seemed to be the same person's. `later` counts the account's sessions since from the same
    client. It is `confirmed` once an analyst has said that it was an intruder's.
    """

    id: str
    features: bytes
    ratio: float
    follows: tuple[str, ...] = ()
    later: int = 0
    confirmed: bool = False


class Probe(Struct, gc=False):
    """A session to score. With a claim, `suspects` are the account's, oldest first.

    `concurrent` says that another of the claimed user's clients was active. `example` asks for what `observe` needs.
    """

    features: bytes
    claimed: str | None = None
    suspects: Sequence[Suspect] = ()
    concurrent: bool = False
    example: bool = False


class Scores(Struct):
    """The likeliest users, best first. `features` are the probe's, as they should be learned.

    With a claim, `logit` is the log-odds of an intruder, and `ratio` and `follows` are as for a suspect.
    For some, `stranger` is the probability of whoever would have come first if the claimed user had never enrolled.
    """

    candidates: list[Candidate]
    features: bytes = b""
    logit: float = PRIOR_LOGIT
    ratio: float = 0.0
    follows: tuple[str, ...] = ()
    stranger: float | None = None

    def causes(self) -> dict[str, float]:
        """How much each kind of evidence added to the logit."""
        return {"sites": self.logit - PRIOR_LOGIT}


class UserModel(Protocol):
    """Every user's habits. Subclass it, to inherit the methods that have a default."""

    status: ModelStatus = ModelStatus()

    def features(self, sessions: Sequence[Session]) -> list[bytes]:
        """All that `score` and `learn` need of each session, in a few kB at most. It may be stored."""

    def score(self, probes: Sequence[Probe]) -> Sequence[Scores]:
        """Score sessions and change nothing. The candidates depend on a probe's features alone."""

    def learn(self, user: str, session_id: str, features: bytes) -> None:
        """Add a session to a user's history, which stays bounded, in place of any with the same id."""

    def unlearn(self, user: str, session_id: str) -> bytes | None:
        """Take a session out again. Return its features, or None if it was not there."""

    def drain(self) -> dict[str, bytes | None]:
        """The whole history of each user that `learn` or `unlearn` changed since the last call; None if it is empty."""

    def load(self, user: str, blob: bytes | None) -> None:
        """Replace a user's history with what `drain` gave, here or elsewhere. None erases the user."""

    def drain_weights(self) -> bytes | None:
        """What the model has fitted, if that has changed since the last call."""
        return None

    def load_weights(self, blob: bytes) -> None:
        """Take up what `drain_weights` gave, here or elsewhere."""
        return

    def familiar(self, user: str, pages: Sequence[str]) -> list[bool] | None:
        """Whether the user's history has each page, or None if pages are not what it keeps."""
        return None

    def new_devices(self, user: str, session: Session) -> set[str]:
        """Which of `client`, `network` and `user_agent` the session shows, and the user's history has others of."""
        return set()

    def wants_example(self, session: Session, daily: float) -> bool:
        """Whether the model would fit itself on this claimed session, one of about `daily` in a day."""
        return False

    def observe(self, session: Session, scores: Scores, trusted: bool) -> None:
        """Keep a scored session as an example. One that is not `trusted` waits for its `label`."""
        return

    def label(self, session_id: str, ruling: Ruling) -> None:
        """Say whose an observed session was."""
        return

    def refit(self) -> None:
        """Called between batches. Fit on the examples, if enough are new."""
        return
