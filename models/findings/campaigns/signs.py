"""Whether a source's latest visits are a campaign.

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
from typing import Literal

from clickprint.models.alerting.records import Evidence
from clickprint.models.findings.campaigns.visits import BRIEF, Visit
from clickprint.models.time import DAY, MINUTE

ACCOUNTS = 9
WITHIN = DAY
ENOUGH = 6

_MOST = 7  # Of the run's visits must show a sign.
_RAPID = 3 * MINUTE * (ACCOUNTS - 1)
_COMMON = 3  # The visits of a run that must show a page, for it to be part of a script.

Sign = Literal["one_client", "strangers", "newcomers", "script", "rapid", "abandoned", "one_browser", "guarded"]

SIGNS: dict[Sign, tuple[int, str]] = {
    "one_client": (3, "they share one cookie, which is new to each of them"),
    "strangers": (3, "most have only ever been used from other devices"),
    "newcomers": (1, "most have only ever been used from other networks"),
    "script": (2, "the visits are brief, and go through the same pages"),
    "rapid": (1, "one account follows another within minutes"),
    "abandoned": (1, "each account is left as soon as the next is entered"),
    "one_browser": (1, "they show the same browser"),
    "guarded": (1, "most visits go straight to a guarded page"),
}
"""Each sign's points, and what the evidence says of it."""


def latest_run(visits: Sequence[Visit], by_cookie: bool) -> list[Visit]:
    """The run among a source's visits, in order of start. It is empty if there is none.

    A network has none while the visits that speak for it are half as many as the run's.
    """
    run: dict[str, Visit] = {}
    innocent, earliest = 0, visits[-1].start - WITHIN
    for visit in reversed(visits):
        if visit.start < earliest or 2 * innocent > ACCOUNTS:
            break
        if not (by_cookie or visit.suspect):
            innocent += 1
        elif not visit.listed:
            run.setdefault(visit.user, visit)
            if len(run) == ACCOUNTS:
                return list(run.values())[::-1]
    return []


def signs_of_campaign(run: Sequence[Visit], by_cookie: bool, now: int) -> list[Evidence]:
    """The signs that a run shows at a moment in event time, the strongest first, or none if they are not enough."""
    signs = _signs_in_devices(run, by_cookie)
    rapid = run[-1].start - run[0].start <= _RAPID
    signs += ["rapid"] if rapid else []
    if _points([*signs, "script", "guarded"]) + rapid < ENOUGH:  # The pages cannot make up for it.
        return []
    pageviews = [[one for one in visit.pageviews if one[0] <= now] or visit.pageviews[:1] for visit in run]
    brief = [at for at, visit in enumerate(run) if pageviews[at][-1][0] - visit.start <= BRIEF]
    if _scripted([{page for _, page in pageviews[at]} for at in brief]):
        signs.append("script")
    # The last two may not have been left yet, and so are not asked. All of the others are.
    if rapid and all(at in brief and pageviews[at][-1][0] < run[at + 2].start for at in range(ACCOUNTS - 2)):
        signs.append("abandoned")
    if sum(visit.guarded is not None and visit.guarded <= now for visit in run) >= _MOST:
        signs.append("guarded")
    if _points(signs) < ENOUGH:
        return []
    return [Evidence(sign, float(points), detail) for sign, (points, detail) in SIGNS.items() if sign in signs]


def _signs_in_devices(run: Sequence[Visit], by_cookie: bool) -> list[Sign]:
    signs: list[Sign] = ["one_client"] if by_cookie else []
    novelty = [visit.novelty for visit in run]
    with_history = ACCOUNTS - novelty.count("first")
    if 2 * (with_history if by_cookie else novelty.count("stranger")) > ACCOUNTS:
        signs.append("strangers")
    elif 2 * with_history > ACCOUNTS:
        signs.append("newcomers")
    browsers = [visit.user_agent for visit in run]
    if any((browser or by_cookie) and browsers.count(browser) >= _MOST for browser in browsers[: ACCOUNTS - _MOST + 1]):
        signs.append("one_browser")
    return signs


def _scripted(visits: list[set[int]]) -> bool:
    """Whether most visits share a page, and show hardly any page that is not common among them."""
    shown = Counter(page for pages in visits for page in pages)
    alike = sum(2 * sum(shown[page] >= _COMMON for page in pages) > len(pages) for pages in visits)
    return alike >= _MOST and max(shown.values()) >= _MOST


def _points(signs: Sequence[Sign]) -> int:
    return sum(SIGNS[sign][0] for sign in signs)
