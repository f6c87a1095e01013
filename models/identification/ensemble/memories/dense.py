"""Dense (modern Hopfield) memories, one for each level of place: host, section and item.

Each stored session is a pattern. The energy of a session is -log(sum(exp(beta * similarity))) over a user's
patterns, so one very like session counts for more than many slightly like ones. Similarity is a cosine in which
rare features weigh most. See Ramsauer et al., "Hopfield Networks is All You Need" (2020).
"""

import math

import numpy as np

from clickprint.models.identification.ensemble.compiled import Records, compiled, f32, u64
from clickprint.models.identification.ensemble.features.views import CLIENT
from clickprint.models.identification.ensemble.index.background import Background
from clickprint.models.identification.ensemble.memories.scan import Matches, Query
from clickprint.models.identification.ensemble.params import PARAMS

_NEGLIGIBLE = 0.05


@compiled
def read_dense(query: Query, matches: Matches, background: Background, stored: int, by_view: Records) -> None:
    pulls, norms = np.zeros(len(query.views), f32), np.zeros(CLIENT, f32)
    for feature, view in enumerate(query.views):
        if view < CLIENT:
            rarity = max(1 - math.log(background.sessions[feature] + 1) / math.log(background.everybody[view] + 1), 0)
            pulls[feature] = rarity**1.5 * query.weights[feature]
            norms[view] += pulls[feature] * query.weights[feature]
    overlaps, patterns, places, views = np.zeros(CLIENT, f32), matches.stored, matches.places, query.views
    for at in range(1, stored):
        pattern = patterns[u64(at)]
        for place in range(u64(patterns[u64(at - 1)].end), u64(pattern.end)):
            overlaps[u64(views[places[place]])] += pulls[places[place]]
        for view in range(CLIENT):
            if overlaps[view] > _NEGLIGIBLE:
                cosine = overlaps[view] / np.sqrt(norms[view] * max(pattern.sizes[view], overlaps[view]))
                sharpened = f32(PARAMS.beta) * cosine
                # The first two terms of the exponential's series are what the Hebbian memory has already.
                by_view[pattern.history, view].dense += pattern.weight**2 * (math.exp(sharpened) - f32(1) - sharpened)
            overlaps[view] = 0
