"""The paper's four methods, as a model that the risk scorer can use in place of the ensemble."""

import math
from bisect import bisect_left
from collections.abc import Sequence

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


class PaperModel(UserModel):
    """A user's exemplar pools their latest sessions. Users play in order of name, so every worker ranks alike."""

    def __init__(self, method: str, calendar: Calendar) -> None:
        self._contest, self._bagging, self._calendar = METHODS[method], method == "bagging", calendar
        self._sessions: dict[str, dict[str, bytes]] = {}
        self._users: list[str] = []
        self._exemplars: list[int] = []
        self._changed: set[str] = set()

    def features(self, sessions: Sequence[Session]) -> list[bytes]:
        return [trace_of(session, self._calendar) for session in sessions]

    def score(self, probes: Sequence[Probe]) -> list[Scores]:
        return [self._score(probe) if self._users else Scores([], probe.features) for probe in probes]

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
        self._enrol(user, {} if blob is None else msgpack.decode(blob, type=dict[str, bytes]))

    def _score(self, probe: Probe) -> Scores:
        """The contest gives the order, and each place scores as the distance that comes at that place.

        The paper judges no claims. By distance, the busiest users would fail in every session, so a
        claim is judged by the cosine between the neurons at +1.
        """
        state = pattern(pooled([probe.features]))
        ranking = self._contest(self._exemplars, state, NEURONS)[:CANDIDATES]
        shares = _shares([-distance for distance in sorted(contests.distances(self._exemplars, state))])
        scores = Scores(
            [Candidate(self._users[player], share) for player, share in zip(ranking, shares, strict=False)],
            probe.features,
        )
        if probe.claimed in self._sessions:
            likeness = [(state & one).bit_count() / (one.bit_count() or 1) ** 0.5 for one in self._exemplars]
            surprise = -math.log(_shares(likeness)[bisect_left(self._users, probe.claimed)] * len(likeness) + 1e-9)
            carried = max(probe.suspects[-1].ratio, 0) if probe.suspects else 0
            scores.ratio = (surprise + carried) / 2
            scores.logit = PRIOR_LOGIT + scores.ratio
        return scores

    def _enrol(self, user: str, sessions: dict[str, bytes]) -> None:
        place = bisect_left(self._users, user)
        if self._sessions.pop(user, None) is not None:
            del self._users[place], self._exemplars[place]
        if sessions:
            visits = pooled(sessions.values())
            self._sessions[user] = sessions
            self._users.insert(place, user)
            self._exemplars.insert(
                place, pattern(bagged(visits, xxh32_intdigest(user.encode())) if self._bagging else visits)
            )


def _shares(scores: Sequence[float]) -> list[float]:
    """Scores on any scale, as shares that sum to 1."""
    values = np.asarray(scores, float)
    odds = np.exp(2 * (values - values.max()) / (values.std() or 1.0))
    shares: list[float] = (odds / odds.sum()).tolist()
    return shares
