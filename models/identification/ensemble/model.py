"""The default model: an ensemble of Hopfield memories, fused by networks that are fitted on the deployment itself.

Theory of operation
-------------------

    features  a session -> sets of hashed features: hosts, sections, items, devices, order and pace
    index     -> how common each is, and a shortlist of users
    memories  -> sums for the session and each of their histories: Hebbian, dense and associative
    scoring   -> signals; from those each user's log-odds against "nobody", and for a claim those of an intruder

`scoring/reading.py` does all but the first in one compiled call. Some claimed sessions are kept as examples, on which
`training` fits new weights.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from heapq import heappop, heappush
from threading import Lock

import numpy as np

from clickprint.models.identification.base import Probe, Scores, UserModel
from clickprint.models.identification.ensemble.features import history as histories
from clickprint.models.identification.ensemble.features.history import History
from clickprint.models.identification.ensemble.features.views import (
    BROWSER,
    DEVICE_SALT,
    VIEWS,
    device_features,
    features_of,
    hash_of,
    key_of,
    offset_of,
    page_key,
)
from clickprint.models.identification.ensemble.index import population
from clickprint.models.identification.ensemble.memories.changes import on_own_device
from clickprint.models.identification.ensemble.params import CLAIMS, PARAMS
from clickprint.models.identification.ensemble.scoring import hypotheses, similar
from clickprint.models.identification.ensemble.scoring.attribution import EnsembleScores
from clickprint.models.identification.ensemble.scoring.reading import NO_ROW, USUAL_SIZE, Request, read
from clickprint.models.identification.ensemble.training.examples import DECOYS, LINKS
from clickprint.models.identification.ensemble.training.sampling import example_of
from clickprint.models.identification.ensemble.training.trainer import Job, Trainer
from clickprint.models.identification.ensemble.weights import (
    OtherSignals,
    Weights,
    decode_weights,
    encode_weights,
    shipped_weights,
)
from clickprint.models.identification.records import Candidate, Locate, ModelStatus
from clickprint.models.records import Ruling, Session
from clickprint.models.time import MINUTE, Calendar

_DEVICE_KINDS = {
    list(VIEWS).index(view): "user_agent" if view == "browser" else view
    for view in ("client", "network", "provider", "country", "browser")
}
_BROWSERS = offset_of("sizes") + BROWSER


class Ensemble(UserModel):
    """`gap` is the session gap, and `shortlist` a fixed size for the shortlist.

    `submit` is given each fit that is due: by default it runs it there and then.
    """

    def __init__(
        self,
        calendar: Calendar,
        gap: int = 30 * MINUTE,
        weights: Weights | None = None,
        locate: Locate | None = None,
        shortlist: int = USUAL_SIZE,
    ) -> None:
        self.trainer, self.shortlist = Trainer(), shortlist
        self.submit: Callable[[Job], object] = lambda job: self.adopt(job.run())
        self._calendar, self._gap, self._locate = calendar, -(-gap // MINUTE), locate
        self._start = weights or shipped_weights()
        self._verifier, self._weights_changed = hypotheses.Verifier.of(self._start), False
        self._population, self._lock = population.empty_population(), Lock()
        self._rows: dict[str, int] = {}
        self._names: list[str] = []  # By row.
        self._free_rows: list[int] = []
        self._changed: dict[str, None] = {}

    @property
    def weights(self) -> Weights:
        return self._verifier.weights

    @property
    def status(self) -> ModelStatus:
        return self.weights.status

    def adopt(self, weights: Weights | None) -> None:
        """Score with a fit's weights from now on, if it gave any."""
        if weights:
            self._verifier, self._weights_changed = hypotheses.Verifier.of(weights), True

    def features(self, session: Session) -> bytes:
        return features_of(session, self._calendar, self._locate)

    def score(self, probe: Probe) -> EnsembleScores:
        verifier, names = self._verifier, self._names
        chains = hypotheses.chains(probe.suspects) if probe.suspects else []
        with self._lock:
            row = NO_ROW if probe.claimed is None else self._rows.get(probe.claimed, NO_ROW)
            request = Request(
                probe.features,
                self._gap,
                0 if probe.rough else self.shortlist,
                row,
                histories.features_in(probe.history) if probe.history and row == NO_ROW else b"",
                probe.provisional,
                b"".join([suspect.features for chain in chains for suspect in chain]),
                bytes(map(len, chains)),
                bool(chains) and chains[-1][0].confirmed,
                probe.concurrent,
                probe.travelled,
                NO_ROW,
                DECOYS * probe.example,
                LINKS * probe.example,
            )
            reading = read(self._population, verifier.networks, request)
            candidates = [Candidate(names[best], probability) for best, probability in reading.best]
        scores = EnsembleScores(candidates, reading.features.tobytes(), verifier=verifier, reading=reading)
        scores.mixed = probe.features[_BROWSERS] > 1 or reading.contested > CLAIMS.contested
        if ratios := reading.ratios:
            scores.own_device = on_own_device(scores.features)
            scores.log_priors = hypotheses.log_priors(chains, scores.features)
            scores.confirmed = request.confirmed
            # A confirmed intruder may come back after any pause.
            scores.haste = max(reading.haste, 0.0) if request.confirmed else reading.haste
            scores.logit, scores.ratio = hypotheses.summed(ratios, scores.log_priors), ratios[0]
            scores.follows = hypotheses.followed(chains, ratios, scores.log_priors) if chains else ()
            if probe.example:
                self._add_example(scores, request)
        return scores

    def similar(self, user: str, history: bytes | None = None) -> list[Candidate]:
        own, network, namings = self._history(user, history), similar.timeless_namer(self.weights), []
        for features in similar.probes(own):
            with self._lock:
                absent = self._rows.get(user, NO_ROW)
                request = Request(features, self._gap, similar.SHORTLIST, absent=absent, timeless=True)
                reading = read(self._population, self._verifier.networks, request)
                found = similar.named(reading, network, len(self._rows))
                namings.append({self._names[row]: probability for row, probability in found})
        return [Candidate(*account) for account in similar.pooled(namings)]

    def likeness(self, features: bytes, others: Sequence[bytes]) -> float:
        given = b"".join(others[-PARAMS.most_sessions :])
        with self._lock:
            reading = read(self._population, self._verifier.networks, Request(features, self._gap, 0, given=given))
        return hypotheses.linked(self.weights, reading.signals[-1:]) if reading.claim else 0.0

    def learn(self, user: str, session_id: str, features: bytes) -> None:
        with self._lock:
            population.add_session(self._population, self._row(user), features)
        self._changed[user] = None

    def unlearn(self, user: str, session_id: str) -> bytes | None:
        with self._lock:
            removed = population.remove_session(self._population, self._rows.get(user, NO_ROW), hash_of(session_id))
        if not len(removed[0]):
            return None
        if not len(self._history(user)[0]):
            self.load(user, None)
        self._changed[user] = None
        return histories.pack(*removed).tobytes()

    def drain(self) -> dict[str, bytes | None]:
        changed, self._changed = self._changed, {}
        return {user: histories.encode(self._history(user)) if user in self._rows else None for user in changed}

    def load(self, user: str, blob: bytes | None) -> None:
        loaded = histories.unpack(b"") if blob is None else histories.decode(blob)
        self._changed.pop(user, None)
        with self._lock:
            if blob is not None:
                population.replace_history(self._population, self._row(user), *loaded)
            elif (row := self._rows.pop(user, None)) is not None:
                population.replace_history(self._population, row, *loaded)
                self._names[row] = ""
                heappush(self._free_rows, row)

    def drain_weights(self) -> bytes | None:
        changed, self._weights_changed = self._weights_changed, False
        return encode_weights(self.weights) if changed else None

    def load_weights(self, blob: bytes) -> None:
        """Weights that a release with other signals fitted are left out, and the deployment fits new ones."""
        with suppress(OtherSignals):
            self._verifier, self._weights_changed = hypotheses.Verifier.of(decode_weights(blob)), False

    def familiar(self, user: str, pages: Sequence[str], history: bytes | None = None) -> list[bool]:
        """The pages must be distinct."""
        keys = np.fromiter(map(page_key, pages), np.uint32, len(pages))
        return [not new for new in histories.first_seen(self._history(user, history)[1], keys).tolist()]

    def new_devices(self, user: str, session: Session, history: bytes | None = None) -> set[str]:
        if not (shown := [one for one in device_features(session, self._locate) if one[0] in _DEVICE_KINDS]):
            return set()
        sessions, keys = self._history(user, history)
        new = histories.first_seen(keys, np.array([key_of(value, DEVICE_SALT) for _, value in shown], np.uint32))
        return {
            _DEVICE_KINDS[view]
            for (view, _), is_new in zip(shown, new.tolist(), strict=True)
            if is_new and sessions["sizes"][:, view].any()
        }

    def wants_example(self, session: Session, daily: float) -> bool:
        return session.user in self._rows and self.trainer.wants(session.id, daily)

    def observe(self, session: Session, scores: Scores, trusted: bool) -> None:
        if isinstance(scores, EnsembleScores) and (example := scores.example) and len(self._rows) > 1:
            example.time, example.label = session.end, "user" if trusted else None
            self.trainer.add(session.id, example)
            if job := self.trainer.take_job(self.weights, self._start):
                self.submit(job)

    def label(self, session_id: str, ruling: Ruling) -> None:
        self.trainer.label(session_id, ruling)

    def _row(self, user: str) -> int:
        """A new user gets the lowest row that is free."""
        if (row := self._rows.get(user)) is None:
            row = self._rows[user] = heappop(self._free_rows) if self._free_rows else len(self._names)
            self._names[row : row + 1] = [user]
        return row

    def _history(self, user: str, stored: bytes | None = None) -> History:
        with self._lock:
            if user in self._rows or not stored:
                return population.history_at(self._population, self._rows.get(user, NO_ROW))
        return histories.decode(stored)

    def _add_example(self, scores: EnsembleScores, request: Request) -> None:
        """Every other one is scored again as if its user had never enrolled."""
        alone = None
        if request.features[0] % 2:
            again = Request(request.features, request.gap, request.size, absent=request.owner, decoys=DECOYS)
            with self._lock:
                alone = read(self._population, scores.verifier.networks, again)
            scores.stranger = alone.best[0][1] if alone.best else 0.0
        scores.example = example_of(scores.reading, alone, request.owner, len(self._rows))
