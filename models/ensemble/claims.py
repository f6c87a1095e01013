"""Is a session its claimed user's? Rival accounts of what happened, each weighed against "it is the owner's".

One account is that an intruder has just arrived. Each of the others is that the person behind a recent doubtful
session is back. For that one, the doubtful sessions are taken out of the owner's memory, so that they cannot vouch
for the new one, and make a memory of their own, which the new one may resemble.
"""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from clickprint.models.ensemble import engram
from clickprint.models.ensemble.energies import IDLE, SIZE
from clickprint.models.ensemble.native import Floats, Words
from clickprint.models.ensemble.population import hash_of
from clickprint.models.memory import Suspect

INPUTS = (
    "owner",  # The fusion's log-odds for the owner, without the suspects,
    "claimed",  # and with them.
    "others",  # The same for all other users and nobody, together.
    "size",
    "idle",
    "returning",  # 1 or 0. The rest are 0 for a new arrival.
    "suspect",  # The fusion's log-odds for the suspects' memory.
    "doubt",
    "chain",  # The number of suspects,
    "gap",  # and the time since the latest.
)
OWNER, CLAIMED, OTHERS = range(3)
_RETURNS = 2
_CHAIN = 4


class Return(Struct):
    """The account in which the person behind `chain` is back."""

    chain: list[Suspect]
    owner: Words
    suspect: Words


def returns(claimed: Words, suspects: Sequence[Suspect]) -> list[Return]:
    """One for each of the most doubtful suspects."""
    accounts = []
    for last in sorted(suspects, key=lambda suspect: -suspect.doubt)[:_RETURNS]:
        chain = [*(suspect for suspect in suspects if suspect.id in last.follows), last][-_CHAIN:]
        theirs = engram.EMPTY
        for suspect in chain:
            theirs = engram.add(theirs, 0, np.frombuffer(suspect.trace, np.uint64))
        owner = engram.without(claimed, np.array([hash_of(suspect.id) for suspect in chain], np.uint32), 0)
        accounts.append(Return(chain, owner, theirs))
    return accounts


def inputs(accounts: list[Return], energies: Floats, logits: list[float], others: float) -> Floats:
    """A column for each account. Energies and logits are the claimed user's, then each return's owner and suspect."""
    claimed, size, idle = logits[0], energies[SIZE, 0], energies[IDLE]
    columns = [(claimed, claimed, others, size, idle[0], 0, 0, 0, 0, 0)]
    for at, account in zip(range(1, len(logits), 2), accounts, strict=True):
        doubt, chain = min(account.chain[-1].doubt, 6), math.log(len(account.chain))
        columns.append((logits[at], claimed, others, size, idle[at], 1, logits[at + 1], doubt, chain, idle[at + 1]))
    return np.array(columns, np.float32).T.copy()
