"""However late events come, and however often, each counts once."""

from random import Random

import pytest

from clickprint import Detector, Results


@pytest.mark.parametrize("seed", range(12))
def test_each_event_is_in_one_standing_session(seed):
    chance, arrivals, time = Random(seed), [], 1_767_600_000
    for number in range(300):
        time += chance.choice([0, 60, 900, 1500, 1800, 1801 if seed % 2 else 1700])  # Some sessions pass 12 hours.
        row = {"timestamp": time, "url": f"a.example/{number}", "user": "ann", "id": str(number)}
        for _ in range(chance.choice([1, 1, 2])):
            arrivals.append((time + chance.choice([0, 0, 0, 3000, 10_000, 50_000]), row))
    detector, results = Detector(), Results()
    for _, row in sorted(arrivals, key=lambda arrival: arrival[0]):
        results += detector.process(row)
    records = (results + detector.flush()).identifications
    assert sum({record.session_id: record.pageviews for record in records}.values()) == 300
    assert len({(record.session_id, record.revision) for record in records}) == len(records)
