"""Is a claimed session its user's? Compare three hypotheses: owner, new intruder, returning intruder.

    odds of an intruder = P(session | anybody) / P(session | owner)
                          * (prior of a new intruder + sum over chains of (prior of their return * link))

The fusion gives the first ratio. A *chain* is one or two recent suspects that seem to be one person's, and the prior
of that person's return grows with how unlike the owner they were. `link` is P(session | that person) / P(session |
anybody). A suspect that the owner's history has learned would vouch for the session there, so for a return the
fusion's ratio is the mean of that with the chain and that without it.

An intruder may bring their own device, a stolen cookie, or sit at the owner's machine. The odds are summed over the
three, each time with the views hidden that would be the owner's.

Sessions that go only where a user of set habits never does are too rare for the networks to learn how unlikely they
are. So the part of the ratio that is due to behaviour is at least what the `strays` signals give, less a discount.

Likewise the part that is due to devices is at least what their `changes` give, and not far more.

An owner comes back on a new device as an intruder does, so what a return gains from a suspect's device is capped,
unless an analyst has confirmed it.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.typed import List

from clickprint.models.identification.base import PRIOR_LOGIT, Suspect
from clickprint.models.identification.ensemble.compiled import Floats, compiled, i64
from clickprint.models.identification.ensemble.features.views import DEVICES, VIEWS
from clickprint.models.identification.ensemble.memories.changes import on_own_device, on_same_new_device
from clickprint.models.identification.ensemble.params import CLAIMS
from clickprint.models.identification.ensemble.scoring.naming import namer
from clickprint.models.identification.ensemble.scoring.network import Network, log_odds
from clickprint.models.identification.ensemble.scoring.signals import NAMES, STRAYS_SCALE, mask_without
from clickprint.models.identification.ensemble.weights import Weights

# The signals that can tell each way of access: an intruder's own device, a stolen cookie, and the owner's machine.
ACCESS = mask_without(), mask_without("client"), mask_without(*list(VIEWS)[DEVICES])

_STRAYS = np.array([at for at, name in enumerate(NAMES) if name.endswith(".strays")])
_DEVICE_SIZES = np.array([NAMES.index(f"{view}.size") for view in list(VIEWS)[DEVICES]])
_BY_BEHAVIOUR = len(ACCESS) - 1  # The way of access that hides every device.
_NETWORK = numba.typeof(Network.untrained(2, np.random.default_rng(0)))


def chains(suspects: Sequence[Suspect]) -> list[list[Suspect]]:
    """The confirmed intruder's sessions, and the likeliest others, each after the one that it follows."""
    by_id = {one.id: one for one in suspects}
    found = [
        [by_id[last.follows[-1]], last] if last.follows and last.follows[-1] in by_id else [last]
        for last in suspects
        if not last.confirmed
    ]
    if len(found) > CLAIMS.most_chains:
        found = sorted(found, key=lambda chain: _log_return(chain, chain[-1].later))[-CLAIMS.most_chains :]
    confirmed = [one for one in suspects if one.confirmed]
    return [*found, confirmed] if confirmed else found


def log_priors(returning: Sequence[Sequence[Suspect]], features: bytes) -> list[float]:
    """For a new intruder, and then for the return of each chain's. `features` are those of the scored session."""
    priors = [PRIOR_LOGIT]
    for chain in returning:
        last, same = chain[-1], on_same_new_device(chain[-1].features, features)
        # Somebody who was suspected on a strange device, and is now on the owner's, was the owner.
        moved = same is False and not last.confirmed and on_own_device(features)
        priors.append(_log_return(chain, 0 if same and last.confirmed else last.later) - CLAIMS.moved * moved)
    return priors


class Verifier(NamedTuple):
    """`networks` is for compiled code: the namer, then the fusion and the link as they read each way of access."""

    weights: Weights
    networks: list[Network]

    @classmethod
    def of(cls, weights: Weights) -> "Verifier":
        networks = _list_of(namer(weights.fusion))
        for mask in ACCESS:
            for network in weights.fusion.plus(CLAIMS.benefit_of_doubt), weights.link:
                _append(networks, network.reading(mask))
        return cls(weights, networks)


@compiled
def claim_ratios(networks: list[Network], signals: Floats, changes: Floats, confirmed: bool) -> list[float]:
    """The log-ratios against the owner: of a new intruder by their likeliest way of access, then of one by any way,
    and then of each chain's return. `signals` are the claim's rows of a `Reading`, and `changes` is the reading's too.
    The last chain may be a `confirmed` intruder's.
    """
    if not len(signals):
        return [0.0 for _ in range(0)]
    shown = False
    for column in _DEVICE_SIZES:
        shown |= signals[0, column] != 0
    behaviour = _by_hypothesis(networks, i64(_BY_BEHAVIOUR), signals)
    strays = _straying(signals, behaviour)
    best, odds = -np.inf, np.zeros(len(behaviour))
    for access in range(len(CLAIMS.access)):
        ratios = _by_hypothesis(networks, access, signals) if shown and access != _BY_BEHAVIOUR else behaviour
        by_networks, changed = ratios[0] - behaviour[0], changes[access].sum() if access != _BY_BEHAVIOUR else 0.0
        excess = max(by_networks - max(changed, 0.0) - CLAIMS.beyond_changes, 0.0)
        for at in range(len(ratios)):
            device = ratios[at] - behaviour[at] - excess
            if at == 0 and changed > 0 and _several(changes[access]):
                mimicry = max(CLAIMS.mimicry - behaviour[0], 0.0)
                device = max(device, changed + mimicry)
            elif at and not (confirmed and at == len(ratios) - 1):
                device = min(device, CLAIMS.same_device)
            ratio = behaviour[at] + device + strays
            best, odds[at] = max(best, ratio) if at == 0 else best, odds[at] + CLAIMS.access[access] * _exp(ratio)
    return [math.log(odds[at - 1]) if at else best for at in range(len(odds) + 1)]


def summed(ratios: Sequence[float], priors: Sequence[float]) -> float:
    """The log-odds of an intruder, from `claim_ratios` and `log_priors`."""
    if len(priors) == 1:
        return priors[0] + ratios[1]
    return math.log(sum([math.exp(prior + ratio) for prior, ratio in zip(priors, ratios[1:], strict=True)]))


def followed(
    returning: Sequence[Sequence[Suspect]], ratios: Sequence[float], priors: Sequence[float]
) -> tuple[str, ...]:
    """The ids of the likeliest chain, among those whose person fits the session better than a new intruder does."""
    fitting = [(priors[at] + ratios[at + 1], at - 1) for at in range(1, len(priors)) if ratios[at + 1] > ratios[1]]
    return tuple([suspect.id for suspect in returning[max(fitting)[1]]]) if fitting else ()


def linked(weights: Weights, signals: Floats) -> float:
    """The link network's log-ratio for one row of signals, by behaviour."""
    return log_odds(weights.link, signals * ACCESS[_BY_BEHAVIOUR]).item()


@compiled
def _by_hypothesis(networks: list[Network], access: int, signals: Floats) -> Floats:
    """What the networks make of a new intruder and of each chain's return, by one way of access."""
    owner, ratios = log_odds(networks[1 + 2 * access], signals), np.empty(1 + len(signals) // 2)
    ratios[0] = -owner[0]
    if len(ratios) > 1:
        links = log_odds(networks[2 + 2 * access], signals)
        for at in range(1, len(ratios)):
            ratios[at] = CLAIMS.link_weight * links[2 * at - 1] - (owner[0] + owner[2 * at]) / 2
    return ratios


@compiled
def _straying(signals: Floats, behaviour: Floats) -> float:
    """How far the `strays` signals, less their discount, are above what the networks make of the behaviour."""
    straying = 0.0
    for column in _STRAYS:
        straying = max(straying, signals[0, column] / STRAYS_SCALE - CLAIMS.straying_discount)
    return max(straying - behaviour[0], 0.0) if straying else 0.0


@compiled
def _several(changes: Floats) -> bool:
    """Whether more than one factor is shown. The networks weigh a single one better."""
    count = 0
    for change in changes:
        count += change != 0
    return count > 1


@compiled
def _exp(ratio: float) -> float:
    return math.exp(min(max(ratio, -200.0), 200.0))


# Numba compiles a list's methods anew in each process that calls them from Python. These wrappers are cached.


@compiled
def _list_of(network: Network) -> Any:
    networks = List.empty_list(_NETWORK)
    networks.append(network)
    return networks


@compiled
def _append(networks: list[Network], network: Network) -> None:
    networks.append(network)


def _log_return(chain: Sequence[Suspect], later: int) -> float:
    last = chain[-1]
    ratio = CLAIMS.most_ratio if last.confirmed else min(sum([one.ratio for one in chain]), CLAIMS.most_ratio)
    second = CLAIMS.second_suspect * (len(chain) > 1 or last.confirmed)
    since = CLAIMS.per_later * min(later, CLAIMS.most_later)
    return PRIOR_LOGIT + CLAIMS.returning + CLAIMS.per_ratio * ratio + second + since
