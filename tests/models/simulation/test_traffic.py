"""The generator keeps its word: order, truth, rates, and habits that overlap without being alike."""

from collections import Counter, defaultdict
from ipaddress import ip_address, ip_network
from itertools import islice

import pytest

from clickprint.models.errors import ClickprintError
from clickprint.models.interests.profile import Interests
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.simulation.traffic import START, Takeover, Traffic
from clickprint.models.time import DAY, HOUR, MINUTE, Calendar

TAKEOVERS = (Takeover("u1", START + 3 * DAY + 9 * HOUR, 5), Takeover("u2", START + 5 * DAY - HOUR, own_device=False))


def group_by_gap(pageviews):
    sessions, latest = [], {}
    for view in pageviews:
        key = view.user, view.client
        if key not in latest or view.time - latest[key][3] > 30 * MINUTE:
            latest[key] = [*key, view.time, view.time, 0]
            sessions.append(latest[key])
        latest[key][3:] = view.time, latest[key][4] + 1
    return Counter(map(tuple, sessions))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"clients": False, "sessions_per_day": 8},
        {"session_pageviews": 1},
        {"session_pageviews": 100, "users": 200},
        {"anonymous": 0.3, "strangers": 0.5, "start": START + 13 * HOUR},
        {"sessions_per_day": 0},
    ],
)
def test_the_truth_is_what_a_group_by_finds(options):
    traffic = Traffic(**{"users": 12, "days": 7, "takeovers": TAKEOVERS} | options)
    views, visits = list(traffic.pageviews()), list(traffic.visits())
    assert [view.time for view in views] == sorted(view.time for view in views)
    assert [view.offset for view in views] == list(range(len(views)))
    assert views[0].time >= traffic.start
    assert group_by_gap(views) == Counter((v.user, v.client, v.start, v.end, v.pageviews) for v in visits)
    assert Counter(visit.user for visit in visits if visit.intruder) == {"u1": 5, "u2": 3}


def test_the_seed_decides_everything():
    first, again, other = (list(Traffic(users=5, days=3, seed=seed).pageviews()) for seed in (1, 1, 2))
    assert first == again != other


def test_it_is_lazy():
    assert len(list(islice(Traffic(users=20_000, days=100_000).pageviews(), 10))) == 10


@pytest.mark.parametrize("length", [1, 2, 10, 100])
def test_the_means_are_as_asked(length):
    visits = list(Traffic(users=200, days=14, session_pageviews=length, anonymous=0.2).visits())
    assert sum(visit.pageviews for visit in visits) / len(visits) == pytest.approx(length, rel=0.1)
    assert len(visits) / 200 / 14 == pytest.approx(3, rel=0.2)
    assert sum(visit.user is None for visit in visits) / len(visits) == pytest.approx(0.2, abs=0.02)


def test_names_and_addresses_are_reserved_ones():
    views = list(Traffic(days=7, takeovers=TAKEOVERS).pageviews())
    networks = [ip_network(f"{prefix}.0/24") for prefix in ("192.0.2", "198.51.100", "203.0.113")]
    assert all(view.page.partition("/")[0].endswith(".example") for view in views)
    assert all(any(ip_address(ip) in network for network in networks) for ip in {view.ip for view in views})
    assert 0.3 < sum(bool(view.tags) for view in views) / len(views) < 0.9


def test_people_have_one_or_two_clients_and_now_and_then_a_new_laptop():
    clients = defaultdict(set)
    for visit in Traffic(users=100, session_pageviews=1).visits():
        clients[visit.user].add(visit.client)
    assert {len(own) for own in clients.values()} == {1, 2, 3}
    assert 2 < sum(sum(name.startswith("laptop") for name in own) == 2 for own in clients.values()) < 25


def test_nights_and_weekends_are_quieter():
    hours = Counter(Calendar().hour(visit.start) % 168 for visit in Traffic(session_pageviews=1).visits())
    assert sum(hours[day * 24 + 3] for day in range(7)) * 10 < sum(hours[day * 24 + 14] for day in range(7))
    assert sum(hours[hour] for hour in range(120, 168)) / 2 < 0.8 * sum(hours[hour] for hour in range(120)) / 5


def test_habits_overlap_yet_last():
    halves = defaultdict(set)
    for view in Traffic(users=20, days=28).pageviews():
        halves[view.user, view.time < START + 14 * DAY].add(view.page.partition("/")[0])

    def overlap(shift):
        pairs = [(halves[f"u{n}", True], halves[f"u{(n + shift) % 20}", False]) for n in range(20)]
        return sum(len(early & late) / len(early | late) for early, late in pairs) / 20

    assert 0.15 < overlap(1) < 0.85 * overlap(0) < 0.5


def test_interests_are_of_every_class():
    calendar, tagger, profiles = Calendar(), Tagger(), defaultdict(Interests)
    for view in Traffic(users=12).pageviews():
        profiles[view.user].observe(calendar.day(view.time), tagger.tags(view.page, view.tags))
    classes = Counter(profile.pattern(tag) for profile in profiles.values() for tag in profile.tags)
    assert set(classes) == {f"C{number}" for number in range(1, 8)}
    assert classes.most_common(1)[0][0] == "C1"


def test_an_unknown_victim_is_named():
    with pytest.raises(ClickprintError, match="u9 is none of the users u0 to u4"):
        next(Traffic(users=5, takeovers=(Takeover("u9", START),)).pageviews())
