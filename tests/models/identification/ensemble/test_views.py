from collections import Counter

import numpy as np
import pytest

from clickprint.models.identification.ensemble.native import log
from clickprint.models.identification.ensemble.views import FULL_WEIGHT, MAX_VIEWS, VIEWS, place_key, trace_of
from clickprint.models.simulation.traffic import START
from clickprint.models.time import HOUR, SECOND, Calendar
from tests.models.alerting.play import session


def weights(pages, **fields):
    trace = trace_of(session("ann", START, pages, **fields), Calendar())
    return {feature >> 32: (feature & FULL_WEIGHT) / FULL_WEIGHT for feature in trace[1:].tolist()}


def test_a_page_stands_for_its_section_and_host_too():
    found = weights(["shop.example/shoes/*"])
    assert {place_key(place) for place in ("shop.example/shoes/*", "shop.example/shoes", "shop.example")} <= set(found)


def test_pages_that_load_together_share_their_weight():
    pages = ["a.example", "b.example", "c.example", "d.example"]
    assert weights(pages)[place_key("a.example")] == 1
    assert weights(pages, pause=SECOND // 10)[place_key("a.example")] == pytest.approx(0.5, abs=0.001)


def test_a_crawler_gets_no_more_features_than_the_caps():
    found = weights([f"site{number}.example/a/b" for number in range(2000)], pause=61 * SECOND)
    sizes = Counter(key % MAX_VIEWS for key in found)
    assert [sizes[view] <= cap for view, cap in enumerate(VIEWS.values())] == [True] * len(VIEWS)
    assert sizes[0] == VIEWS["places"]


def test_times_are_local():
    paris = trace_of(session("ann", START, ["a.example"]), Calendar("Europe/Paris"))
    assert np.array_equal(paris, trace_of(session("ann", START + HOUR, ["a.example"]), Calendar()))


def test_keys_are_the_same_in_every_version():
    assert place_key("www.example.org") == 3092854976


def test_the_quick_logarithm_is_close():
    values = np.geomspace(1e-4, 1e6, 500, dtype=np.float32)
    assert np.allclose([log(value) for value in values], np.log(values), atol=1e-3)
