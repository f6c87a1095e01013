"""The default memory: Hebbian counts of each user's pages."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import msgpack
from xxhash import xxh32_intdigest

from clickprint.models.days import Calendar
from clickprint.models.memory import Memory, Recall, Suspect
from clickprint.models.records import Session


class Ensemble(Memory):
    def __init__(self, calendar: Calendar) -> None:
        self._sessions: dict[str, dict[str, bytes]] = {}
        self._counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._changed: set[str] = set()

    def trace(self, session: Session) -> bytes:
        return msgpack.encode([xxh32_intdigest(page.encode()) for page in list(session.tags)[:128]])

    def recall(self, trace: bytes, claimed: str | None = None, suspects: Sequence[Suspect] = ()) -> Recall:
        scores = dict.fromkeys(sorted(self._sessions), 0.0)
        for feature in msgpack.decode(trace):
            counts = self._counts[feature]
            for user, count in counts.items():
                scores[user] += math.log1p(count / len(self._sessions[user]) * len(scores) / len(counts))
        return Recall.from_scores(list(scores), list(scores.values()), claimed)

    def learn(self, user: str, session_id: str, trace: bytes) -> None:
        self._replace(user, dict([*self._sessions.get(user, {}).items(), (session_id, trace)][-64:]))
        self._changed.add(user)

    def unlearn(self, user: str, session_id: str) -> bool:
        sessions = dict(self._sessions.get(user, {}))
        if sessions.pop(session_id, None) is None:
            return False
        self._replace(user, sessions)
        self._changed.add(user)
        return True

    def drain(self) -> dict[str, bytes | None]:
        changed, self._changed = sorted(self._changed), set()
        return {user: msgpack.encode(self._sessions[user]) if user in self._sessions else None for user in changed}

    def mirror(self, user: str, blob: bytes | None) -> None:
        self._replace(user, msgpack.decode(blob) if blob else {})
        self._changed.discard(user)

    def _replace(self, user: str, sessions: dict[str, bytes]) -> None:
        before = self._sessions.pop(user, {})
        for session_id in before.keys() ^ sessions.keys():
            for feature in msgpack.decode(sessions.get(session_id) or before[session_id]):
                self._counts[feature][user] += 1 if session_id in sessions else -1
                if not self._counts[feature][user]:
                    del self._counts[feature][user]
        if sessions:
            self._sessions[user] = sessions
