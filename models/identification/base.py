"""What the identifier needs of a memory of users. The ensemble and the paper's methods both provide it."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from clickprint.models.identification.records import Candidate
from clickprint.models.records import Session

CANDIDATES = 5
PRIOR = -4.0  # The log-odds that a claimed session is somebody else's, before it is looked at.


class Suspect(Struct, array_like=True):
    """A recent session of an account that may have been somebody else's. `doubt` is the log-odds of that.

    `follows` names the earlier suspects that were the same person's, if it was. `notes` are the memory's own.
    """

    id: str
    start: int
    trace: bytes
    doubt: float
    follows: tuple[str, ...] = ()
    notes: tuple[float, ...] = ()


class Recall(Struct):
    """The likeliest users, best first. With a claim, the other fields are as for a suspect."""

    candidates: list[Candidate]
    doubt: float = PRIOR
    follows: tuple[str, ...] = ()
    notes: tuple[float, ...] = ()

    def causes(self) -> dict[str, float]:
        """How much each kind of evidence added to the doubt."""
        return {"sites": self.doubt - PRIOR}

    @classmethod
    def from_scores(
        cls, users: Sequence[str], scores: ArrayLike, claimed: str | None, suspects: Sequence[Suspect] = ()
    ) -> "Recall":
        """Read a plain score for each user, on any scale. Higher is better, and the earlier user wins a tie.

        >>> recall = Recall.from_scores(["ann", "bob", "cy"], [-7, -2, -9], "cy")
        >>> recall.candidates[0].user, recall.doubt > PRIOR
        ('bob', True)
        """
        if not users:
            return cls([])
        values = np.asarray(scores, float)
        standard = (values - values.mean()) / (values.std() or 1.0)
        pull = np.exp(2 * (standard - standard.max()))
        shares = pull / pull.sum()
        best = np.argsort(-values, kind="stable")[:CANDIDATES]
        candidates = [Candidate(users[row], float(shares[row])) for row in best]
        if claimed is None or claimed not in users:
            return cls(candidates)
        surprise = float(-np.log(shares[users.index(claimed)] * len(users) + 1e-9))
        carried = max(suspects[-1].doubt - PRIOR, 0) if suspects else 0
        return cls(candidates, PRIOR + (surprise + carried) / 2)


class UserModel(Protocol):
    """Every user's habits. Subclass it, to inherit the methods that have a default."""

    def trace(self, session: Session) -> bytes:
        """All that `recall` and `learn` need of a session, in a few kB at most. It may be stored."""

    def recall(self, trace: bytes, claimed: str | None = None, suspects: Sequence[Suspect] = ()) -> Recall:
        """Score a session and change nothing. The candidates depend on the trace alone. Suspects come oldest first."""

    def learn(self, user: str, session_id: str, trace: bytes) -> None:
        """Add a session to a user's memory, which stays bounded."""

    def unlearn(self, user: str, session_id: str) -> bool:
        """Take a session out again, and say whether it was there."""

    def drain(self) -> dict[str, bytes | None]:
        """The whole memory of each user that `learn` or `unlearn` changed since the last call; None if it is empty."""

    def mirror(self, user: str, blob: bytes | None) -> None:
        """Replace a user's memory with what `drain` gave, here or elsewhere. None erases the user."""

    def familiar(self, user: str, pages: Sequence[str]) -> list[bool] | None:
        """Whether the user's memory has each page, or None if pages are not what it keeps."""
        return None

    def tune(self, recall: Recall) -> None:
        """Take note that the claim behind this recall was believed."""
        return

    def calibration(self) -> bytes:
        """What `tune` has learned. It holds no user's name or site."""
        return b""

    def restore(self, calibration: bytes) -> None:
        return
