"""The shop has the shape that it claims, its labels are true, and no one sign tells intruders from owners."""

from collections import Counter, defaultdict
from ipaddress import ip_address
from statistics import fmean, median
from typing import get_args

import pytest
from msgspec.structs import replace

from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.simulation.shop import Attack, Circumstance, Shop
from clickprint.models.time import DAY, SECOND
from clickprint.streams.api.rows import parse_rows
from clickprint.streams.inputs.options import InputOptions
from clickprint.streams.inputs.parser import Parser

SHOP = Shop(seed=1)


@pytest.fixture(scope="module")
def visits():
    return SHOP.visits()


@pytest.fixture(scope="module")
def owners(visits):
    return [visit for visit in visits if visit.account and not visit.attack]


def test_most_accounts_are_young_and_half_of_the_requests_come_before_the_login(visits, owners):
    logins = Counter(visit.account for visit in owners)
    assert len(logins) == SHOP.customers
    assert 0.62 < fmean(count < 5 for count in logins.values()) < 0.71
    assert 0.42 < fmean(one.time < visit.login.time for visit in owners for one in visit.requests) < 0.56
    assert all(ip_address(ip).is_private for ip in {one.ip for visit in visits for one in visit.requests})


def test_the_labels_are_true(visits):
    assert {visit.attack for visit in visits} == {None, *get_args(Attack)}
    assert {one for visit in visits for one in visit.circumstances} >= set(get_args(Circumstance)) - {"changed_device"}
    intruders = defaultdict(set)
    for visit in visits:
        assert {one.user for one in visit.requests} - {None} == {visit.account} - {None}
        assert bool(visit.attack) == (visit.account not in (None, visit.person))
        if visit.attack:
            intruders[visit.account].add(visit.person)
            assert visit.earlier and visit.start >= SHOP.start + SHOP.days // 2 * DAY
        if visit.attack in ("new_device", "stolen_cookie"):
            assert visit.new_cookie == (visit.attack == "new_device") and visit.first_guarded
    assert {len(people) for people in intruders.values()} == {1}
    rushes = [(visit.end - visit.start) / SECOND for visit in visits if visit.attack == "new_device"]
    assert len(rushes) == SHOP.attacks and 80 < median(rushes) < 110


def test_owners_show_every_sign_that_intruders_do(visits, owners):
    guarded = [visit for visit in owners if visit.earlier and visit.first_guarded]
    assert 0.1 < fmean(visit.new_cookie for visit in guarded) < 0.25
    assert 0.1 < fmean(visit.new_network and not visit.new_cookie for visit in guarded) < 0.3
    assert fmean(visit.new_network and visit.new_cookie for visit in guarded) > 0.04
    assert {visit.first_guarded.path for visit in visits if visit.first_guarded} == {
        visit.first_guarded.path for visit in guarded if visit.new_cookie and visit.new_network
    }
    common = {visit.login.user_agent for visit in owners}
    assert fmean(visit.login.user_agent in common for visit in visits if visit.attack) > 0.98
    agents = defaultdict(set)
    for visit in owners:
        agents[visit.login.client].add(visit.login.user_agent)
    assert sum(len(shown) > 1 for shown in agents.values()) > 500


def test_a_seed_gives_one_stream_which_the_parser_reads_as_its_pageviews():
    shop = Shop(customers=60, attacks=2, campaigns=1)
    pageviews = list(shop.pageviews())
    assert pageviews == list(shop.pageviews()) != list(replace(shop, seed=2).pageviews())
    assert [one.time for one in pageviews] == sorted(one.time for one in pageviews)
    blocks = parse_rows(shop.records(), Parser(InputOptions(), Tagger()), pageviews[-1].time)
    parsed = [one for block in blocks for one in block.pageviews]
    assert [replace(one, item=bool(one.item)) for one in parsed] == [
        replace(one, item=bool(one.item)) for one in pageviews
    ]


@pytest.mark.parametrize("customers", [0, 1, 5])
def test_a_tiny_shop_has_as_many_attacks_as_it_has_room_for(customers):
    visits = Shop(customers=customers, days=2).visits()
    assert len({visit.account for visit in visits if visit.attack}) == customers
