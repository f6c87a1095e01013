"""The default model: an ensemble of Hopfield memories, fused by networks that are fitted on the deployment itself.

Theory of operation
-------------------

    views       a session -> sets of hashed features: hosts, sections, items, devices, order and pace
    index       -> the users to score: all, or a shortlist
    memories    -> sums for each pair of the session and a history: Hebbian, dense and associative
    signals     -> a matrix with a row for each signal and a column for each pair
    fusion      -> each user's log-odds against "nobody", and so the candidates
    hypotheses  -> for a claim, the log-odds of an intruder

Each step takes a batch of sessions. Claimed sessions are kept as examples, on which `trainer` fits new weights.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from clickprint.models.identification.base import CANDIDATES, Probe, Scores, UserModel
from clickprint.models.identification.ensemble import history, hypotheses
from clickprint.models.identification.ensemble.attribution import EnsembleScores
from clickprint.models.identification.ensemble.batch import Batch
from clickprint.models.identification.ensemble.compiled import Floats
from clickprint.models.identification.ensemble.examples import NOBODY, Cohort, make_example
from clickprint.models.identification.ensemble.index import SCORED_WHOLE, UserIndex
from clickprint.models.identification.ensemble.trainer import Job, Trainer
from clickprint.models.identification.ensemble.views import (
    BROWSER,
    CLIENT,
    DEVICE_SALT,
    NETWORK,
    device_features,
    features_of,
    hash_of,
    key_of,
    page_key,
    unpack,
)
from clickprint.models.identification.ensemble.weights import (
    OtherSignals,
    Weights,
    decode_weights,
    encode_weights,
    shipped_weights,
)
from clickprint.models.identification.records import Candidate
from clickprint.models.records import Ruling, Session
from clickprint.models.time import MINUTE, Calendar

_DEVICE_KINDS = {CLIENT: "client", NETWORK: "network", BROWSER: "user_agent"}


class Ensemble(UserModel):
    """`gap` is the session gap. `submit` is given each fit that is due: by default it runs it there and then."""

    def __init__(
        self,
        calendar: Calendar,
        gap: int = 30 * MINUTE,
        weights: Weights | None = None,
        scored_whole: int = SCORED_WHOLE,
    ) -> None:
        self.index, self.trainer = UserIndex(scored_whole), Trainer()
        self.submit: Callable[[Job], object] = lambda job: self.adopt(job.run())
        self._calendar, self._gap_minutes = calendar, -(-gap // MINUTE)
        self._weights_changed = False
        self._use(weights or shipped_weights())
        self._changed: dict[str, None] = {}

    @property
    def weights(self) -> Weights:
        return self._verifier.weights

    def adopt(self, weights: Weights | None) -> None:
        """Score with a fit's weights from now on, if it gave any."""
        if weights:
            self._use(weights, changed=True)

    def features(self, sessions: Sequence[Session]) -> list[bytes]:
        return features_of(sessions, self._calendar)

    def score(self, probes: Sequence[Probe]) -> list[EnsembleScores]:
        scores = [EnsembleScores([], probe.features, verifier=self._verifier) for probe in probes]
        if not (self.index.names and probes):
            return scores
        batch = Batch(self.index, probes, self._gap_minutes)
        records, size = batch.sessions.tobytes(), batch.sessions.itemsize
        for at, one in enumerate(scores):
            one.features = records[at * size : at * size + size] + one.features[size:]  # With its traits.
        logits = self.weights.fusion(batch.signals)[batch.columns]
        self._name(batch, logits, scores)
        self._verify(batch, scores)
        for claim in batch.claims:
            if probes[claim.probe].example:
                lines = [claim.probe] if claim.stranger is None else [claim.probe, claim.stranger]
                cohorts = [Cohort(batch.columns[line], logits[line], batch.weights[line]) for line in lines]
                links = [link for link in claim.links if batch.visible[link] and batch.visible[claim.links[0]]]
                seed = batch.sessions["id"].item(claim.probe)
                scores[claim.probe].example = make_example(batch.signals, claim.owner, cohorts, links, seed)
        return scores

    def learn(self, user: str, session_id: str, features: bytes) -> None:
        self.index.put(user, history.add(*self.index.get(user), *unpack([features])))
        self._changed[user] = None

    def unlearn(self, user: str, session_id: str) -> bytes | None:
        before = self.index.get(user)
        if not (at := np.flatnonzero(before[0]["id"] == hash_of(session_id))).size:
            return None
        self.index.put(user, history.without(*before, hash_of(session_id)))
        self._changed[user] = None
        return history.as_features(before)[at.item(0)]

    def drain(self) -> dict[str, bytes | None]:
        changed, self._changed = self._changed, {}
        return {
            user: None if self.index.row(user) is None else history.encode(self.index.get(user)) for user in changed
        }

    def load(self, user: str, blob: bytes | None) -> None:
        self.index.put(user, history.EMPTY if blob is None else history.decode(blob))
        self._changed.pop(user, None)

    def drain_weights(self) -> bytes | None:
        changed, self._weights_changed = self._weights_changed, False
        return encode_weights(self.weights) if changed else None

    def load_weights(self, blob: bytes) -> None:
        """Weights that a release with other signals fitted are left out, and the deployment fits new ones."""
        with suppress(OtherSignals):
            self._use(decode_weights(blob))

    def familiar(self, user: str, pages: Sequence[str]) -> list[bool]:
        """The pages must be distinct."""
        keys = np.fromiter(map(page_key, pages), np.uint32, len(pages))
        return [not new for new in history.first_seen(self.index.get(user)[1], keys).tolist()]

    def new_devices(self, user: str, session: Session) -> set[str]:
        if not (shown := [feature for feature in device_features(session) if feature[0] in _DEVICE_KINDS]):
            return set()
        sessions, keys = self.index.get(user)
        new = history.first_seen(keys, np.array([key_of(value, DEVICE_SALT) for _, value in shown], np.uint32))
        return {
            _DEVICE_KINDS[view]
            for (view, _), is_new in zip(shown, new, strict=True)
            if is_new and sessions["sizes"][:, view].any()
        }

    def wants_example(self, session: Session, daily: float) -> bool:
        return len(self.index.names) > 1 and self.trainer.wants(session.id, daily)

    def observe(self, session: Session, scores: Scores, trusted: bool) -> None:
        if isinstance(scores, EnsembleScores) and (example := scores.example):
            example.time, example.label = session.end, "user" if trusted else None
            self.trainer.add(session.id, example)

    def label(self, session_id: str, ruling: Ruling) -> None:
        self.trainer.label(session_id, ruling)

    def refit(self) -> None:
        if job := self.trainer.take_job(self.weights):
            self.submit(job)

    def _use(self, weights: Weights, changed: bool = False) -> None:
        self._verifier, self.status, self._weights_changed = hypotheses.Verifier(weights), weights.status, changed

    def _name(self, batch: Batch, logits: Floats, scores: Sequence[EnsembleScores]) -> None:
        """Give each session its candidates. Their probabilities leave room for nobody, and for the unscored users."""
        users = np.exp(batch.weights)
        odds = np.exp(np.minimum(logits, 60), dtype=float) * (batch.weights > NOBODY)
        shares = odds / (1 + (users * (1 + odds)).sum(axis=1, keepdims=True))
        best, lines = np.argsort(-shares, axis=1, kind="stable")[:, :CANDIDATES], np.arange(len(shares))[:, None]
        names, best_shares = self.index.names, shares[lines, best].tolist()
        for one, rows, its_shares in zip(scores, batch.rows[lines, best].tolist(), best_shares, strict=False):
            one.candidates = [
                Candidate(names[row], share) for row, share in zip(rows, its_shares, strict=True) if share
            ]
        for claim in batch.claims:
            if claim.stranger is not None:
                scores[claim.probe].stranger = best_shares[claim.stranger][0]

    def _verify(self, batch: Batch, scores: Sequence[EnsembleScores]) -> None:
        """Give each claim its logit: the summed odds of every hypothesis in which the session is not the owner's."""
        claims, signals = batch.claims, batch.signals
        chain_columns = [claim.first_chain + at for claim in claims for at in range(2 * len(claim.chains))]
        claim_of_chain = [at for at, claim in enumerate(claims) for _ in claim.chains]
        owners, chains = signals[:, [claim.owner for claim in claims]], signals[:, chain_columns]
        by_access, chain = self._verifier.ratios(owners, chains, claim_of_chain), 0
        # A chain pays for its way of access once, with its latest session, so a suspect keeps its best ratio.
        ratios, best = hypotheses.over_access(by_access).tolist(), by_access.max(axis=0).tolist()
        for at, claim in enumerate(claims):
            one, following = scores[claim.probe], chain + len(claim.chains)
            one.log_priors = hypotheses.log_priors(claim.chains)
            one.signals = (
                np.hstack((owners[:, at : at + 1], chains[:, 2 * chain : 2 * following]))
                if claim.chains
                else owners[:, at : at + 1]
            )
            its_ratios = [ratios[at], *ratios[len(claims) + chain : len(claims) + following]]
            logits = [prior + ratio for prior, ratio in zip(one.log_priors, its_ratios, strict=True)]
            top, chain = max(logits), following
            one.logit = top + math.log(sum([math.exp(logit - top) for logit in logits]))
            one.ratio = best[at]
            linked = [(logits[nth], nth - 1) for nth in range(1, len(logits)) if its_ratios[nth] > its_ratios[0]]
            if linked:
                one.follows = tuple([suspect.id for suspect in claim.chains[max(linked)[1]]])
