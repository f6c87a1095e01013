"""Every constant that shapes a signal. Weights are fitted under one set of them, and are saved with it."""

from typing import NamedTuple


class Params(NamedTuple):
    # From a session to its features.
    burst_seconds: float = 3.0  # Pages that first load this close together are one choice, and share its weight.
    lead_seconds: float = 8.0  # A page after a longer pause was chosen by a person, not loaded by another page.
    return_seconds: float = 60.0  # A page after a longer pause is one that the person came back to.
    early_pages: float = 16.0  # A page's squared weight halves when this many came before it.
    weight_step: float = 0.72  # A feature's weight is kept as a power of this, from 0 to 7.

    # How much of a user's history is kept, and how it decays.
    most_sessions: int = 128
    most_features: int = 9000
    slow_days: float = 30.0  # A session's slow weight halves in this time,
    fast_days: float = 7.0  # and its fast weight falls to a quarter in this.
    streak_decay: float = 0.7  # Its streak weight is this to the power of the number of later sessions.
    longest_absence_days: float = 28.0  # A longer absence ages a history no further, so old history stays of use.

    # The Hebbian memories. A user's counts are smoothed as if they had also had so many average sessions.
    slow_smoothing: float = 10.0
    fast_smoothing: float = 3.3

    # Straying. An outsider's places are new to the owner at this rate. The owner's own rate varies from session to
    # session as if it had been estimated from this many places.
    outsider_novelty: float = 0.97
    novelty_steadiness: float = 6.0

    # The dense memories: the inverse temperature. The higher it is, the more the one nearest session decides.
    beta: float = 8.0

    # The associative memory.
    associated_items: int = 256  # It reads this many of each user's latest items.
    together_hours: float = 3.0  # Two visits to an item count as half "together" when this far apart.

    same_trait: float = 0.5  # Two sessions count as half alike when the logs of a trait are this far apart.

    # Times of day and of the week count as half alike when this many hours apart.
    same_minute_hours: float = 0.35
    same_hour_hours: float = 1.9
    same_week_hours: float = 2.9


PARAMS = Params()
