"""The paper's four methods, as a memory that the identifier can use in place of the ensemble."""

from bisect import bisect_left
from collections.abc import Sequence

from msgspec import msgpack
from msgspec.structs import replace
from xxhash import xxh32_intdigest

from clickprint.models.identification.base import Recall, Suspect, UserModel
from clickprint.models.identification.paper import ranking as contests
from clickprint.models.identification.paper.patterns import NEURONS, bagged, pattern, pooled, trace_of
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
        self._traces: dict[str, dict[str, bytes]] = {}
        self._users: list[str] = []
        self._exemplars: list[int] = []
        self._changed: set[str] = set()

    def trace(self, session: Session) -> bytes:
        return trace_of(session, self._calendar)

    def recall(self, trace: bytes, claimed: str | None = None, suspects: Sequence[Suspect] = ()) -> Recall:
        """The contest gives the order, and each place scores as the distance that comes at that place.

        The paper judges no claims. By distance, the busiest users would fail in every session, so a
        claim is judged by the cosine between the neurons at +1.
        """
        probe = pattern(pooled([trace]))
        ranking = [self._users[player] for player in self._contest(self._exemplars, probe, NEURONS)]
        scores = [-distance for distance in sorted(contests.distances(self._exemplars, probe))]
        likeness = [(probe & exemplar).bit_count() / (exemplar.bit_count() or 1) ** 0.5 for exemplar in self._exemplars]
        claim = Recall.from_scores(self._users, likeness, claimed, suspects)
        return replace(claim, candidates=Recall.from_scores(ranking, scores, None).candidates)

    def learn(self, user: str, session_id: str, trace: bytes) -> None:
        traces = self._traces.get(user, {}) | {session_id: trace}
        if len(traces) > SESSIONS_PER_USER:
            del traces[next(iter(traces))]
        self._enrol(user, traces)
        self._changed.add(user)

    def unlearn(self, user: str, session_id: str) -> bool:
        if self._traces.get(user, {}).pop(session_id, None) is None:
            return False
        self._enrol(user, self._traces[user])
        self._changed.add(user)
        return True

    def drain(self) -> dict[str, bytes | None]:
        blobs = {user: msgpack.encode(self._traces[user]) if user in self._traces else None for user in self._changed}
        self._changed.clear()
        return blobs

    def mirror(self, user: str, blob: bytes | None) -> None:
        self._changed.discard(user)
        self._enrol(user, {} if blob is None else msgpack.decode(blob, type=dict[str, bytes]))

    def _enrol(self, user: str, traces: dict[str, bytes]) -> None:
        place = bisect_left(self._users, user)
        if self._traces.pop(user, None) is not None:
            del self._users[place], self._exemplars[place]
        if traces:
            visits = pooled(traces.values())
            self._traces[user] = traces
            self._users.insert(place, user)
            self._exemplars.insert(
                place, pattern(bagged(visits, xxh32_intdigest(user.encode())) if self._bagging else visits)
            )
