"""`Detector.assess`."""

from datetime import UTC, datetime

import pytest
from msgspec import to_builtins

from clickprint import ClickprintError, Detector
from clickprint.models.simulation.shop import Shop
from tests.streams.api.sample import nearly

SHOP = Shop(customers=60, days=20, attacks=3, campaigns=0, seed=4)


def test_asking_before_each_pageview_changes_no_result_and_names_the_session():
    asked, plain, named = Detector(), Detector(), set()
    records = list(SHOP.records())[:800]
    results, expected = asked.process([]), plain.process([])
    for record in records:
        decision = asked.assess(record)
        named |= {decision.session_id} if record["user"] else set()
        results += asked.process(record)
        expected += plain.process(record)
    expected += plain.flush()
    assert (results + asked.flush()).identifications == expected.identifications
    assert named == {one.session_id for one in expected.identifications if one.user}


def test_a_saved_detector_decides_the_same(tmp_path):
    attack = next(visit for visit in SHOP.visits() if visit.attack == "new_device").first_guarded
    detector = Detector()
    detector.process(one.record() for one in SHOP.requests() if one.time < attack.time)
    detector.save(tmp_path)
    decision, reopened = detector.assess(attack.record()), Detector.open(tmp_path).assess(**attack.record())
    assert decision.risk is not None and to_builtins(reopened) == nearly(to_builtins(decision))


def test_values_are_read_as_process_reads_them():
    detector, time = Detector(timezone="Europe/Paris"), datetime(2026, 3, 2, 9, 15, tzinfo=UTC)
    spellings = [("17", time), (17.0, datetime(2026, 3, 2, 10, 15)), (b"17", time.timestamp())]
    assert len({detector.assess(user=user, timestamp=at, url="/cart").session_id for user, at in spellings}) == 1
    for bad, cause in [({"user": "ann"}, "no url"), ({"user": b"\xff", "url": "/"}, "UTF-8")]:
        with pytest.raises(ClickprintError, match=cause):
            detector.assess(bad)
