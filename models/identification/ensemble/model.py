"""The default memory: an ensemble of Hopfield memories, one network that fuses them, and one that weighs claims."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from xxhash import xxh64_digest

from clickprint.models.errors import ClickprintError
from clickprint.models.identification.base import CANDIDATES, Recall, Suspect, UserModel
from clickprint.models.identification.ensemble import claims, engram
from clickprint.models.identification.ensemble.dense import read_dense
from clickprint.models.identification.ensemble.energies import CROWD, FIRST_VIEW, PER_VIEW
from clickprint.models.identification.ensemble.fading import fade
from clickprint.models.identification.ensemble.hebbian import read_hebbian
from clickprint.models.identification.ensemble.native import Floats, Integers, Trace
from clickprint.models.identification.ensemble.network import Network, log_total
from clickprint.models.identification.ensemble.population import COHORT, Population, hash_of
from clickprint.models.identification.ensemble.reading import Reading
from clickprint.models.identification.ensemble.views import place_key, trace_of
from clickprint.models.identification.records import Candidate
from clickprint.models.records import Session
from clickprint.models.time import Calendar

_NO_SESSIONS = np.zeros(0, np.uint32)


@cache
def shipped_weights() -> Mapping[str, Any]:
    """What `benchmarks/fit.py` wrote."""
    weights: Mapping[str, Any] = json.loads(files(__package__).joinpath("weights.json").read_bytes())
    return weights


class Ensemble(UserModel):
    def __init__(self, calendar: Calendar, weights: Mapping[str, Any] | None = None, cohort: int = COHORT) -> None:
        weights = weights or shipped_weights()
        self._calendar = calendar
        self._fusion, self._verifier = Network(weights["fusion"]), Network(weights["verifier"])
        self._edition = xxh64_digest(self._fusion.shipped.tobytes())
        self.population = Population(cohort)
        self._changed: dict[str, None] = {}

    @property
    def crowding(self) -> float:
        """What is taken off each candidate's log-odds: among more users, any one is less likely beforehand."""
        return math.log(max(len(self.population.names) / CROWD, 1))

    def trace(self, session: Session) -> bytes:
        return trace_of(session, self._calendar).tobytes()

    def recall(self, trace: bytes, claimed: str | None = None, suspects: Sequence[Suspect] = ()) -> Reading:
        features, population = np.frombuffer(trace, np.uint64), self.population
        rows, addresses, held_by = population.cohort_for(features)
        voters, accounts = len(rows), []
        claimed_row = None if claimed is None else population.row(claimed)
        if claimed is not None and claimed_row is not None:
            known = population.get(claimed)
            accounts = claims.returns(known, suspects)
            extra = [known, *(memory for account in accounts for memory in (account.owner, account.suspect))]
            addresses = np.concatenate((addresses, list(map(engram.address, extra))))
        found = self._energies(features, addresses, voters, held_by)
        units = self._fusion.run(found)
        logits = units[-1, :voters]
        if crowding := self.crowding:
            logits -= crowding
        best = self._candidates(rows, logits)
        reading = Reading(
            best, fusion=self._fusion, verifier=self._verifier, energies=found, units=units, voters=voters
        )
        if len(addresses) > voters:
            reading.weigh(rows.index(claimed_row) if claimed_row in rows else -1, accounts)
        return reading

    def familiar(self, user: str, pages: Sequence[str]) -> list[bool]:
        keys = np.fromiter(map(place_key, pages), np.uint32, len(pages))
        known: list[bool] = engram.has(self.population.get(user), keys).tolist()
        return known

    def learn(self, user: str, session_id: str, trace: bytes) -> None:
        features = np.frombuffer(trace, np.uint64)
        roomy = engram.without(self.population.get(user), _NO_SESSIONS, len(features))
        self.population.put(user, engram.add(roomy, hash_of(session_id), features))
        self._changed[user] = None

    def unlearn(self, user: str, session_id: str) -> bool:
        before = self.population.get(user)
        after = engram.without(before, np.array([hash_of(session_id)], np.uint32), 0)
        if after[0] == before[0]:
            return False
        self.population.put(user, after)
        self._changed[user] = None
        return True

    def drain(self) -> dict[str, bytes | None]:
        changed, self._changed = self._changed, {}
        return {user: known.tobytes() if (known := self.population.get(user))[0] else None for user in changed}

    def mirror(self, user: str, blob: bytes | None) -> None:
        known = engram.EMPTY if blob is None else np.frombuffer(blob, np.uint32, len(blob) // 4).copy()
        if not engram.is_whole(known):
            raise ClickprintError("A stored memory is damaged, or was made by another method. Restore the store.")
        self.population.put(user, known)
        self._changed.pop(user, None)

    def tune(self, recall: Recall) -> None:
        if isinstance(recall, Reading) and recall.claimed is not None:
            self._fusion.teach(recall.units, recall.voters, recall.claimed)

    def calibration(self) -> bytes:
        return self._edition + self._fusion.output.tobytes()

    def restore(self, calibration: bytes) -> None:
        """What was learned on top of other shipped weights does not fit these, and is left out."""
        if calibration.startswith(self._edition):
            self._fusion.output[:] = np.frombuffer(calibration.removeprefix(self._edition), np.float32)

    def _energies(self, trace: Trace, addresses: Integers, voters: int, held_by: Floats) -> Floats:
        out, now = np.zeros((len(self._fusion.mean), len(addresses)), np.float32), trace.item(0) & 0xFFFFFFFF
        pulls, totals = fade(now, addresses, (len(out) - FIRST_VIEW) // PER_VIEW, out)
        overlaps, norm = read_hebbian(trace, addresses, voters, len(self.population.names), held_by, pulls, totals, out)
        read_dense(now, addresses, overlaps, norm, pulls, out)
        return out

    def _candidates(self, rows: Sequence[int], logits: Floats) -> list[Candidate]:
        names, best = self.population.names, logits.argsort()[: -CANDIDATES - 1 : -1]
        total = log_total(logits, -1)
        return [Candidate(names[rows[at]], math.exp(min(logits.item(at) - total, 0))) for at in best.tolist()]
