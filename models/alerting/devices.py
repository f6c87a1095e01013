"""Signs apart from behaviour: a client, network or browser new to the user, and two clients at once.

A sign counts by how seldom this user shows it, so a phone whose address changes daily is no news. Signs only ever
add to behaviour that is odd already: a new laptop alone is no alert.
"""

import math
import re
from functools import lru_cache
from ipaddress import ip_network

from msgspec import Struct, field
from xxhash import xxh32_intdigest

from clickprint.models.records import Session

# The share of intruders' sessions that we suppose show each sign.
SIGNS = {"client": 0.8, "network": 0.7, "user_agent": 0.5, "concurrent": 0.2}
_KEPT = 24
_MOST = 3.0  # The signs go together, so their sum overstates them.
_SHARE = 0.5

Marks = tuple[int, int, int, bool]  # Hashes of the client, network and browser, or 0; and whether clients overlapped.


class Devices(Struct, array_like=True):
    known: dict[int, int] = {}  # Each mark, least recently seen first, with a hash of the session that brought it.
    rates: list[float] = field(default_factory=lambda: [0.1] * len(SIGNS))

    def weigh(self, marks: Marks, surprise: float) -> dict[str, float]:
        """What each sign adds to the doubt, which is in all no more than the `surprise` of behaviour."""
        if surprise <= 0:
            return {}
        weights = {
            sign: _SHARE * math.log(usual / (rate + 0.005))
            for (sign, usual), rate, shown in zip(SIGNS.items(), self.rates, self._shown(marks), strict=True)
            if shown and usual > rate + 0.005
        }
        total = sum(weights.values())
        return {sign: weight * min(total, _MOST, surprise) / total for sign, weight in weights.items()}

    def learn(self, marks: Marks, session_id: str) -> None:
        if not any(marks):
            return
        if self.known:
            self.rates = [
                rate + (shown - rate) / 12 for rate, shown in zip(self.rates, self._shown(marks), strict=True)
            ]
        for mark in filter(None, marks[:3]):
            self.known[mark] = self.known.pop(mark, 0) or _hash(session_id)
        while len(self.known) > _KEPT:
            del self.known[next(iter(self.known))]

    def unlearn(self, session_id: str) -> None:
        session = _hash(session_id)
        self.known = {mark: origin for mark, origin in self.known.items() if origin != session}

    def _shown(self, marks: Marks) -> list[bool]:
        """Nothing is new to a user of whose devices nothing is known."""
        known = self.known
        return [*[bool(known and mark and mark not in known) for mark in marks[:3]], marks[3]]


def marks_of(session: Session) -> Marks:
    client, ip, agent = session.client, session.ip, session.user_agent
    return (
        _hash(client) if client else 0,
        _network(ip) if ip else 0,
        _browser(agent) if agent else 0,
        bool(session.alongside),
    )


def _hash(text: str, kind: int = 0) -> int:
    return xxh32_intdigest(text.encode(errors="replace"), kind) or 1


@lru_cache(1 << 14)
def _network(address: str) -> int:
    try:
        return _hash(str(ip_network(f"{address}/{48 if ':' in address else 24}", strict=False)), 1)
    except ValueError:
        return _hash(address, 1)


@lru_cache(1 << 10)
def _browser(user_agent: str) -> int:
    """An update changes only the numbers."""
    return _hash(re.sub(r"[\d._]+", "", user_agent), 2)
