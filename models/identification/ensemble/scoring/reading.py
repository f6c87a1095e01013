"""Scores one session in one compiled call: picks the histories, reads the memories and applies the networks."""

from typing import NamedTuple

import numpy as np

from clickprint.models.identification.ensemble.compiled import Floats, Integers, Keys, Records, compiled, f32, i64
from clickprint.models.identification.ensemble.features import history
from clickprint.models.identification.ensemble.features.history import History
from clickprint.models.identification.ensemble.features.views import FACTOR_COUNT
from clickprint.models.identification.ensemble.index.background import background_of
from clickprint.models.identification.ensemble.index.population import Population, history_at
from clickprint.models.identification.ensemble.index.shortlist import drawn, place_in, shortlist, shortlist_size
from clickprint.models.identification.ensemble.memories.changes import change_ratios, measure_change
from clickprint.models.identification.ensemble.memories.read import read_memories
from clickprint.models.identification.ensemble.memories.scan import query_of
from clickprint.models.identification.ensemble.scoring.haste import haste
from clickprint.models.identification.ensemble.scoring.hypotheses import claim_ratios
from clickprint.models.identification.ensemble.scoring.naming import candidates, contested
from clickprint.models.identification.ensemble.scoring.network import Network, log_odds
from clickprint.models.identification.ensemble.scoring.signals import signals_of

NO_ROW = USUAL_SIZE = -1
UNSEEN = -1000.0


class Request(NamedTuple):
    """A session, and what to score it against beside its shortlist."""

    features: bytes
    gap: int  # In minutes.
    size: int = USUAL_SIZE  # Of the shortlist.
    owner: int = NO_ROW  # The claimed user's row,
    given: bytes = b""  # or the features of their sessions if they have none.
    provisional: bytes = b""  # The features of more sessions that count as theirs, for the claim alone.
    suspects: bytes = b""  # The features of each chain's suspects,
    chains: bytes = b""  # and a byte for the length of each chain.
    confirmed: bool = False  # Whether the last chain is a confirmed intruder's.
    concurrent: bool = False
    travelled: bool = False
    absent: int = NO_ROW  # A user who is taken never to have enrolled.
    decoys: int = 0  # For an example: more users, drawn at random,
    links: int = 0  # and the latest sessions of the claimed user and of others, this many in all.
    timeless: bool = False  # Whether a dormant user is as likely to be listed as an active one.


class Reading(NamedTuple):
    """`signals` has a row for each history: the shortlist, the decoys, the claim's, and last the links.

    The claim's are the claimed user's, and then two for each chain: its own, and the user's without it. There are none
    if the user has no session to compare.
    """

    features: Keys  # With the traits and the changes that were measured.
    best: list[tuple[int, float]]  # As `candidates` gives them,
    contested: float  # and as `contested` does.
    signals: Floats
    logits: Floats  # The fusion's log-odds for each history, or UNSEEN where no session could be compared.
    rows: Integers  # In the population, of the shortlist and the decoys.
    listed: int
    claim: int  # The number of the claim's rows.
    changes: Floats  # As `change_ratios` gives them,
    ratios: list[float]  # as `claim_ratios` does,
    haste: float  # and as `haste` does.


@compiled
def read(population: Population, networks: list[Network], request: Request) -> Reading:
    """It changes nothing. `networks` are as a `Verifier` has them."""
    session, keys = history.unpack(request.features)
    query, background = query_of(session, keys, request.gap), background_of(population, keys, request.absent)
    size, seed = shortlist_size(population) if request.size == USUAL_SIZE else request.size, i64(session[0].id)
    listed = shortlist(population, query, background, size, request.absent, request.timeless)
    decoys = drawn(population, request.decoys, seed, listed, max(request.owner, request.absent))
    rows = np.empty(len(listed) + len(decoys), np.int64)
    for at in range(len(rows)):
        rows[at] = listed[at] if at < len(listed) else decoys[at - len(listed)]
    histories = [population.histories[row] for row in rows]

    owner = history_at(population, request.owner) if request.owner != NO_ROW else history.unpack(request.given)
    as_listed = -1 if len(request.provisional) else place_in(listed, request.owner)
    if len(owner[0]):
        owner = _with_sessions(owner, request.provisional) if len(request.provisional) else owner
        # A listed history is read once. In its place among the claim's goes an empty one, whose sums are then copied.
        histories.append(owner if as_listed < 0 else (owner[0][:0], owner[1][:0]))
        _add_chains(histories, owner, request)
    claim = len(histories) - len(rows)
    if claim and request.links:
        others = drawn(population, request.links - 1, seed + 1, rows[:0], request.owner)
        for at in range(len(others) + 1):
            sessions, its_keys = population.histories[others[at - 1]] if at else owner
            latest = max(len(sessions) - 1 - seed // 2 % 5 // 3, 0)
            histories.append(history.part(sessions, its_keys, latest, len(sessions)))

    by_view, sums, counts = read_memories(
        query, background, histories, len(listed), session[0].traits, population.traits
    )
    changes, own = np.zeros((2, FACTOR_COUNT), f32), len(rows)
    if claim:
        _copy_sums(by_view, sums, as_listed, own)
        for at in range(own, own + claim):  # A stored session that overlaps this one may be another part of it.
            sums[at].concurrent = request.concurrent
        claim *= sums[own].sessions > 0
    if claim:
        measure_change(by_view[own], sums[own], request.travelled, session)
        changes = change_ratios(population.changes, owner[0], session[0], by_view[own])

    signals = signals_of(by_view, sums)
    logits = log_odds(networks[0], signals)
    for at in range(len(logits)):
        logits[at] = logits[at] if sums[at].sessions else UNSEEN
    best = candidates(listed, logits[: len(listed)], background.users)
    ratios = claim_ratios(networks, signals[own : own + claim], changes, request.confirmed)
    rivalry, features = contested(query, counts, background, logits[: len(listed)]), history.pack(session, keys)
    sooner = haste(query, owner[0])
    return Reading(features, best, rivalry, signals, logits, rows, len(listed), claim, changes, ratios, sooner)


@compiled
def _with_sessions(owner: History, features: bytes) -> History:
    sessions, keys = history.unpack(features)
    for at in range(len(sessions)):
        session, its_keys = history.part(sessions, keys, at, at + 1)
        owner = history.add(owner[0], owner[1], session, its_keys)[0]
    return owner


@compiled
def _add_chains(histories: list[History], owner: History, request: Request) -> None:
    suspects, their_keys = history.unpack(request.suspects)
    first = i64(0)
    for at in range(len(request.chains)):
        chain, keys = history.part(suspects, their_keys, first, first + request.chains[at])
        rest, first = owner, first + request.chains[at]
        for suspect in chain:
            rest = history.without(rest[0], rest[1], i64(suspect.id))
        histories.append((chain, keys))
        histories.append(rest)


@compiled
def _copy_sums(by_view: Records, sums: Records, source: int, target: int) -> None:
    if source >= 0:
        sums[target] = sums[source]
        for view in range(by_view.shape[1]):
            by_view[target, view] = by_view[source, view]
