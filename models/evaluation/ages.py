"""False alerts and takeovers caught by the age of the account, beside the new-device rule.

An account's age is the number of its earlier sessions. False alerts come from the log as it is. For takeovers, in
each round a fifth of the users are outsiders, who are not enrolled. Up to half of the others have one session of an
outsider put under their name, between two of their own, and the whole log is replayed.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from math import inf
from random import Random
from statistics import fmean

from msgspec import Struct
from msgspec.structs import replace

from clickprint.models.evaluation.device_rule import Compared, compare_with_rule
from clickprint.models.evaluation.replays import ReplaySessions
from clickprint.models.evaluation.takeovers import GROUPS, by_user
from clickprint.models.records import Session

YOUNGEST = (0, 1, 2, 5, 10)  # The fewest earlier sessions in each band.
ENOUGH_TAKEOVERS = 400


class AgeBand(Struct):
    """The sessions of accounts that had `fewest` to `most` earlier ones, and the takeovers planted at that age.

    The other figures are shares of those. `caught` is in the intruder's first session. None is for no cases and, in
    the rule's figures, for a log that shows no devices.
    """

    fewest: int
    most: int | None
    sessions: int
    false_alerts: float | None
    rule_false_alerts: float | None
    takeovers: int
    caught: float | None
    rule_caught: float | None


def measure_ages(genuine: Sequence[Compared], replay: ReplaySessions, gap: int) -> list[AgeBand]:
    """Measure each band of ages. `genuine` are the log's claimed sessions, in order of their end."""
    theirs = by_user([one.session for one in genuine])
    users = sorted(theirs, key=lambda user: (len(theirs[user]), user))
    planted: list[Compared] = []
    tally: Counter[int] = Counter()
    for number in range(min(GROUPS, len(users))):
        outsiders = users[number::GROUPS]
        others = {user: theirs[user] for at, user in enumerate(users) if at % GROUPS != number}
        pool = [session for user in outsiders for session in theirs[user]]
        if intrusions := _intrusions(others, pool, gap, tally, Random(number)):
            keys = {(one.user, one.client, one.start) for one in intrusions}
            played = compare_with_rule(replay([*intrusions, *(one for own in others.values() for one in own)]))
            planted += [one for one in played if (one.session.user, one.session.client, one.session.start) in keys]
        if len(planted) >= ENOUGH_TAKEOVERS:
            break
    bands = []
    for fewest, following in zip(YOUNGEST, (*YOUNGEST[1:], None), strict=True):
        owners, intruders = ([one for one in some if _band(one.earlier) == fewest] for some in (genuine, planted))
        bands.append(AgeBand(fewest, following and following - 1, *_shares(owners), *_shares(intruders)))
    return bands


def _intrusions(
    accounts: dict[str | None, list[Session]], pool: list[Session], gap: int, tally: Counter[int], rng: Random
) -> list[Session]:
    """Sessions from the pool, each under a victim's name. `tally` counts them by band, to keep the bands even."""
    pool.sort(key=lambda one: one.times[0])
    starts, names = [one.times[0] for one in pool], list(accounts)
    rng.shuffle(names)
    intrusions: list[Session] = []
    for name in names:
        own = accounts[name]
        ages = list(range(1, len(own) + 1))
        rng.shuffle(ages)
        for age in sorted(ages, key=lambda age: tally[_band(age)]):
            until = own[age].times[0] - gap if age < len(own) else inf
            first, last = bisect_right(starts, own[age - 1].end + gap), bisect_left(starts, until)
            if first < last and pool[at := rng.randrange(first, last)].end < until:
                intrusions.append(replace(pool.pop(at), user=name))
                del starts[at]
                tally[_band(age)] += 1
                break
        if len(intrusions) >= min(len(names) / 2, ENOUGH_TAKEOVERS):
            break
    return intrusions


def _band(earlier: int) -> int:
    return YOUNGEST[bisect_right(YOUNGEST, earlier) - 1]


def _shares(some: Sequence[Compared]) -> tuple[int, float | None, float | None]:
    """How many there are, and the shares that clickprint and the rule alert on."""
    has_devices = any(one.new_device is not None for one in some)
    ours = fmean(one.mismatch for one in some) if some else None
    return len(some), ours, fmean(bool(one.new_device) for one in some) if has_devices else None
