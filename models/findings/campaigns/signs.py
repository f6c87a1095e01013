"""Whether a source's latest openings are a campaign.

Theory of operation
-------------------

Many accounts on one address prove nothing: an office, a carrier and a proxy all have them. So we look only at the
*run*: the latest `ACCOUNTS` accounts to which the source is new. Each sign that the run shows is worth some points,
and `ENOUGH` points make a campaign. No innocent crowd has more than a few of the signs:

    an office                     one browser, perhaps in a rush, but people stay, and go their own ways
    an office on the first day    the same, and no account has a history that the network could be new to
    a carrier                     most people who are new to its addresses bring their cookies
    a proxy or load balancer      every account with a history knows its address
    a family's tablet             too few accounts
"""

from collections import Counter
from collections.abc import Sequence
from itertools import compress, pairwise
from operator import lt
from typing import Literal

from clickprint.models.alerting.records import Evidence
from clickprint.models.findings.campaigns.openings import BRIEF, Opening
from clickprint.models.time import DAY, MINUTE, SECOND

ACCOUNTS = 9
WITHIN = DAY
ENOUGH = 6

_MAJORITY = 7  # The openings of a run that must share a browser, or reach a guarded page.
_RAPID = 3 * MINUTE * (ACCOUNTS - 1)
_BURST = SECOND * (ACCOUNTS - 1)
_READING = 30 * SECOND  # How long a person may well stay on a page.
_UNSTEADY = 3  # The longest pause between accounts over the shortest, past which the pace is not steady.

Sign = Literal["one_client", "strangers", "newcomers", "script", "rapid", "in_turn", "one_browser", "guarded"]

SIGNS: dict[Sign, tuple[int, str]] = {
    "one_client": (3, "they share one cookie, which is new to each of them"),
    "strangers": (3, "most have only ever been used from other devices"),
    "newcomers": (1, "most have only ever been used from other networks"),
    "script": (2, "the sessions are brief, and go through the same pages"),
    "rapid": (1, "one account follows another within minutes"),
    "in_turn": (1, "each account is soon left for the next"),
    "one_browser": (1, "they show the same browser"),
    "guarded": (1, "those pages include a guarded one"),
}
"""Each sign's points, and what the evidence says of it."""


def latest_run(openings: Sequence[Opening], by_cookie: bool) -> list[Opening]:
    """The run among a source's openings, in order of start. It is empty if there is none.

    A network has none if, meanwhile, over half as many openings came from people whose cookie or network was known.
    """
    run: dict[str, Opening] = {}
    innocent, earliest = 0, openings[-1].start - WITHIN
    for opening in reversed(openings):
        if opening.start < earliest or 2 * innocent > ACCOUNTS:
            break
        if not (by_cookie or opening.suspect):
            innocent += 1
        elif not opening.listed:
            run.setdefault(opening.user, opening)
            if len(run) == ACCOUNTS:
                return list(run.values())[::-1]
    return []


def signs_of_campaign(run: Sequence[Opening], by_cookie: bool, now: int) -> list[Evidence]:
    """The signs that a run shows at a moment in event time, the strongest first, or none if they are not enough."""
    signs = _signs_in_devices(run, by_cookie)
    rapid = run[-1].start - run[0].start <= _RAPID
    signs += ["rapid"] if rapid else []
    if _points([*signs, "script", "guarded"]) + rapid < ENOUGH:  # The pages cannot make up for it.
        return []
    pageviews = [[one for one in opening.pageviews if one[0] <= now] or opening.pageviews[:1] for opening in run]
    starts, ends = [opening.start for opening in run], [seen[-1][0] for seen in pageviews]
    brief = [end - start <= BRIEF for start, end in zip(starts, ends, strict=True)]
    mechanical = by_cookie or _steady(starts)
    if _scripted(list(compress(pageviews, brief)), now if mechanical else now - _READING):
        signs.append("script")
        if sum(opening.guarded is not None and opening.guarded <= now for opening in run) >= _MAJORITY:
            signs.append("guarded")
    if rapid and mechanical and all(brief) and all(map(lt, ends, starts[2:])):
        signs.append("in_turn")
    if _points(signs) < ENOUGH:
        return []
    return [Evidence(sign, float(points), detail) for sign, (points, detail) in SIGNS.items() if sign in signs]


def _signs_in_devices(run: Sequence[Opening], by_cookie: bool) -> list[Sign]:
    signs: list[Sign] = ["one_client"] if by_cookie else []
    novelty = [opening.novelty for opening in run]
    with_history = ACCOUNTS - novelty.count("first")
    if 2 * (with_history if by_cookie else novelty.count("stranger")) > ACCOUNTS:
        signs.append("strangers")
    elif 2 * with_history > ACCOUNTS:
        signs.append("newcomers")
    agents = [opening.user_agent for opening in run]
    candidates = agents[: ACCOUNTS - _MAJORITY + 1]  # One that the majority show must be among these.
    if any((agent or by_cookie) and agents.count(agent) >= _MAJORITY for agent in candidates):
        signs.append("one_browser")
    return signs


def _scripted(openings: list[list[tuple[int, int]]], settled: int) -> bool:
    """Whether all the run's openings but one begin on the same page, and most show no page of their own.

    An opening that is still on its first page tells nothing, unless it began by `settled`: a person may yet go on.
    """
    first_pages = Counter(pageviews[0][1] for pageviews in openings)
    if max(first_pages.values(), default=0) < ACCOUNTS - 1:
        return False
    informative = [{page for _, page in seen} for seen in openings if len(seen) > 1 or seen[0][0] <= settled]
    shown = Counter(page for pages in informative for page in pages)
    with_own_page = sum(any(shown[page] == 1 for page in pages) for pages in informative)
    return 2 * len(informative) > ACCOUNTS and 4 * with_own_page <= len(informative) + 1


def _steady(starts: list[int]) -> bool:
    """Whether a pace is a machine's: people who arrive by chance are neither so regular nor so quick."""
    pauses = [later - earlier for earlier, later in pairwise(starts)]
    return max(pauses) <= _UNSTEADY * min(pauses) or sum(pauses) <= _BURST


def _points(signs: Sequence[Sign]) -> int:
    return sum(SIGNS[sign][0] for sign in signs)
