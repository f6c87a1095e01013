"""The signals: what the networks read about a session and one history. Each is a row in one of two tables.

A signal is of the order of 1, and a view's signals are 0 where there is nothing to compare. So hiding a view is
setting its signals to 0. Changing a table needs new weights, which name their inputs.
"""

import math
from math import sqrt
from typing import NamedTuple

import numpy as np
from numba.extending import overload

from clickprint.models.identification.ensemble.compiled import Floats, Records, compilable, compiled, f32, i64
from clickprint.models.identification.ensemble.features.views import CLIENT, LEADS, VIEW_COUNT, VIEWS
from clickprint.models.identification.ensemble.memories.sums import HistorySums, ViewSums, compared
from clickprint.models.identification.ensemble.params import PARAMS

_PLACES, _PLACES_AND_DEVICES, _ALL = CLIENT, LEADS, VIEW_COUNT  # The number of views, from the first on.
STRAYS_SCALE = 0.25


class Signal(NamedTuple):
    """`kind` is the kind of evidence that it counts as in an alert, or empty if it only sets the scene."""

    name: str
    view: str | None
    kind: str


_Row = tuple[int, float, str, str]


def _row(name: str, kind: str, views: int, value: float) -> _Row:
    return views, value, name, kind


@overload(_row)
def _row_without_text(name, kind, views, value):  # type: ignore[no-untyped-def]
    """Compiled code needs only the numbers, and carrying the text would treble its time."""
    return lambda name, kind, views, value: (i64(views), f32(value))


@compilable
def log(value: float) -> float:
    return math.log(f32(value))


@compilable
def _odds(v: ViewSums, h: HistorySums) -> float:
    """A user who does much is likelier to have done any one thing, which is taken off."""
    breadth = v.stored / ((h.slow + 1e-3) * (v.mean_stored + 1e-3))
    return (v.slow_odds - v.known * log(1 + h.slow * breadth / PARAMS.slow_smoothing)) / sqrt(v.size + 3)


@compilable
def _view_signals(v: ViewSums, h: HistorySums) -> tuple[_Row, ...]:
    """`v` has the sums of one view, and `h` those of the history. The kind "view" is that of each view."""
    return (
        _row("odds", "view", _ALL, _odds(v, h)),
        _row("streak", "view", _ALL, v.streak_odds / sqrt(v.size + 3)),
        _row("loyal", "view", _ALL, v.loyal_odds / sqrt(v.size + 3)),
        _row("lacking", "view", _PLACES_AND_DEVICES, 3 * v.lacking / sqrt(v.size + 3)),
        _row("common", "", _ALL, v.commonness / (2 * v.size + 1e-3) + 2),
        _row("personal", "view", _ALL, 3 * v.personal),
        _row("usual", "view", _ALL, v.usual / (2 * v.size + 1e-3)),
        _row("recent", "view", _PLACES_AND_DEVICES, 2 * v.recent / (v.size + 1e-3)),
        _row("freshest", "view", _ALL, -log(1.001 - v.freshest / PARAMS.longest_absence_days) / 2),
        _row("new", "view", _PLACES_AND_DEVICES, (v.size - v.seen) / (v.size + 1e-3)),
        _row("explores", "", _PLACES_AND_DEVICES, log((v.later_new + 0.25) / (v.later + 0.5)) / 2 + 0.5),
        _row("missed", "view", _PLACES_AND_DEVICES, 3 * v.missed / (v.size + 1e-3)),
        _row("strays", "view", _PLACES, min(v.strays * STRAYS_SCALE, 4)),
        _row("dense", "habits", _PLACES, log(1 + 3 * v.dense) / 3),
    )


@compilable
def _history_signals(h: HistorySums) -> tuple[_Row, ...]:
    return (
        _row("associated", "sites", 0, 2 * min(max(h.associated, -3), 3)),
        _row("together", "sites", 0, 2 * min(max(h.together, -3), 3)),
        _row("same_age", "habits", 0, 2 * log(1 + h.same_age)),
        _row("same_popularity", "habits", 0, 2 * log(1 + h.same_popularity)),
        _row("readers", "", 0, log(1 + 3 * h.readers)),
        _row("readers_together", "", 0, log(1 + 10 * h.readers_together)),
        _row("same_minute", "hour", 0, log((h.same_minute + 0.1) / (h.slow + 1.5)) + 2.5),
        _row("same_hour", "hour", 0, log((h.same_hour + 0.3) / (h.slow + 1.5)) + 1.5),
        _row("same_week", "hour", 0, log((h.same_week + 0.15) / (h.slow + 3)) + 3),
        _row("same_days", "hour", 0, log((h.same_days + 0.5) / (h.slow + 1))),
        _row("same_days_hour", "hour", 0, log((h.same_days_hour + 0.2) / (h.same_days + 1)) + 1.5),
        _row("longer", "order", 0, (h.pageviews * h.slow - h.length) / (h.slow + 0.3)),
        _row("same_length", "order", 0, log((h.same_length + 0.3) / (h.slow + 1)) + 1),
        _row("activity", "dormant", 0, log(h.fast + 0.1)),
        _row("today", "dormant", 0, log(h.today + 0.03) + 1),
        _row("idle", "dormant", 0, log(h.idle + 0.02) / 2),
        _row("sessions", "", 0, log(1 + h.sessions) - 3),
        _row("traffic_share", "", 0, log((h.slow + 0.1) * (h.users + 1) / (h.everybody + 1))),
        _row("pageviews", "", 0, h.pageviews / 2 - 1),
        _row("concurrent", "concurrent", 0, min(h.concurrent, 1)),
    )


_KIND_OF_VIEW = {
    "client": "client",
    **dict.fromkeys(("address", "network", "provider", "country"), "network"),
    **dict.fromkeys(("agent", "system", "browser"), "user_agent"),
    **dict.fromkeys(("order", "pace"), "order"),
}
_NO_VIEW, _NO_HISTORY = ViewSums(*[0.0] * len(ViewSums._fields)), HistorySums(*[0.0] * len(HistorySums._fields))

SIGNALS = (
    *(Signal(f"{view}.size", view, "") for view in VIEWS),
    *(Signal(name, None, kind) for _, _, name, kind in _history_signals(_NO_HISTORY)),
    *(
        Signal(f"{view}.{name}", view, _KIND_OF_VIEW.get(view, "sites") if kind == "view" else kind)
        for views, _, name, kind in _view_signals(_NO_VIEW, _NO_HISTORY)
        for view in list(VIEWS)[:views]
    ),
)
NAMES = tuple(signal.name for signal in SIGNALS)
_COUNT = len(SIGNALS)


@compiled
def signals_of(by_view: Records, sums: Records) -> Floats:
    """A row for each history, and a column for each of SIGNALS."""
    signals = np.zeros((len(sums), _COUNT), f32)
    for history in range(len(sums)):
        own, column = sums[history], VIEW_COUNT
        for row in _history_signals(own):
            signals[history, column], column = row[1], column + 1
        for view in range(VIEW_COUNT):
            in_view, first = by_view[history, view], column
            if in_view.size and in_view.mean_stored:  # A view's size counts if anybody's history has its features.
                signals[history, view] = log(1 + in_view.size) / 2
            if compared(in_view, own, view):
                for row in _view_signals(in_view, own):
                    if view < row[0]:
                        signals[history, first + view] = row[1]
                    first += row[0]
    return signals


def mask_without(*names: str) -> Floats:
    """For each signal, 0 if it or its view or its formula has one of these names, and else 1."""
    return np.array([not {*names} & {signal.name, *signal.name.split(".")} for signal in SIGNALS], f32)
