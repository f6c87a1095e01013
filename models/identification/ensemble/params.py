"""The ensemble's constants: those that shape a signal, those that judge a claim, and those of fitting."""

from typing import NamedTuple


class Params(NamedTuple):
    """Weights are fitted under one set of these, and are saved with it."""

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
    most_smoothing: float = 30.0  # For the `loyal` signals: of a feature that nobody has had twice,
    least_smoothing: float = 0.5  # and of one that its holders always have.
    damping: float = 0.75  # Counts are raised to this power, since repeats are not independent.

    # The shortlist. Its histories have about `scanned_keys` in all, and its size times the users is at most
    # `scanned_pairs`. A feature is too common to help pick it if it takes over an even share of `most_postings`.
    shortest_shortlist: int = 10
    scanned_keys: int = 50_000
    scanned_pairs: int = 40_000
    most_postings: int = 8192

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


class Claims(NamedTuple):
    # The shares of intruders that we suppose bring their own device, have a stolen cookie, or use the owner's machine.
    access: tuple[float, float, float] = 0.6, 0.3, 0.1
    benefit_of_doubt: float = 0.7  # Added to the fusion's log-ratio for the owner, since it rests on few examples.

    # The log of a return's prior, less that of a new intruder, is a sum. Its terms hardly differ between logs.
    returning: float = -1.35
    per_ratio: float = 0.6  # For the chain's summed ratios,
    most_ratio: float = 5.0  # which count up to this.
    second_suspect: float = 0.6
    per_later: float = -0.5  # For each of the account's sessions since, on the same client,
    most_later: int = 6  # up to this many.
    moved: float = 6.0  # Taken off for a return on the owner's device, of somebody who was suspected on another.
    same_device: float = 3.0  # The most that a return gains from its device.
    link_weight: float = 0.5
    most_chains: int = 2

    per_haste: float = 0.33  # For the log of the account's usual pause between sessions over its latest,
    most_haste: float = 2.5  # which counts up to this.
    usual_pauses: int = 20  # The usual one is a mean over this many.

    contested: float = 0.6  # A session is several people's if it has this much of another's own places.

    straying_discount: float = 5.0  # Few intruders are such outsiders as the `strays` signals suppose.

    # Changes of device. The prior counts as so many of the population's sessions, and those as so many of the user's.
    prior_changes: float = 30.0
    shared_changes: float = 8.0
    expected_changes: float = 4.0  # The prior is scaled by (the changes seen + this) / (those expected + this).
    recent_changes: int = 32  # The user's sessions that count.
    mimicry: float = -2.0  # The log of the share of intruders on a strange device who browse just as the owner does.
    beyond_changes: float = 3.5  # The most that the networks add. They overrate a change that no owner has made yet.


class Training(NamedTuple):
    first_examples: int = 4000  # Up to here every claimed session is an example.
    most_examples: int = 5000
    example_days: float = 7.0  # In the long run they are sampled so as to span this time,
    settled_share: float = 0.2  # and are at most this share of the sessions.
    fewest_examples: int = 300  # For a fit. The next is due when a share of the examples is new.
    new_share: float = 0.2
    new_share_when_full: float = 0.7
    tested_share: float = 0.07  # The latest examples, on which new weights must do better than the old,
    fewest_tested: int = 36  # and the least number of them.
    examples_per_step: int = 8  # A fit takes a step for so many of its examples,
    steps: tuple[int, int] = 80, 320  # within these bounds,
    batch: int = 192  # and draws this many for each.
    step_size: float = 0.01
    decay: float = 0.02  # The penalty on large weights.
    noise: float = 0.25  # Added to each signal, in its standard deviations. It steadies the extreme logits.
    insiders: float = 0.25  # The share of intruders that we suppose have an account of their own.


PARAMS, CLAIMS, TRAINING = Params(), Claims(), Training()
