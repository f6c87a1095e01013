"""Is a claimed session its user's? Compare three hypotheses: owner, new intruder, returning intruder.

    odds of an intruder = P(session | anybody) / P(session | owner)
                          * (prior of a new intruder + sum over chains of (prior of their return * link))

The verifier gives the first ratio. A *chain* is one or two recent suspects that seem to be one person's, and the prior
of that person's return grows with how unlike the owner they were. `link` is P(session | that person) / P(session |
anybody). A suspect that the owner's history has learned would vouch for the session there, so for a return the
verifier's ratio is the mean of that with the chain and that without it.

An intruder may bring their own device, a stolen cookie, or sit at the owner's machine. The odds are summed over the
three, each time with the views hidden that would be the owner's.

Sessions that go only where a user of set habits never does are too rare for the networks to learn how unlikely they
are. So the part of the ratio that is due to behaviour is at least what the `strays` signals give, less a discount.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clickprint.models.identification.base import PRIOR_LOGIT, Suspect
from clickprint.models.identification.ensemble.compiled import Floats
from clickprint.models.identification.ensemble.signals import NAMES, STRAYS_SCALE, mask_without
from clickprint.models.identification.ensemble.views import DEVICES, VIEWS
from clickprint.models.identification.ensemble.weights import Weights


class Access(NamedTuple):
    """One way into an account: the share of intruders that we suppose take it, and the signals that can tell."""

    share: float
    mask: Floats


ACCESS = (
    Access(0.8, mask_without()),  # Their own device.
    Access(0.1, mask_without("client")),  # A stolen cookie.
    Access(0.1, mask_without(*list(VIEWS)[DEVICES])),  # The owner's machine.
)

# The log of a return's prior, less PRIOR_LOGIT, is a sum. Its terms hardly differ between the logs that we have tried.
_RETURN = -1.7
_PER_RATIO, _MOST_RATIO = 0.75, 5.0  # For the chain's summed ratios, which count up to a point.
_SECOND_SUSPECT = 0.6
_PER_LATER = -0.5  # For each of the account's sessions since, on the same client.
_MOST_LATER = 6
_LINK_WEIGHT = 0.5

_MOST_CHAINS = 2
_STRAYS = [at for at, name in enumerate(NAMES) if name.endswith(".strays")]
_DEVICE_SIZES = [NAMES.index(f"{view}.size") for view in list(VIEWS)[DEVICES]]
_STRAYING_DISCOUNT = 5.0  # Few intruders are such outsiders.
_BY_BEHAVIOUR = -1  # The way of access that hides every device.
_LOG_SHARES = np.log([[access.share] for access in ACCESS]).astype(np.float32)


def chains(suspects: Sequence[Suspect]) -> list[list[Suspect]]:
    """The confirmed intruder's sessions, and the likeliest others, each after the one that it follows."""
    by_id = {one.id: one for one in suspects}
    found = [
        [by_id[last.follows[-1]], last] if last.follows and last.follows[-1] in by_id else [last]
        for last in suspects
        if not last.confirmed
    ]
    if len(found) > _MOST_CHAINS:
        found = sorted(found, key=_log_return)[-_MOST_CHAINS:]
    confirmed = [one for one in suspects if one.confirmed]
    return [*found, confirmed] if confirmed else found


def log_priors(returning: Sequence[Sequence[Suspect]]) -> list[float]:
    """For a new intruder, and then for the return of each chain's."""
    return [PRIOR_LOGIT, *map(_log_return, returning)]


class Verifier:
    """The verifier and the link network, as they read each way of access."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self._networks = [(weights.owner.reading(one.mask), weights.link.reading(one.mask)) for one in ACCESS]

    def ratios(self, owners: Floats, chains: Floats, claim_of_chain: Sequence[int] | None = None) -> Floats:
        """The log-ratio against the owner of each claim's new intruder, and then of each chain's return.

        There is a row for each way of access, or one row if no device is shown.

        The arguments have a column of signals for each claim, and two for each chain. By default there is one claim.
        """
        claims, count = list(claim_of_chain or [0] * (chains.shape[1] // 2)), owners.shape[1]
        owners = np.hstack((owners, chains[:, 1::2])) if claims else owners
        networks = self._networks if owners[_DEVICE_SIZES].any() else self._networks[_BY_BEHAVIOUR:]  # Then all agree.
        ratios = -np.array([verifier(owners) for verifier, _ in networks])
        straying = owners[_STRAYS].max(axis=0) / STRAYS_SCALE - _STRAYING_DISCOUNT
        ratios += np.maximum(straying - ratios[_BY_BEHAVIOUR], 0) * (straying > 0)
        if claims:
            links = np.array([link(chains[:, ::2]) for _, link in networks])
            ratios[:, count:] = (ratios[:, count:] + ratios[:, claims]) / 2 + _LINK_WEIGHT * links
        return np.asarray(ratios)


def over_access(ratios: Floats) -> Floats:
    """Sum `Verifier.ratios` over the ways of access."""
    summed: Floats = ratios[0] if len(ratios) == 1 else np.logaddexp.reduce(_LOG_SHARES + ratios)
    return summed


def _log_return(chain: Sequence[Suspect]) -> float:
    last = chain[-1]
    ratio = _MOST_RATIO if last.confirmed else min(sum([one.ratio for one in chain]), _MOST_RATIO)
    second = _SECOND_SUSPECT * (len(chain) > 1 or last.confirmed)
    return PRIOR_LOGIT + _RETURN + _PER_RATIO * ratio + second + _PER_LATER * min(last.later, _MOST_LATER)
