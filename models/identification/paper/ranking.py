"""Three ways to rank many exemplars against a probe. Each returns their positions, best first.

A match between two exemplars goes to the one nearer to what their network recalls, and a draw to
the earlier. Most matches need no network. Where the exemplars differ, the field is `2(aᵢδ − xᵢ)`,
with δ the probe's distance to `b` less its distance to `a`. So with δ of 2 or more the network
recalls `a` there, and with δ of 0 it inverts the probe, which is still a draw. Only with δ of 1 can
the farther exemplar win, and it does when it has every +1 that the nearer shares with the probe.

>>> exemplars, probe = [0b0001, 0b0111, 0b1110], 0b0110
>>> tournament(exemplars, probe, 4), all_pairs(exemplars, probe, 4), nearest(exemplars, probe, 4)
([1, 2, 0], [1, 2, 0], [1, 2, 0])
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from clickprint.models.identification.paper.network import memoised_network

Contest = Callable[[Sequence[int], int, int], list[int]]


def distances(exemplars: Sequence[int], probe: int) -> list[int]:
    return [(exemplar ^ probe).bit_count() for exemplar in exemplars]


def nearest(exemplars: Sequence[int], probe: int, size: int) -> list[int]:
    """By Hamming distance alone."""
    return sorted(range(len(exemplars)), key=distances(exemplars, probe).__getitem__)


def tournament(exemplars: Sequence[int], probe: int, size: int) -> list[int]:
    """A knockout in which the odd one out advances. Losers rank by the round reached, then by distance."""
    distance = distances(exemplars, probe)
    playing: list[int] = list(range(len(exemplars)))
    beaten: list[int] = []
    while len(playing) > 1:
        winners, losers = [], []
        for first, second in zip(playing[::2], playing[1::2], strict=False):
            lead = distance[first] - distance[second]
            if lead > 1 or (
                lead in (1, -1) and memoised_network(exemplars[first], exemplars[second], size).prefers_second(probe)
            ):
                first, second = second, first
            winners.append(first)
            losers.append(second)
        playing = winners + playing[2 * len(winners) :]
        beaten = sorted(losers, key=distance.__getitem__) + beaten
    return playing + beaten


def all_pairs(exemplars: Sequence[int], probe: int, size: int) -> list[int]:
    """Everyone plays everyone. They rank by matches won, then by distance."""
    distance = distances(exemplars, probe)
    order = sorted(range(len(exemplars)), key=distance.__getitem__)
    wins = [0] * len(order)
    # Exemplars at one distance that share the same cells with the probe fare alike, by the rule for δ of 1.
    teams: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, player in enumerate(order):
        wins[player] = len(order) - 1 - place
        teams[distance[player]][exemplars[player] & probe].append(player)
    for level, near_teams in teams.items():
        for far_shares, far in teams.get(level + 1, {}).items():
            for near_shares, near in near_teams.items():
                if near_shares & far_shares == near_shares:
                    for player in near:
                        wins[player] -= len(far)
                    for player in far:
                        wins[player] += len(near)
    return sorted(order, key=wins.__getitem__, reverse=True)
