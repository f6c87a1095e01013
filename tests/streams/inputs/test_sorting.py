import tempfile
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickprint.models.errors import ClickprintError
from clickprint.models.records import Pageview
from clickprint.streams.inputs import sorting


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.lists(st.integers(0, 6), max_size=9)), st.integers(1, 30), st.integers(1, 5))
def test_it_equals_a_stable_sort(times, run, block):
    batches = [
        [Pageview(time, "a", "u", None, 10 * i + j) for j, time in enumerate(some)] for i, some in enumerate(times)
    ]
    expected = sorted((pageview for batch in batches for pageview in batch), key=lambda pageview: pageview.time)
    with patch.object(sorting, "_BLOCK", block):
        blocks = list(sorting.in_time_order(batches, run))
    assert all(blocks)
    assert [pageview for block in blocks for pageview in block] == expected


def test_no_room_to_sort(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(ClickprintError, match="TMPDIR"):
        list(sorting.in_time_order([[Pageview(1, "a", "u")]], run=1))
