"""Reads every memory for a batch of sessions."""

import numpy as np

from clickprint.models.identification.ensemble.associative import read_associative
from clickprint.models.identification.ensemble.compiled import Floats, Integers, Keys, Records, compiled, f32, i64
from clickprint.models.identification.ensemble.dense import read_dense
from clickprint.models.identification.ensemble.hebbian import read_hebbian
from clickprint.models.identification.ensemble.history import History, first_seen, size_of, without
from clickprint.models.identification.ensemble.scan import STORED, Matches, query_of, scan
from clickprint.models.identification.ensemble.traits import compare_traits, measure_traits

# A further history to score for one session of a batch. If `row` is a user's, it is their latest `sessions`, without
# those whose ids have the hashes in `omitted`. Otherwise it is the next so many of the loose sessions.
EXTRA = np.dtype([("session", np.int64), ("row", np.int64), ("sessions", np.int64), ("omitted", np.uint32, 2)])
LOOSE = NO_ROW = -1


@compiled
def read_memories(
    sessions: Records,
    keys: Keys,
    gap: int,
    users: list[History],
    rows: Integers,
    absent: Integers,
    holders: Floats,
    extras: Records,
    loose: History,
    by_view: Records,
    sums: Records,
) -> None:
    """Fill in the sums for each of the first session's `rows`, then for each of its `extras`, and so on.

    The user in a session's `absent` row is taken never to have enrolled.
    It also writes each session's traits into its record.
    """
    cohort = rows.shape[1]
    first_key = column = extra = loose_session = loose_key = 0
    for number in range(len(sessions)):
        histories = [_part(loose, 0, 0, 0) if row == absent[number] else users[row] for row in rows[number]]
        while extra < len(extras) and extras[extra].session == number:
            row, count, omitted, extra = extras[extra].row, extras[extra].sessions, extras[extra].omitted, extra + 1
            if row == LOOSE:
                histories.append(_part(loose, loose_session, loose_key, count))
                loose_session, loose_key = loose_session + count, loose_key + len(histories[-1][1])
            else:
                skipped = max(len(users[row][0]) - count, 0)
                history = _part(users[row], skipped, len(_part(users[row], 0, 0, skipped)[1]), count)
                for session_id in omitted:
                    history = without(history[0], history[1], session_id)
                histories.append(history)

        last_key = first_key + size_of(sessions, number)
        query = query_of(sessions[number : number + 1], keys[first_key:last_key], gap)
        features, most_sessions, most_keys = last_key - first_key, 1, 1
        for its_sessions, its_keys in histories:
            most_sessions, most_keys = most_sessions + len(its_sessions), most_keys + len(its_keys)
        counts = np.zeros((features, len(histories), 4), f32)
        found = np.empty(most_keys, np.uint16), np.empty(most_sessions, STORED)
        matches = Matches(counts, np.zeros(features, f32), np.zeros(features, f32), *found)
        matches.stored[0].end, stored = 0, i64(1)
        own, its_holders = slice(column, column + len(histories)), holders[first_key:last_key]
        if absent[number] != NO_ROW:
            lacking = first_seen(users[absent[number]][1], keys[first_key:last_key])
            for feature in range(features):
                its_holders[feature] = max(its_holders[feature] - (not lacking[feature]), 0)
        views, totals = by_view[own], sums[own]
        for at, (its_sessions, its_keys) in enumerate(histories):
            stored = scan(query, its_sessions, its_keys, at, at < cohort, matches, stored, views, totals)

        read_hebbian(query, matches, its_holders, cohort, len(users), views, totals)
        read_dense(query, matches, stored, cohort, views, totals)
        read_associative(query, histories, matches, cohort, totals)
        measure_traits(query, matches, its_holders, cohort, sessions[number].traits)
        compare_traits(query.blind, sessions[number].traits, histories, cohort, totals)
        first_key, column = last_key, column + len(histories)


@compiled
def _part(history: History, first: int, first_key: int, count: int) -> History:
    """Up to `count` sessions from the `first` on, whose keys begin at `first_key`."""
    sessions, size = history[0][first : first + count], 0
    for at in range(len(sessions)):
        size += size_of(sessions, at)
    return sessions, history[1][first_key : first_key + size]
