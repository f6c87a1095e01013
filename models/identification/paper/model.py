"""The paper's four methods, as a model that the risk scorer can use in place of the ensemble."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from threading import Lock

import numpy as np
from msgspec import msgpack
from xxhash import xxh32_intdigest

from clickprint.models.identification.base import CANDIDATES, PRIOR_LOGIT, Probe, Scores, UserModel
from clickprint.models.identification.paper import ranking as contests
from clickprint.models.identification.paper.patterns import NEURONS, bagged, pattern, pooled, trace_of
from clickprint.models.identification.records import Candidate
from clickprint.models.records import Session
from clickprint.models.time import Calendar

METHODS: dict[str, contests.Contest] = {
    "tournament": contests.tournament,
    "all-pairs": contests.all_pairs,
    "hamming": contests.nearest,
    "bagging": contests.nearest,
}
SESSIONS_PER_USER = 200

_decode = msgpack.Decoder(dict[str, bytes]).decode


class PaperModel(UserModel):
    """A user's exemplar pools their latest sessions. Users play in order of name, so every worker ranks alike."""

    def __init__(self, method: str, calendar: Calendar) -> None:
        self._contest, self._bagging, self._calendar = METHODS[method], method == "bagging", calendar
        self._sessions: dict[str, dict[str, bytes]] = {}
        self._users: list[str] = []
        self._exemplars: list[int] = []
        self._changed: set[str] = set()
        self._lock = Lock()

    def features(self, session: Session) -> bytes:
        return trace_of(session, self._calendar)

    def score(self, probe: Probe) -> Scores:
        """The contest gives the order, and each place scores as the distance that comes at that place.

        The paper judges no claims. By distance, the busiest users would fail in every session, so a
        claim is judged by the cosine between the neurons at +1.
        """
        state, (users, exemplars) = pattern(pooled([probe.features])), self._players(probe.claimed, probe.history)
        scores = Scores(self._ranked(users, exemplars, state), probe.features)
        if probe.claimed in users:
            likeness = [(state & one).bit_count() / (one.bit_count() or 1) ** 0.5 for one in exemplars]
            surprise = -math.log(_shares(likeness)[users.index(probe.claimed)] * len(likeness) + 1e-9)
            carried = max(probe.suspects[-1].ratio, 0) if probe.suspects else 0
            scores.ratio = (surprise + carried) / 2
            scores.logit = PRIOR_LOGIT + scores.ratio
        return scores

    def similar(self, user: str, history: bytes | None = None) -> list[Candidate]:
        """The user's exemplar is the probe, as in the paper."""
        users, exemplars = self._players(user, history)
        if user not in users:
            return []
        own = exemplars.pop(users.index(user))
        return self._ranked([other for other in users if other != user], exemplars, own)

    def learn(self, user: str, session_id: str, features: bytes) -> None:
        sessions = self._sessions.get(user, {}) | {session_id: features}
        if len(sessions) > SESSIONS_PER_USER:
            del sessions[next(iter(sessions))]
        self._enrol(user, sessions)
        self._changed.add(user)

    def unlearn(self, user: str, session_id: str) -> bytes | None:
        if (features := self._sessions.get(user, {}).pop(session_id, None)) is not None:
            self._enrol(user, self._sessions[user])
            self._changed.add(user)
        return features

    def drain(self) -> dict[str, bytes | None]:
        blobs = {
            user: msgpack.encode(self._sessions[user]) if user in self._sessions else None for user in self._changed
        }
        self._changed.clear()
        return blobs

    def load(self, user: str, blob: bytes | None) -> None:
        self._changed.discard(user)
        self._enrol(user, {} if blob is None else _decode(blob))

    def _players(self, user: str | None, history: bytes | None) -> tuple[list[str], list[int]]:
        """A copy of the users and their exemplars, with one more if its history is given and not held."""
        with self._lock:
            users, exemplars = self._users.copy(), self._exemplars.copy()
        if history and user is not None and user not in users:
            users, exemplars = [*users, user], [*exemplars, self._exemplar(user, _decode(history))]
        return users, exemplars

    def _ranked(self, users: list[str], exemplars: list[int], state: int) -> list[Candidate]:
        if not users:
            return []
        ranking = self._contest(exemplars, state, NEURONS)[:CANDIDATES]
        shares = _shares([-distance for distance in sorted(contests.distances(exemplars, state))])
        return [Candidate(users[player], share) for player, share in zip(ranking, shares, strict=False)]

    def _exemplar(self, user: str, sessions: dict[str, bytes]) -> int:
        visits = pooled(sessions.values())
        return pattern(bagged(visits, xxh32_intdigest(user.encode())) if self._bagging else visits)

    def _enrol(self, user: str, sessions: dict[str, bytes]) -> None:
        with self._lock:
            place = bisect_left(self._users, user)
            if self._sessions.pop(user, None) is not None:
                del self._users[place], self._exemplars[place]
            if sessions:
                self._sessions[user] = sessions
                self._users.insert(place, user)
                self._exemplars.insert(place, self._exemplar(user, sessions))


def _shares(scores: Sequence[float]) -> list[float]:
    """Scores on any scale, as shares that sum to 1."""
    values = np.asarray(scores, float)
    odds = np.exp(2 * (values - values.max()) / (values.std() or 1.0))
    shares: list[float] = (odds / odds.sum()).tolist()
    return shares
