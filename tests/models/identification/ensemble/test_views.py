# ruff: noqa: E501
import pytest
from msgspec.structs import replace

from clickprint.models.identification.ensemble.features.history import unpack
from clickprint.models.identification.ensemble.features.views import VIEWS, features_of, page_key
from clickprint.models.identification.ensemble.params import PARAMS
from clickprint.models.records import Device
from clickprint.models.simulation.traffic import START
from clickprint.models.time import HOUR, SECOND, Calendar
from tests.models.alerting.play import session


def views(pages, **fields):
    """Each view's keys, with their weights."""
    [record], keys = unpack(features_of(session("ann", START, pages, **fields), Calendar()))
    weighted = iter((key >> 3 << 3, PARAMS.weight_step ** (key % 8)) for key in keys.tolist())
    return {view: dict(next(weighted) for _ in range(size)) for view, size in zip(VIEWS, record["sizes"], strict=True)}


def test_host_section_and_item_are_apart():
    found = views(["wiki.example/wiki/otters"])
    assert [list(found[view]) for view in ("host", "section", "item")] == [
        [page_key(place)] for place in ("wiki.example", "wiki.example/wiki", "wiki.example/wiki/otters")
    ]


def test_items_that_collapse_to_one_page_stay_apart():
    one, other = (views(["shop.example/shoes/*"], items=[item]) for item in (7, 8))
    assert one["section"] == other["section"] and page_key("shop.example/shoes/*") in one["section"]
    assert len(one["item"]) == 1 and one["item"] != other["item"]


def test_a_folder_with_an_id_is_a_section():
    first, second, elsewhere = (
        views(["a.example/t/*/*"], items=[item]) for item in (5 << 32 | 1, 5 << 32 | 2, 6 << 32 | 3)
    )
    assert first["section"] == second["section"] != elsewhere["section"]


def test_pages_that_load_together_share_their_weight():
    pages = ["a.example", "b.example", "c.example", "d.example"]
    assert views(pages)["host"][page_key("a.example")] == 1
    assert views(pages, pause=SECOND // 10)["host"][page_key("a.example")] == pytest.approx(0.5, abs=0.05)


def test_every_device_of_a_session_counts():
    devices = Device("192.0.2.1", "A/1 (X)", 0, 0), Device("203.0.113.9", "A/2 (X)", 0, 0)
    found = views(["a.example"], client="c", ip="203.0.113.9", devices=devices)
    assert [len(found[view]) for view in ("client", "address", "network", "agent", "system", "browser")] == [
        1,
        2,
        2,
        2,
        1,
        1,
    ]


def test_a_crawler_gets_no_more_features_than_the_caps():
    found = views([f"site{number}.example/a/b" for number in range(2000)], pause=61 * SECOND)
    assert [len(found[view]) for view in ("host", "section", "item")] == [
        VIEWS["host"],
        VIEWS["section"],
        VIEWS["item"],
    ]
    assert all(len(found[view]) <= cap for view, cap in VIEWS.items())


@pytest.mark.parametrize(
    ("other", "same"),
    [
        ("Mozilla/5.0 (iPhone; CPU iPhone OS 17_1 like Mac OS X) AppleWebKit/605.1.15 Version/17.4 Mobile/15E148 Safari/604.1", 2),
        ("Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 Version/18.1 Mobile/15E148 Safari/604.1", 1),
        ("Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:128.0) Gecko/20100101 Firefox/128.0", 0),
    ],
)  # fmt: skip
def test_an_update_is_no_new_browser(other, same):
    agent = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_1 like Mac OS X) AppleWebKit/605.1.15 Version/17.1 Mobile/15E148 Safari/604.1"
    before, after = (views(["a.example"], user_agent=one) for one in (agent, other))
    assert [before[view] == after[view] for view in ("browser", "system", "agent")] == [same > 0, same > 1, False]


def test_times_are_local():
    one = session("ann", START, ["a.example"])
    later = replace(session("ann", START + HOUR, ["a.example"]), id=one.id)
    assert features_of(one, Calendar("Europe/Paris")) == features_of(later, Calendar())


def test_keys_are_the_same_in_every_version():
    assert page_key("www.example.org") == 3092854976
