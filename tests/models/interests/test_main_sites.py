"""Tags by section, through the pipeline: which sites get them, and that partitions and restarts change nothing."""

from collections import Counter, defaultdict
from random import Random

import pytest

from clickprint.models.ids import owner_key, partition_of
from clickprint.models.interests.profile import Interests
from clickprint.models.interests.tagging.main_sites import MEMORY, TRACKED, MainSites, Site
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.pipeline.accounts.account_cache import AccountCache
from clickprint.models.pipeline.interest_tracker import InterestTracker
from clickprint.models.pipeline.sessionizing.snapshots import Snapshots
from clickprint.models.pipeline.step import Step
from clickprint.models.records import Pageview
from clickprint.models.sessions.open_session import OpenSession
from clickprint.models.sessions.sessionizer import Sessionizer
from clickprint.models.time import DAY, Calendar

TAGGER = Tagger({"paper.example/listed": ["mine"], "clinic.example": ["health", "insulin"]})
USERS = [f"reader{number}" for number in range(12)]


class Partition:
    """A tracker over its own tables. `published` is what a consumer of its changes would hold."""

    def __init__(self):
        self.tables, self.published, self.totals = defaultdict(dict), {}, Counter()
        self.restart()

    def fetch(self, table, keys):
        return [self.tables[table].get(key) for key in keys]

    def scan(self, table):
        return self.tables[table].items()

    def restart(self):
        self.step = Step(wall=1)
        self.accounts = AccountCache(self, DAY, self.step)
        self.tracker = InterestTracker(TAGGER, Calendar(), self.accounts, self.step)

    def browse(self, user, day, *pages, tags=()):
        account, times = self.accounts.get(key := owner_key(user)), [day * DAY] * len(pages)
        self.tracker.observe([(key, account, [Pageview(day * DAY, page, user, tags=tags) for page in pages])])
        own = dict.fromkeys(pages, tags) if tags else None
        self.close(OpenSession(user, None, times[0], times[0], len(pages), times, list(pages), own))

    def close(self, session):
        account = self.accounts.get(key := owner_key(session.user))
        snapshot = Snapshots(Sessionizer(0, 0), self.tracker.pages).take(session, account)
        self.tracker.count(account, session, snapshot)
        self.accounts.touch(key, account, session.user)
        for table, entries in (self.accounts.drain() | self.tracker.drain()).items():
            self.tables[table] |= {key: entry.value for key, entry in entries.items()}
        for change in self.step.out.interests:
            assert self.published.pop((change.user, change.tag), None) == change.previous
            if change.pattern:
                self.published[change.user, change.tag] = change.pattern
        self.totals.update(self.step.out.counts)
        self.step.out = type(self.step.out)()

    def interests(self, user):
        return self.accounts.get(owner_key(user)).interests

    def visits(self, user):
        return {tag: day_set.visits for tag, day_set in self.interests(user).tags.items()}


def traffic(share, host="paper.example", days=20):
    """Each user's pages on each day: this share is on one site, and the rest on forty others."""
    random = Random(0)
    for day in range(days):
        for user in USERS:
            hosts = [host if random.random() < share else f"site{random.randrange(40)}.example" for _ in range(5)]
            yield user, day, *(f"{one}/c{random.randrange(6)}/*" for one in hosts)


def play(sessions, partitions=1, restart=False):
    parts = [Partition() for _ in range(partitions)]
    for session in sessions:
        part = parts[partition_of(owner_key(session[0]), partitions)]
        part.browse(*session)
        if restart:
            part.restart()
    return {user: parts[partition_of(owner_key(user), partitions)].interests(user).tags for user in USERS}


@pytest.mark.parametrize("share", [0, 0.15, 1])
def test_partitions_and_restarts_change_nothing(share):
    first = [(user, 0, "paper.example/c0/*") for user in USERS]  # Every partition starts by taking it for a main site.
    sessions = [*first, *traffic(share)]
    whole = play(sessions)
    assert whole == play(sessions, 4) == play(sessions, 4, restart=True)
    assert {"/" in tag for tags in whole.values() for tag in tags} == {share == 1}


def test_beside_other_sites_only_the_main_one_has_sections_and_few_visits_miss_them():
    sessions = [(USERS[0], 0, "site0.example/c0/*"), *traffic(0.7)]
    users = play(sessions)
    assert users == play(sessions, restart=True)
    assert {tag for tags in users.values() for tag in tags if "/" in tag} == {f"paper.example/c{n}" for n in range(6)}
    assert 0 < sum(tags["paper.example"].visits for tags in users.values() if "paper.example" in tags) < 40


def test_a_failed_trial_leaves_no_trace_even_in_a_user_who_never_returns():
    part = Partition()
    part.browse("ann", 0, "paper.example/sport/*", "paper.example")
    part.browse("ann", 1, "paper.example/arts/*")
    assert part.visits("ann") == {"paper.example/sport": 1, "paper.example": 1, "paper.example/arts": 1}
    part.restart()
    part.browse("bob", 1, "a.example/x", "b.example/x", "c.example/x")
    assert part.visits("ann") == {"paper.example": 3}
    assert {key: pattern for key, pattern in part.published.items() if key[0] == "ann"} == {
        ("ann", "paper.example"): "C7"
    }
    assert +part.totals == {"pattern:C7": 1, "pattern:C1": 3}


def test_a_settled_site_outlasts_a_flood_and_goes_with_its_accounts():
    part, moved = Partition(), Partition()
    for session in traffic(1, days=5):
        part.browse(*session)
    part.browse("crawler", 5, *[f"site{number}.example/x" for number in range(1500)])
    moved.tables["users"] = part.tables["users"].copy()
    for one in (part, moved):
        one.browse(USERS[0], 6, "a.example/x", "b.example/x", "paper.example/new/*")
        assert {"a.example", "paper.example/new", "paper.example/c0"} <= one.visits(USERS[0]).keys()
        assert "paper.example" not in one.visits(USERS[0])


@pytest.mark.parametrize(("share", "split"), [(0.6, False), (1, True)])
def test_a_site_with_a_genre_needs_nearly_all_the_traffic_and_keeps_its_genre(share, split):
    tags = play(traffic(share, "www.theguardian.com"))[USERS[0]]
    assert "news" in tags and ("theguardian.com/c1" in tags) == split


@pytest.mark.parametrize(
    ("page", "tag"),
    [
        ("www.paper.example/sport/*/live", "paper.example/sport"),
        ("paper.example/c512/*", "paper.example/c512"),
        ("shop.paper.example/pt-br/category/real-estate", "shop.paper.example/pt-br/category/real-estate"),
        ("paper.example/listed/*", "mine"),
        *(
            (f"paper.example/{path}", "paper.example")
            for path in (
                *("*/edit", "en", "en/*", "index.php", "how-i-lost-my-job", "c12/cancer"),
                *("~bob", "bob.ray", "users/bob", "u4711", "my-account/orders", "ann-lee/notes"),
            )
        ),
    ],
)
def test_what_is_a_section(page, tag):
    part = Partition()
    part.browse("Ann.Lee@example.org", 0, page)
    assert part.visits("Ann.Lee@example.org") == {tag: 1}


@pytest.mark.parametrize(
    "page", ["paper.example/health/*", "paper.example/insulin", "pharmacy.paper.example/orders", "unlisted.xxx/new"]
)
def test_a_sensitive_section_is_counted_and_not_named(page):
    part = Partition()
    part.browse("ann", 0, page)
    assert (part.published, +part.totals) == ({}, {"pattern:C1": 1})


def test_an_events_own_tags_come_before_its_section():
    part = Partition()
    part.browse("ann", 0, "paper.example/c1/*")
    part.browse("ann", 0, "paper.example/c1/*", tags=("tennis",))
    assert part.visits("ann") == {"paper.example/c1": 1, "tennis": 1}


def test_a_stored_domain_keeps_its_days_and_fades_and_an_open_session_is_not_lost():
    part, calendar, stored = Partition(), Calendar(), Interests()
    for day in range(30):
        stored.observe(calendar.day(day * DAY), ["paper.example"])
    part.accounts.get(owner_key("ann")).interests = stored
    part.published["ann", "paper.example"] = "C2"
    part.browse("bob", 29, "paper.example/arts/*")
    part.close(OpenSession("ann", None, 29 * DAY, 29 * DAY, 1, [29 * DAY], ["paper.example/sport/*"]))
    for day in range(30, 60):
        part.browse("ann", day, "paper.example/sport/*")
    assert {tag: (len(days.days()), pattern) for tag, days, pattern in part.interests("ann").classified()} == {
        "paper.example": (30, "C7"),
        "paper.example/sport": (31, "C2"),
    }


def test_a_session_that_closes_during_a_trial_is_merged_with_it():
    part = Partition()
    part.browse("bob", 0, "paper.example/arts/*")
    part.close(OpenSession("ann", None, 0, 0, 1, [0], ["paper.example/sport/*"]))
    part.browse("bob", 0, "a.example/x", "b.example/x")
    assert part.visits("ann") == {"paper.example": 1}


def test_erasure_takes_a_user_out_of_a_trial():
    part, key = Partition(), owner_key("ann")
    part.browse("ann", 0, "paper.example/sport/*")
    assert key.encode() in part.tables["head"]["sites"] and b"paper" not in part.tables["head"]["sites"]
    part.tracker.erase(part.accounts.get(key))
    assert key.encode() not in part.tracker.drain()["head"]["sites"].value


def test_counts_are_bounded_and_a_site_that_comes_late_gets_in():
    sites, random, site_of = MainSites(), Random(0), lambda number: Site(number, False)
    for _ in range(2 * MEMORY):
        sites.count({random.randrange(1, 5000): 1}, site_of)
    for _ in range(MEMORY):
        sites.count({0: 2, random.randrange(1, 5000): 1}, site_of)
    assert list(sites.trials) == [0] and len(sites.counts) <= 2 * TRACKED
