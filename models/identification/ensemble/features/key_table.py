"""A hash table of a few keys, for finding them among very many.

It is so sparse that one look at a cell rules out nearly every other key. Keys are compared without their weights.
"""

from typing import NamedTuple

import numpy as np

from clickprint.models.identification.ensemble.compiled import Keys, Records, borrowing, compiled, i64, u64
from clickprint.models.identification.ensemble.features.views import WEIGHT_BITS

MOST_KEYS = 0xFFFF  # Their places fit in 16 bits.

_CELL_BITS = 13


class KeyTable(NamedTuple):
    """Keys that share a cell form a chain. A link is one more than a place in `keys`, and 0 ends the chain."""

    keys: Keys
    first: Records  # For each cell.
    following: Records  # For each key.


@compiled
def table_of(keys: Keys) -> KeyTable:
    """It takes up to `MOST_KEYS`."""
    first, following = np.zeros(1 << _CELL_BITS, np.uint16), np.empty(len(keys), np.uint16)
    for at in range(len(keys) - 1, -1, -1):
        cell = _cell_of(keys[at])
        first[cell], following[at] = at + 1, first[cell]
    return KeyTable(keys, first, following)


@borrowing
def find(table: KeyTable, key: int) -> int:
    """The first place of a key in the table's keys, or -1."""
    link = table.first[_cell_of(key)]
    while link and (table.keys[u64(link - 1)] ^ key) >> WEIGHT_BITS:
        link = table.following[u64(link - 1)]
    return i64(link) - 1


@borrowing
def sift(table: KeyTable, keys: Keys, places: Records) -> int:
    """Write, in order, the places of the `keys` that the table may have, and return their number."""
    first, count = table.first, u64(0)
    for at in range(len(keys)):
        places[count] = at  # Note every key, and move on only past a hit: a branch would often be mispredicted.
        count += u64(first[_cell_of(keys[at])] != 0)
    return i64(count)


@borrowing
def _cell_of(key: int) -> int:
    return u64(key) >> u64(32 - _CELL_BITS)
