"""The signals: what the networks read about a session and one history. Each is a row in one of two tables.

A signal is of the order of 1, and a view's signals are 0 where there is nothing to compare. So hiding a view is
setting its signals to 0. Changing a table needs new weights, which name their inputs.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import log, log1p, sqrt

from clickprint.models.identification.ensemble.compiled import Floats, Records, f32
from clickprint.models.identification.ensemble.params import PARAMS
from clickprint.models.identification.ensemble.sums import HistorySums, ViewSums, by_field
from clickprint.models.identification.ensemble.views import DEVICES, PLACES, VIEWS

_ALL, _PLACES_AND_DEVICES = slice(0, len(VIEWS)), slice(PLACES.start, DEVICES.stop)
STRAYS_SCALE = 0.25
_SHOWS_DEVICES = 0.25  # Devices count once about this share of a history's sessions show them.


class Signal(NamedTuple):
    """`kind` is the kind of evidence that it counts as in an alert, or None if it only sets the scene."""

    name: str
    view: str | None
    kind: str | None


def _odds(found: Floats, sessions: Floats, smoothing: float, v: ViewSums, h: HistorySums) -> Floats:
    """A user who does much is likelier to have done any one thing, which is taken off."""
    breadth = v.stored / ((h.slow + f32(1e-3)) * (v.mean_stored + f32(1e-3)))
    odds: Floats = (found - v.known * log1p(sessions * breadth / f32(smoothing))) / sqrt(v.size + 3)
    return odds


_Formula = Callable[[ViewSums, HistorySums], Floats]

# Name, views, formula. In a formula, `v` has the sums of those views and `h` those of the history.
VIEW_SIGNALS: tuple[tuple[str, slice, _Formula], ...] = (
    ("odds", _ALL, lambda v, h: _odds(v.slow_odds, h.slow, PARAMS.slow_smoothing, v, h)),
    ("lately", PLACES, lambda v, h: _odds(v.fast_odds, h.fast, PARAMS.fast_smoothing, v, h)),
    ("streak", _ALL, lambda v, h: v.streak_odds / sqrt(v.size + 3)),
    ("personal", _ALL, lambda v, h: 3 * v.personal),
    ("usual", _ALL, lambda v, h: v.usual / (2 * v.size + f32(1e-3))),
    ("recent", _PLACES_AND_DEVICES, lambda v, h: 2 * v.recent / (v.size + f32(1e-3))),
    ("new", _PLACES_AND_DEVICES, lambda v, h: (v.size - v.seen) / (v.size + f32(1e-3))),
    (
        "explores",
        _PLACES_AND_DEVICES,
        lambda v, h: log((v.later_new + f32(0.25)) / (v.later + f32(0.5))) / 2 + f32(0.5),
    ),
    ("unexpected", _PLACES_AND_DEVICES, lambda v, h: 3 * v.unexpected / sqrt(v.size + 3)),
    ("missed", _PLACES_AND_DEVICES, lambda v, h: 3 * v.missed / (v.size + f32(1e-3))),
    ("strays", PLACES, lambda v, h: np.minimum(v.strays * f32(STRAYS_SCALE), 4)),
    ("dense", PLACES, lambda v, h: log1p(3 * v.dense) / 3),
    ("size", _ALL, lambda v, h: log1p(v.size) / 2),
)

# Name, kind of evidence, formula.
HISTORY_SIGNALS: tuple[tuple[str, str | None, Callable[[HistorySums], Floats]], ...] = (
    ("associated", "sites", lambda h: 2 * h.associated.clip(-3, 3)),
    ("together", "sites", lambda h: 2 * h.together.clip(-3, 3)),
    ("same_age", "habits", lambda h: 2 * log1p(h.same_age)),
    ("same_popularity", "habits", lambda h: 2 * log1p(h.same_popularity)),
    ("readers", None, lambda h: log1p(3 * h.readers)),
    ("readers_together", None, lambda h: log1p(10 * h.readers_together)),
    ("same_minute", "hour", lambda h: log((h.same_minute + 0.1) / (h.slow + 1.5)) + 2.5),
    ("same_hour", "hour", lambda h: log((h.same_hour + 0.3) / (h.slow + 1.5)) + 1.5),
    ("same_week", "hour", lambda h: log((h.same_week + 0.15) / (h.slow + 3)) + 3),
    ("same_days", "hour", lambda h: log((h.same_days + 0.5) / (h.slow + 1))),
    ("same_days_hour", "hour", lambda h: log((h.same_days_hour + 0.2) / (h.same_days + 1)) + 1.5),
    ("longer", "order", lambda h: (h.pageviews * h.slow - h.length) / (h.slow + 0.3)),
    ("same_length", "order", lambda h: log((h.same_length + 0.3) / (h.slow + 1)) + 1),
    ("activity", "dormant", lambda h: log(h.fast + 0.1)),
    ("today", "dormant", lambda h: log(h.today + 0.03) + 1),
    ("idle", "dormant", lambda h: log(h.idle + 0.02) / 2),
    ("sessions", None, lambda h: log1p(h.sessions) - 3),
    ("traffic_share", None, lambda h: log((h.slow + 0.1) * (h.users + 1) / h.everybody)),
    ("pageviews", None, lambda h: h.pageviews / 2 - 1),
    ("concurrent", "concurrent", lambda h: np.minimum(h.concurrent, 1)),
)

_KIND_OF_VIEW = {"client": "client", "address": "network", "network": "network"}
_KIND_OF_VIEW |= {
    "agent": "user_agent",
    "system": "user_agent",
    "browser": "user_agent",
    "order": "order",
    "pace": "order",
}


def _kind(name: str, view: str) -> str | None:
    if name in ("size", "explores"):
        return None
    return "habits" if name == "dense" else _KIND_OF_VIEW.get(view, "sites")


SIGNALS = (
    *(
        Signal(f"{view}.{name}", view, _kind(name, view))
        for name, views, _ in VIEW_SIGNALS
        for view in list(VIEWS)[views]
    ),
    *(Signal(name, None, kind) for name, kind, _ in HISTORY_SIGNALS),
)
NAMES = tuple(signal.name for signal in SIGNALS)


def signals_of(view_records: Records, history_records: Records) -> Floats:
    """A row for each of SIGNALS, and a column for each pair."""
    fields, sums = by_field(view_records, history_records)
    by_view = ViewSums(*fields)
    signals, row = np.empty((len(SIGNALS), len(sums.slow)), f32), 0
    # A view says nothing of a history that has none of its features. Its size counts if anybody's has some.
    compared, shown = (by_view.size > 0) & (by_view.stored + by_view.seen > 0), by_view.mean_stored > 0
    compared[DEVICES] &= by_view.stored[DEVICES] > _SHOWS_DEVICES * sums.slow
    parts = {views.stop: ViewSums(*fields[:, views]) for views in (_ALL, PLACES, _PLACES_AND_DEVICES)}
    for name, views, formula in VIEW_SIGNALS:
        rows = signals[row : (row := row + views.stop)]
        np.multiply(formula(parts[views.stop], sums), (shown if name == "size" else compared)[views], out=rows)
    for at, (_, _, history_formula) in enumerate(HISTORY_SIGNALS, row):
        signals[at] = history_formula(sums)
    return signals


def mask_without(*names: str) -> Floats:
    """For each signal, 0 if it or its view or its formula has one of these names, and else 1."""
    return np.array([not {*names} & {signal.name, *signal.name.split(".")} for signal in SIGNALS], f32)
