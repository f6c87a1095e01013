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
    earlier suspects that seemed to be the same person's. `later` counts the account's sessions since that make a
    return less likely. It is `confirmed` once an analyst has said that it was an intruder's.
    """

    id: str
    features: bytes
    ratio: float
    follows: tuple[str, ...] = ()
    later: int = 0
    confirmed: bool = False


class Probe(Struct, gc=False):
    """A session to score. With a claim, `suspects` are the account's, oldest first.

    `concurrent` says that another of the claimed user's clients was active, and `travelled` that the user was lately
    too far off to have come here. `example` asks for what `observe` needs. `history` is the claimed user's, as `drain`
    gave it, for a model that does not hold it. A `rough` score is cheaper, and may have no candidates. `provisional`
    are the features of sessions that are not learned, but count as the claimed user's in judging the claim.
    """

    features: bytes
    claimed: str | None = None
    suspects: Sequence[Suspect] = ()
    concurrent: bool = False
    travelled: bool = False
    example: bool = False
    history: bytes | None = None
    rough: bool = False
    provisional: bytes = b""


class Scores(Struct):
    """The likeliest users, best first. `features` are the probe's, as they should be learned.

    With a claim, `logit` is the log-odds of an intruder, and `ratio` and `follows` are as for a suspect. `haste` adds
    to the logit for a verdict, by how soon the session came after the account's last.
    For some, `stranger` is the probability of whoever would have come first if the claimed user had never enrolled.
    A session is `mixed` if it seems to be several people's. It is on the `own_device` if it shows a device, and
    nothing of that is new to the claimed user.
    """

    candidates: list[Candidate]
    features: bytes = b""
    logit: float = PRIOR_LOGIT
    ratio: float = 0.0
    follows: tuple[str, ...] = ()
    stranger: float | None = None
    mixed: bool = False
    own_device: bool = False
    haste: float = 0.0

    def causes(self) -> dict[str, float]:
        """How much each kind of evidence added to the logit."""
        return {"sites": self.logit - PRIOR_LOGIT}


class UserModel(Protocol):
    """Every user's habits. Subclass it, to inherit the methods that have a default.

    One thread changes a model. Others may score with it meanwhile.
    """

    @property
    def status(self) -> ModelStatus:
        return ModelStatus()

    def features(self, session: Session) -> bytes:
        """All that `score` and `learn` need of a session, in a few kB at most. It may be stored."""

    def score(self, probe: Probe) -> Scores:
        """Score a session and change nothing. The candidates depend on the probe's features alone."""

    def similar(self, user: str, history: bytes | None = None) -> list[Candidate]:
        """The other accounts that are likeliest to be the same person's, best first. `history` is as in a probe."""

    def likeness(self, features: bytes, others: Sequence[bytes]) -> float:
        """The log-ratio of a session's chances if it is by the person behind some others, and if it is by anybody.

        It goes by behaviour, and not by devices.
        """
        return 0.0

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

    def familiar(self, user: str, pages: Sequence[str], history: bytes | None = None) -> list[bool] | None:
        """Whether the user's history has each page, or None if pages are not what it keeps."""
        return None

    def new_devices(self, user: str, session: Session, history: bytes | None = None) -> set[str]:
        """Of `client`, `network`, `provider`, `country` and `user_agent`, those in which it is new to the user."""
        return set()

    def wants_example(self, session: Session, daily: float) -> bool:
        """Whether to measure and fit the model on this claimed session, one of about `daily` in a day."""
        return True

    def observe(self, session: Session, scores: Scores, trusted: bool) -> None:
        """Keep a scored session as an example, and fit if that is due. One not `trusted` waits for its `label`."""
        return

    def label(self, session_id: str, ruling: Ruling) -> None:
        """Say whose an observed session was."""
        return
