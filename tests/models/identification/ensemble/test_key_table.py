"""The table finds what a plain search finds, however its keys collide."""

import numpy as np
import pytest

from clickprint.models.identification.ensemble.features.history import first_seen
from clickprint.models.identification.ensemble.features.views import WEIGHT_BITS


@pytest.mark.parametrize("highest", [1 << 9, 1 << 22, 1 << 32], ids=["one cell", "a few cells", "all cells"])
@pytest.mark.parametrize("count", [0, 1, 40, 9000])
def test_a_key_is_first_seen_unless_it_is_known_or_came_earlier_with_any_weight(highest, count):
    random = np.random.default_rng(count)
    keys = random.integers(highest, size=count, dtype=np.uint32)
    known = np.concatenate([keys[::3] ^ 1, random.integers(highest, size=20, dtype=np.uint32)])
    seen, expected = set((known >> WEIGHT_BITS).tolist()), []
    for key in (keys >> WEIGHT_BITS).tolist():
        expected.append(key not in seen)
        seen.add(key)
    assert first_seen(known, keys).tolist() == expected
