"""Is a session its claimed user's? Rival accounts of what happened, each weighed against "it is the owner's".

One account is that an intruder has just arrived. Each of the others is that the person behind a recent doubtful
session is back. For that one, the doubtful sessions are taken out of the owner's memory, so that they cannot vouch
for the new one, and make a memory of their own, which the new one may resemble.
"""

import math
from collections.abc import Sequence
from operator import itemgetter

import numpy as np
from msgspec import Struct

from clickprint.models.identification.base import Suspect
from clickprint.models.identification.ensemble import engram
from clickprint.models.identification.ensemble.energies import ENERGIES
from clickprint.models.identification.ensemble.native import Floats, Words
from clickprint.models.identification.ensemble.population import hash_of

_OF_OWNER = ("size", "explores", "new", "population", "idle", "places.odds", "leads.odds", "steps.odds")
_OF_SUSPECT = ("idle", "hour", "week", "places.personal")
INPUTS = (
    "owner",  # The fusion's log-odds for the owner, without the suspects.
    "others",  # The same for all other users and nobody, together.
    *(f"owner.{name}" for name in _OF_OWNER),
    "returning",  # 1 or 0. The rest are 0 for a new arrival.
    "suspect",  # The fusion's log-odds for the suspects' memory.
    "latest.owner",  # What "owner" and "suspect" were for the latest of them,
    "latest.suspect",
    "earlier.owner",  # and "owner" summed over the others.
    "chain",  # Their number. Their doubts are no input, since doubt would then feed on itself.
    *(f"suspect.{name}" for name in _OF_SUSPECT),
)
OWNER, OTHERS, SUSPECT = map(INPUTS.index, ("owner", "others", "suspect"))

_OWNER_ROWS, _SUSPECT_ROWS = (itemgetter(*map(ENERGIES.index, names)) for names in (_OF_OWNER, _OF_SUSPECT))
_ARRIVAL = (0.0,) * (6 + len(_OF_SUSPECT))
_FOREIGNNESS = slice(INPUTS.index("owner.size"), INPUTS.index("owner.new") + 1)
_OUTSIDER_NEW, _STEADINESS, _COUNTED = 0.97, 6, 3
_RETURNS = 2
_CHAIN = 3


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


def foreignness(accounts: Floats) -> list[float]:
    """What to add to each account's log-odds when nearly every place in the session is new to a user of set habits.

    Training has few such sessions, so the verifier is timid about them. This is the log-ratio of two chances of so many
    new places, an outsider's and the owner's (beta-binomial about their own rate), less what the verifier has counted.
    """
    added = []
    for size, explores, share in accounts[_FOREIGNNESS].T.tolist():
        if share < 0.5:
            added.append(0.0)
            continue
        new, old = math.expm1(size) * share, math.expm1(size) * (1 - share)
        before = _STEADINESS * explores, _STEADINESS * (1 - explores)
        owner = _log_beta(before[0] + new, before[1] + old) - _log_beta(*before)
        added.append(max(new * math.log(_OUTSIDER_NEW) + old * math.log(1 - _OUTSIDER_NEW) - owner - _COUNTED, 0))
    return added


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def inputs(accounts: Sequence[Return], energies: Floats, logits: Floats, others: float) -> Floats:
    """A column for each account, from those of the claimed user and then of each return's owner and suspect."""
    found, odds = energies.T.tolist(), logits.tolist()
    columns = [(odds[0], others, *_OWNER_ROWS(found[0]), *_ARRIVAL)]
    for at, account in zip(range(1, len(odds), 2), accounts, strict=True):
        *earlier, latest = account.chain
        past = *latest.notes, sum([suspect.notes[0] for suspect in earlier]), len(account.chain)
        suspect = 1, odds[at + 1], *past, *_SUSPECT_ROWS(found[at + 1])
        columns.append((odds[at], others, *_OWNER_ROWS(found[at]), *suspect))
    return np.array(columns, np.float32).T.copy()
