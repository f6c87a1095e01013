from pathlib import Path

import pytest

from benchmarks.due import measure

LOG = Path(__file__).parents[4] / "shared/data/proxy75.csv.gz"


@pytest.mark.skipif(not LOG.exists(), reason="../shared/data/proxy75.csv.gz is absent")
def test_tags_that_are_due_return_more_often_than_others():
    shares = measure(str(LOG))
    assert shares["within a week"] > 0.5 > shares["later"] > 0.1 > shares["not due"]
