"""How well attacks on a generated shop are met, through `Detector.process` and `Detector.assess`.

Each visit of the later half is assessed at its login and at its first guarded page, before that pageview is sent, as
a site would do it. Beside our figures stand two rules: suspect a cookie that is new to the account, and suspect a
cookie or a /24 that is. The rules know the truth of the owner's earlier visits, which flatters them a little.
"""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter

import click

from clickprint import Decision, Detector
from clickprint.models.simulation.shop import Shop, Visit
from clickprint.models.time import DAY, SECOND

AGES = {"1 earlier login": range(1, 2), "2 to 4 earlier logins": range(2, 5), "5 or more": range(5, 10**6)}
STUFFING_FOUND_BY = 10


@dataclass
class Outcome:
    """What was made of one visit: the answers at its login and first guarded page, and its closing verdict."""

    visit: Visit
    at_login: Decision | None = None
    at_guarded: Decision | None = None
    mismatch: bool = False

    @property
    def challenged(self):
        return self.at_guarded is not None and self.at_guarded.decision != "allow"


@dataclass
class Played:
    """`stuffing` has, for each such attack, how many accounts it had entered when it was found, or None."""

    outcomes: list[Outcome]
    stuffing: list[int | None]
    false_campaigns: int


def play(shop, **settings):
    """Run a shop through a detector with these settings. Only visits to accounts that had been used are counted."""
    visits, detector = shop.visits(), Detector(**settings)
    requests = sorted((one for visit in visits for one in visit.requests), key=attrgetter("time"))
    half_time = shop.start + shop.days * DAY // 2
    outcomes = [Outcome(visit) for visit in visits if visit.earlier and visit.start >= half_time]
    questions = [(one.visit.login, one, "at_login") for one in outcomes]
    questions += [(one.visit.first_guarded, one, "at_guarded") for one in outcomes if one.visit.first_guarded]
    sent, identifications, campaigns = 0, [], []

    def keep(results):
        identifications.extend(results.identifications)
        campaigns.extend((requests[sent - 1].time, *found) for found in _campaigns(results))

    for request, outcome, name in sorted(questions, key=lambda question: question[0].time):
        first, sent = sent, bisect_left(requests, request.time, key=attrgetter("time"))
        keep(detector.process(one.record() for one in requests[first:sent]))
        setattr(outcome, name, detector.assess(request.record()))
    first, sent = sent, len(requests)
    keep(detector.process(one.record() for one in requests[first:]) + detector.flush())
    _note_verdicts(outcomes, identifications)
    return Played(outcomes, *_stuffing(visits, campaigns))


def _campaigns(results):
    """The id and the accounts of each alert that is about several."""
    for alert in results.to_dicts("alerts"):
        if accounts := alert.get("unmapped", {}).get("accounts"):
            yield alert["finding_info"]["uid"], set(accounts)


def _note_verdicts(outcomes, identifications):
    spans = defaultdict(list)
    for one in {one.session_id: one for one in identifications}.values():
        if one.verdict == "mismatch":
            times = (round(datetime.fromisoformat(time).timestamp() * SECOND) for time in (one.start, one.end))
            spans[one.user, one.client].append(tuple(times))
    for outcome in outcomes:
        login = outcome.visit.login
        outcome.mismatch = any(start <= login.time <= end for start, end in spans[login.user, login.client])


def _stuffing(visits, campaigns):
    """The account at which each attack was found, and the number of campaigns that list mostly unharmed accounts."""
    logins, attacked = defaultdict(dict), {visit.account for visit in visits if visit.attack}
    for visit in visits:
        if visit.attack == "stuffing":
            logins[visit.person][visit.account] = visit.login.time
    found = []
    for times in logins.values():
        when = next((time for time, _, accounts in campaigns if 2 * len(accounts & times.keys()) > len(accounts)), None)
        found.append(when and sum(time <= when for time in times.values()))
    return found, len({name for _, name, accounts in campaigns if 2 * len(accounts & attacked) <= len(accounts)})


def rows(played):
    """The lines of the table: a measure, its cases, our figure, the two rules', the target and whether it is met."""
    outcomes = [outcome for one in played for outcome in one.outcomes]
    guarded = [one for one in outcomes if one.at_guarded]
    challenged = attrgetter("challenged")

    def among(some, attack, *circumstances):
        return [one for one in some if one.visit.attack == attack and one.visit.circumstances >= {*circumstances}]

    def by_age(some):
        for name, ages in AGES.items():
            yield _share(f"… {name}", [one for one in some if one.visit.earlier in ages], challenged)

    for attack in ("new_device", "stolen_cookie"):
        title = f"{attack.replace('_', '-').capitalize()} attacks challenged at their first guarded page"
        yield _share(title, among(guarded, attack), challenged, least=0.95)
        yield from by_age(among(guarded, attack))
    yield _share("… with the user agent copied too", among(guarded, "stolen_cookie", "copied_browser"), challenged)

    owners = among(guarded, None)
    yield _share("Owners challenged at their first guarded page", owners, challenged, under=0.02)
    yield from by_age(owners)
    moved = [one for one in owners if one.visit.new_network and not one.visit.new_cookie]
    yield _share("… on a new network alone", moved, challenged, under=0.1)
    for circumstance in ("travel", "vpn", "new_phone", "cleared_cookies", "office", "family_tablet", "network_switch"):
        yield _share(f"… {circumstance.replace('_', ' ')}", among(owners, None, circumstance), challenged)
    logins = among(outcomes, None)
    yield _share("Owners challenged at their login", logins, lambda one: one.at_login.decision != "allow", under=0.02)
    yield _share("Owners' sessions that end as a mismatch", logins, attrgetter("mismatch"))

    intrusions = []  # The first visit of each, and whether any was caught.
    for one in played:
        first = {}
        for outcome in (*among(one.outcomes, "browsing"), *among(one.outcomes, "returning")):
            whole = first.setdefault(outcome.visit.account, Outcome(outcome.visit))
            whole.mismatch |= outcome.mismatch or outcome.challenged
        intrusions += first.values()
    caught = attrgetter("mismatch")
    yield _share("Intruders who browse normally, challenged or a mismatch", intrusions, caught)
    yield _share("… on the owner's device", among(intrusions, "browsing", "owners_device"), caught)

    if found := [account for one in played for account in one.stuffing]:
        met = all(account and account <= STUFFING_FOUND_BY for account in found)
        latest = str(max(found)) if all(found) else f"{found.count(None)} not found"
        yield "Stuffing: the latest account at which it is found", len(found), latest, "", "", STUFFING_FOUND_BY, met
    false = sum(one.false_campaigns for one in played)
    yield "Campaigns found among owners", "", false, "", "", 0, not false


def _share(title, outcomes, flagged, least=None, under=None):
    if not outcomes:
        return title, 0, "", "", "", "", None
    rules = flagged, lambda one: one.visit.new_cookie, lambda one: one.visit.new_cookie or one.visit.new_network
    shares = [sum(map(rule, outcomes)) / len(outcomes) for rule in rules]
    target, met = "", None
    if least or under:
        target, met = (f"{least:.0%}", shares[0] >= least) if least else (f"under {under:.0%}", shares[0] < under)
    return title, len(outcomes), *(f"{share:.1%}" for share in shares), target, met


@click.command(help=__doc__)
@click.option("--seed", "seeds", type=int, multiple=True, default=[7, 8, 9], help="A shop to play. May be repeated.")
@click.option("--customers", type=click.IntRange(1), default=2000, show_default=True)
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="A detector's setting. May be repeated.")
def main(seeds, customers, settings):
    keywords = dict(setting.split("=", 1) for setting in settings)
    played = [play(Shop(customers=customers, seed=seed), **keywords) for seed in seeds]
    print("| Measure | Cases | clickprint | Rule: new cookie | Rule: new cookie or network | Target | Met |")
    print("|---" * 7 + "|")
    for *cells, met in rows(played):
        print("|", " | ".join(map(str, [*cells, {None: "", True: "yes", False: "**no**"}[met]])), "|")


if __name__ == "__main__":
    main()
