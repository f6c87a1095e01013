"""Changes of device as evidence, weighed by how often this user and this population make them.

A claimed session is compared with its user's history in five *factors*, and its record keeps the result. The owner's
chance of each factor's value comes from their own recent sessions, drawn towards that of all accounts of about the same
age, which in turn starts from a prior. So it needs no fitting, and works from an account's second session. See Freeman
et al., "Who Are You? A Statistical Approach to Measuring User Authenticity" (2016).
"""

import math

import numpy as np

from clickprint.models.identification.ensemble.compiled import Floats, Integers, Records, borrowing, compiled, f32, i64
from clickprint.models.identification.ensemble.features.views import (
    BROWSER,
    CLIENT,
    COUNTRY,
    FACTOR_COUNT,
    NETWORK,
    PROVIDER,
    keys_in,
    offset_of,
)
from clickprint.models.identification.ensemble.memories.sums import HistorySums, compared
from clickprint.models.identification.ensemble.params import CLAIMS, TRAINING

# The factors. DISTANCE is how far off a new network is. SWITCH is whether what is new came in the middle of a session.
OF_CLIENT, OF_BROWSER, OF_NETWORK, DISTANCE, SWITCH = range(FACTOR_COUNT)
UNSHOWN, SAME, CHANGED, NEW_COUNTRY, IMPOSSIBLE = range(5)  # Their values. A CHANGED distance is a new provider.
_VIEWS = np.array([CLIENT, BROWSER, NETWORK])
_FIRST = offset_of("change")

_AGES = 5  # Accounts with 1, 2, up to 4, up to 8, and more sessions.
COUNTS_SHAPE = _AGES, FACTOR_COUNT, 3, IMPOSSIBLE + 1  # The third is the context.


def _chances(*changes: float) -> list[float]:
    """Those of each value, from those of the values past SAME."""
    return [1, 1 - sum(changes), *changes, *[1] * (IMPOSSIBLE - SAME - len(changes))]


# The owner's chances before any traffic, by age, factor and context. A young account has shown few of its devices.
_PRIOR = np.array(
    [
        [
            [_chances(client)] * 3,
            [_chances(client / 2), _chances(0.003), _chances(0.7)],  # The client is unshown, the same or new.
            [_chances(0.2 + client / 4), _chances(0.3 + client / 4), _chances(0.5 + client / 2)],  # So many are new.
            [_chances(0.3, 0.04, 0.005)] * 3,
            [_chances(0.1), _chances(0.05), _chances(0.05)],  # The browser is the same, or new.
        ]
        for client in (0.4, 0.3, 0.2, 0.14, 0.1)
    ]
)
# However settled people have been so far, they do clear cookies and travel. No change of a factor is rarer than this.
_LEAST = np.array([0.03, 0.001, 0.12, 0.002, 0.02])
# An intruder's chances by factor: on their own device, and with a stolen cookie.
_INTRUDER = np.array(
    [
        [_chances(0.995), _chances(0.8), _chances(0.97), _chances(0.35, 0.25, 0.15), _chances(0.03)],
        [_chances(0.005), _chances(0.7), _chances(0.97), _chances(0.3, 0.2, 0.25), _chances(0.3)],
    ]
)


def on_own_device(features: bytes) -> bool:
    """Whether a scored session shows a client, a browser or a network, and none that is new to its user."""
    return max(features[_FIRST : _FIRST + len(_VIEWS)]) == SAME


def on_same_new_device(earlier: bytes, features: bytes) -> bool | None:
    """Whether a session has the client and browser that were new in an earlier one. None if neither was new."""
    new = [view for factor, view in ((OF_CLIENT, CLIENT), (OF_BROWSER, BROWSER)) if earlier[_FIRST + factor] == CHANGED]
    return all(keys_in(earlier, view) == keys_in(features, view) for view in new) if new else None


@borrowing
def measure_change(by_view: Records, sums: HistorySums, travelled: bool, session: Records) -> None:
    """Write each factor's value into a session's record, from its sums against its user's history."""
    change, several = session[0].change, False
    session[0].earlier = sums.sessions
    for factor in range(len(_VIEWS)):
        change[factor] = _value(by_view, sums, _VIEWS[factor])
        several |= change[factor] == CHANGED and session[0].sizes[_VIEWS[factor]] > 1
    change[DISTANCE] = change[SWITCH] = UNSHOWN
    if change[OF_NETWORK] == CHANGED:
        abroad = _value(by_view, sums, i64(COUNTRY)) == CHANGED
        change[DISTANCE] = IMPOSSIBLE if travelled else NEW_COUNTRY if abroad else _value(by_view, sums, i64(PROVIDER))
    if change[OF_CLIENT] != UNSHOWN and (change[OF_NETWORK] == CHANGED or change[OF_BROWSER] == CHANGED):
        change[SWITCH] = CHANGED if several else SAME


@borrowing
def count_change(counts: Integers, session: np.void, sign: int) -> None:
    """Add a stored session to the population's counts, or with a `sign` of -1 take it out."""
    change = session["change"]
    for factor in range(FACTOR_COUNT):
        if UNSHOWN < change[factor] <= IMPOSSIBLE:
            counts[_age(session["earlier"]), factor, _context(change, factor), change[factor]] += sign


@compiled
def change_ratios(counts: Integers, earlier: Records, session: np.void, by_view: Records) -> Floats:
    """For each factor, the log-ratio of an intruder's chance of its value to the owner's.

    There is a row for an intruder's own device and one for a stolen cookie. `earlier` are the user's sessions.
    """
    change, age, ratios = session["change"], _age(session["earlier"]), np.zeros((len(_INTRUDER), FACTOR_COUNT), f32)
    for factor in range(FACTOR_COUNT):
        value, context = i64(change[factor]), _context(change, factor)
        if value == UNSHOWN:
            continue
        chance = _owners_chance(counts, earlier, age, factor, context, value)
        if factor == OF_NETWORK and value == CHANGED:  # A new device makes a new network no less likely.
            chance = max(chance, _owners_chance(counts, earlier, age, factor, i64(0), value))
        if value != SAME:
            chance = max(chance, _LEAST[factor])
        # What many users have, an intruder among them may well have too.
        common = by_view[_VIEWS[factor]].common if factor < len(_VIEWS) and value == SAME else 0
        for access in range(len(_INTRUDER)):
            ratios[access, factor] = math.log(
                max(_INTRUDER[access, factor, value], TRAINING.insiders * common) / chance
            )
    return ratios


@borrowing
def _owners_chance(counts: Integers, earlier: Records, age: int, factor: int, context: int, value: int) -> float:
    alike = total = 0
    for one in earlier[-CLAIMS.recent_changes :]:
        if one.change[factor] != UNSHOWN and _context(one.change, factor) == context:
            alike, total = alike + (one.change[factor] == value), total + 1
    usual = _usual_chance(counts, age, factor, context, value)
    return (alike + CLAIMS.shared_changes * usual) / (total + CLAIMS.shared_changes)


@borrowing
def _usual_chance(counts: Integers, age: int, factor: int, context: int, value: int) -> float:
    """That of accounts of one age. Their prior follows how far all ages together have strayed from theirs."""
    seen = expected = CLAIMS.expected_changes
    for other in range(_AGES):
        seen += counts[other, factor, context, value]
        expected += counts[other, factor, context].sum() * _PRIOR[other, factor, context, value]
    everybody, prior = counts[age, factor, context], min(_PRIOR[age, factor, context, value] * seen / expected, 1.0)
    return float(everybody[value] + CLAIMS.prior_changes * prior) / float(everybody.sum() + CLAIMS.prior_changes)


@borrowing
def _value(by_view: Records, sums: HistorySums, view: int) -> int:
    if not compared(by_view[view], sums, view):
        return UNSHOWN
    return CHANGED if by_view[view].seen < by_view[view].size - 0.5 else SAME


@borrowing
def _context(change: Records, factor: int) -> int:
    """What a factor's chances depend on among the earlier factors: see `_PRIOR`."""
    client, browser = i64(change[OF_CLIENT] == CHANGED), i64(change[OF_BROWSER] == CHANGED)
    if factor == OF_BROWSER:
        return min(i64(change[OF_CLIENT]), CHANGED)
    return client + browser if factor == OF_NETWORK else browser if factor == SWITCH else 0


@compiled
def _age(sessions: int) -> int:
    age = 0
    while age < _AGES - 1 and sessions > 1 << age:
        age += 1
    return age
