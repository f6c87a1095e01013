"""What an evaluation comes to: its headline figures, and warnings where they would mislead."""

from collections.abc import Sequence
from math import sqrt

from clickprint.models.alerting.judge import YOUNG
from clickprint.models.evaluation.report import Evaluation
from clickprint.models.evaluation.takeovers import EPISODE, Detection

# Standard deviations by which a share must beat chance. Naming three users out of three just passes.
_DEVIATIONS = 2.4
# The share of takeovers that must be caught beyond what random alerts would catch.
_LEAST_GAIN = 0.05
# The same where pages tell nothing: a busy intruder still stands out on a quiet account, by pace alone.
_PACE_GAIN = 0.15


def percent(share: float | None, digits: int = 1) -> str:
    """A share as a percentage, or a dash for None."""
    return "–" if share is None else f"{share:.{digits}%}"


def listed(names: Sequence[str], most: int = 20) -> str:
    """The first few names, and how many more there are.

    >>> listed(["2", "5", "7"], most=2)
    '2, 5 and 1 more'
    """
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def detections(result: Evaluation) -> dict[str, Detection]:
    """The takeover measurements that could be made, by their titles."""
    named = {"by behaviour alone": result.takeovers, "with the intruder's device": result.takeovers_with_devices}
    return {name: detection for name, detection in named.items() if detection}


def headlines(result: Evaluation) -> list[tuple[str, str]]:
    """Figures, each with the words that follow it. One that luck would match is left out."""
    operation, noise, found = result.operation, is_noise(result), []
    for name, detection in detections(result).items():
        if _catches(detection, _PACE_GAIN if noise else _LEAST_GAIN):
            point = detection.configured
            words = f"of takeovers caught within three sessions {name}, at {percent(point.false_alerts)} false alerts"
            found.append((percent(point.caught_in_3, 0), words))
    if known := [one.caught for one in result.incidents if one.sessions]:
        found.append((percent(sum(known) / len(known), 0), f"of the {len(known):,} known incidents caught"))
    found += [
        (f"{operation.alerts_per_day:,.2f}", "alerts per day to expect"),
        (percent(operation.judged_later, 0), "of sessions have enough history to judge"),
    ]
    if not noise:
        found.append((percent(operation.agreement, 0), f"of those put their user first, among {result.users:,}"))
    return found


def warnings(result: Evaluation) -> list[tuple[str, str]]:
    """What the reader must know before the figures, each as a short sentence and its explanation."""
    found = []
    if result.polling:
        explanation = (
            f"It was found on {listed(result.polling)}. Its requests count until it has been noticed, which takes "
            "about a day: name its hosts in --ignore-hosts to leave them out from the start."
        )
        found.append(("Background polling was left out of the sessions.", explanation))
    if absent := [str(one.line) for one in result.incidents if not one.sessions]:
        explanation = f"Check the names and times, and --timezone. Their lines: {listed(absent)}."
        title = f"The log has no session for {len(absent):,} of the {len(result.incidents):,} known incidents."
        found.append((title, explanation))
    if is_noise(result):
        explanation = (
            "No method names users clearly better than a guess, so alerts on behaviour would say little. Check that "
            "each event has its true user and its own URL. If so, these users browse too much alike, or too little."
        )
        found.append(("Browsing in this log looks like noise.", explanation))
    for name, detection in detections(result).items():
        point = detection.configured
        if not _catches(detection):
            explanation = (
                f"{percent(point.caught_in_3)} of {detection.takeovers:,} were caught within three sessions. "
                f"As many alerts at random would catch about {percent(_caught_by_luck(detection))}."
            )
            found.append((f"Takeovers are caught {name} little more often than by chance.", explanation))
        if result.budget and point.false_alerts > result.budget:
            explanation = (
                f"They were {percent(point.false_alerts, 2)} of {detection.genuine_sessions:,} genuine sessions, "
                f"against a budget of {100 * result.budget:g}%. "
            )
            if _beats(point.false_alerts, result.budget, detection.genuine_sessions):
                explanation += "Plan for that rate, or set a lower --budget."
            else:
                explanation += "With this many sessions, the excess may be chance."
            found.append((f"False alerts are over budget, {name}.", explanation))
    young = [band for band in result.ages if 0 < band.fewest < YOUNG and band.sessions]
    if result.budget and (sessions := sum(band.sessions for band in young)):
        rate = sum(band.sessions * (band.false_alerts or 0) for band in young) / sessions
        if _beats(rate, result.budget, sessions):
            explanation = (
                f"They were {percent(rate, 2)} of the {sessions:,} judged sessions of accounts with under {YOUNG} "
                "earlier ones. That includes the log's first days, before the thresholds had settled."
            )
            found.append(("False alerts are over budget on young accounts.", explanation))
    return found


def is_noise(result: Evaluation) -> bool:
    """Whether browsing was measured, and tells the log's users apart no better than luck would.

    Naming is judged on pooled halves: with one probe for each user, always guessing the busiest gains nothing.
    The paper's methods give luck four more tries, so they must do twice as well.
    """
    names = any(
        _beats(one.top1 / (1 if one.method == "ensemble" else 2), 1 / result.users_compared, one.probes)
        for one in result.naming
        if one.sessions is None
    )
    return bool(result.naming) and not (names or (result.takeovers and _catches(result.takeovers, _PACE_GAIN)))


def _catches(detection: Detection, gain: float = _LEAST_GAIN) -> bool:
    caught, luck = detection.configured.caught_in_3, _caught_by_luck(detection)
    return caught > luck + gain and _beats(caught, luck, detection.takeovers)


def _caught_by_luck(detection: Detection) -> float:
    return 1 - (1 - detection.configured.false_alerts) ** EPISODE


def _beats(share: float, chance: float, trials: int) -> bool:
    return share > chance + _DEVIATIONS * sqrt(chance * (1 - chance) / trials)
