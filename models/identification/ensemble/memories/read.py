"""Reads every memory for one session and some histories."""

import numpy as np

from clickprint.models.identification.ensemble.compiled import Floats, Integers, Records, compiled, f32, i64
from clickprint.models.identification.ensemble.features.history import History
from clickprint.models.identification.ensemble.features.views import VIEW_COUNT
from clickprint.models.identification.ensemble.index.background import Background
from clickprint.models.identification.ensemble.memories.associative import read_associative
from clickprint.models.identification.ensemble.memories.dense import read_dense
from clickprint.models.identification.ensemble.memories.hebbian import read_hebbian
from clickprint.models.identification.ensemble.memories.scan import COUNTS, STORED, TIMINGS, Matches, Query, scan
from clickprint.models.identification.ensemble.memories.sums import HISTORY_SUMS, VIEW_SUMS
from clickprint.models.identification.ensemble.memories.traits import compare_traits, measure_traits


@compiled
def read_memories(
    query: Query, background: Background, histories: list[History], listed: int, traits: Records, usual: Integers
) -> tuple[Records, Records, Floats]:
    """The sums for each history and view, the sums for each history, and the counts of `Matches`.

    The first `listed` histories are the shortlist. It writes the session's `traits`, given the population's counts of
    their values in `usual`.
    """
    by_view, sums = np.zeros((len(histories), VIEW_COUNT), VIEW_SUMS), np.zeros(len(histories), HISTORY_SUMS)
    features, most_sessions, most_keys = len(query.views), 1, 1
    for sessions, keys in histories:
        most_sessions, most_keys = most_sessions + len(sessions), most_keys + len(keys)
    counts, oldest = np.zeros((len(histories), features, COUNTS), f32), np.zeros(features, f32)
    found = np.empty(most_keys, np.uint16), np.empty(most_sessions, STORED)
    matches = Matches(counts, oldest, *found, np.empty((TIMINGS, most_sessions), f32))
    matches.stored[0].end, stored = 0, i64(1)
    for at, (sessions, keys) in enumerate(histories):
        stored = scan(query, sessions, keys, at, at < listed, matches, stored, by_view, sums)

    read_hebbian(query, matches, background, by_view, sums)
    read_dense(query, matches, background, stored, by_view)
    read_associative(query, histories, matches, background, listed, sums)
    measure_traits(query, matches, background, traits)
    compare_traits(query.blind, traits, usual, histories, sums)
    return by_view, sums, counts
