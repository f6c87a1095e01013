"""The whole product on a small generated shop. benchmarks/shop.py measures the same closely, on larger ones."""

from statistics import fmean

import pytest

from benchmarks.shop import STUFFING_FOUND_BY, play, rows
from clickprint.models.simulation.shop import Shop


@pytest.fixture(scope="module")
def played():
    return play(Shop(customers=400, days=30, attacks=20, campaigns=2, seed=7))


def at_a_guarded_page(played, attack):
    return [one for one in played.outcomes if one.visit.attack == attack and one.at_guarded]


@pytest.mark.parametrize(("attack", "least"), [("new_device", 0.9), ("stolen_cookie", 0.75)])
def test_attacks_are_challenged_at_their_first_guarded_page_on_young_accounts_too(played, attack, least):
    attacks = at_a_guarded_page(played, attack)
    young = [one for one in attacks if one.visit.earlier < 5]
    assert len(young) >= 5 and min(fmean(one.challenged for one in some) for some in (attacks, young)) >= least
    assert all(one.at_guarded.evidence and one.at_guarded.risk >= 0.5 for one in attacks if one.challenged)


def test_owners_are_seldom_challenged_and_never_denied(played):
    owners = at_a_guarded_page(played, None)
    assert fmean(one.challenged for one in owners) < 0.04 < fmean(one.visit.new_cookie for one in owners) / 2
    assert fmean(one.challenged for one in owners if one.visit.new_network and not one.visit.new_cookie) < 0.1
    assert "deny" not in {one.at_guarded.decision for one in owners}


def test_stuffing_is_found_early_and_an_office_or_a_family_is_no_campaign(played):
    assert len(played.stuffing) == 2 and all(found and found <= STUFFING_FOUND_BY for found in played.stuffing)
    assert played.false_campaigns == 0


def test_the_benchmark_has_a_figure_for_each_target(played):
    assert [met is not None for *_, target, met in rows([played]) if target != ""] == [True] * 7
